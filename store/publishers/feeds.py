"""The feeds that sites are followed by."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from sqlalchemy import Connection, Row, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ...core import urls
from ...core.errors import DwellError
from ...core.sites import Site
from ..tables import feeds

EVERY = timedelta(minutes=1)


def add(connection: Connection, site: Site, given: str) -> str:
    """Returns its URL. Nothing is ever asked for from another origin than that one's."""
    url = _whole(given, site)
    if (host := urls.host_of(url)) not in site.hosts:
        raise urls.ForeignHostError(host, site)
    connection.execute(insert(feeds).values(site_id=site.id, url=url).on_conflict_do_nothing())
    return url


def remove(connection: Connection, site: Site, given: str) -> None:
    deletion = delete(feeds).filter_by(site_id=site.id, url=_whole(given, site))
    if not connection.execute(deletion).rowcount:
        followed = " ".join(feed.url for feed in of(connection, site.id)) or "none"
        raise DwellError(f"{given} is not among the site's feeds: {followed}")


def _whole(given: str, site: Site) -> str:
    url = urls.typed(given, site.name)
    origin, parts = urls.origin_of(url), urlsplit(url)
    return origin + urlunsplit(("", "", parts.path or "/", parts.query, ""))


def of(connection: Connection, site_id: int) -> Sequence[Row]:
    return connection.execute(select(feeds).filter_by(site_id=site_id).order_by(feeds.c.url)).all()


def due(connection: Connection) -> Sequence[Row]:
    query = select(feeds).where(func.coalesce(feeds.c.asked_at + EVERY <= func.now(), True))
    return connection.execute(query.order_by(feeds.c.asked_at.nulls_first())).all()


def note(connection: Connection, feed: Row, **values: Any) -> None:
    """That it has been asked for, and what came of that."""
    own = update(feeds).filter_by(site_id=feed.site_id, url=feed.url)
    connection.execute(own.values(asked_at=func.now(), **values))
