"""What an earlier release, or a site's earlier rules, stored in URLs and descriptions."""

from collections.abc import Mapping, Sequence

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Text,
    Uuid,
    cast,
    column,
    delete,
    func,
    select,
    update,
)
from sqlalchemy.dialects.postgresql import JSONB

from ...core import private
from ..postgres.batches import among
from ..tables import article_names, articles, segments, views

_AT_SIGN = "@|%(25)*40|&#"


def _is_doubtful(url: ColumnElement[str]) -> ColumnElement[bool]:
    """Most URLs are too plain for any rule to change."""
    path = func.regexp_replace(url, "^https://[^/]*", "")
    return path.regexp_match(f"[^a-z0-9/._-]|{private.ACCOUNT_PAGES}")


def doubtful_names(connection: Connection, site_id: int) -> Sequence[Row]:
    """Each has a `name`, its `article_id`, and whether the article `is_shown` under it."""
    name = article_names.c.name
    query = select(name, article_names.c.article_id, (articles.c.url == name).label("is_shown"))
    query = query.join(articles).where(article_names.c.site_id == site_id)
    return connection.execute(query.where(article_names.c.kind == "url", _is_doubtful(name))).all()


def doubtful_referrers(connection: Connection, site_id: int) -> Sequence[str]:
    on_site = views.c.referrer.startswith("https://")
    each = select(views.c.referrer).filter_by(site_id=site_id).where(on_site).distinct()
    each = each.offset(0).subquery()  # or every view's would be matched
    return connection.scalars(select(each).where(_is_doubtful(each.c.referrer))).all()


def doubtful_descriptions(connection: Connection, site_id: int) -> Sequence[int]:
    said = func.concat(*articles.c["title", "author", "section"], cast(articles.c.headlines, Text))
    query = select(articles.c.id).filter_by(site_id=site_id)
    return connection.scalars(query.where(said.regexp_match(_AT_SIGN))).all()


def doubtful_traits(connection: Connection, site_id: int) -> Sequence[dict[str, str]]:
    query = select(segments.c.traits).filter_by(site_id=site_id).distinct()
    return connection.scalars(
        query.where(cast(segments.c.traits, Text).regexp_match(_AT_SIGN))
    ).all()


def views_with_doubtful_traits(connection: Connection, site_id: int) -> Sequence[Row]:
    query = select(*views.c["id", "seq", "traits"]).filter_by(site_id=site_id).order_by(views.c.id)
    return connection.execute(query.where(cast(views.c.traits, Text).regexp_match(_AT_SIGN))).all()


def rename_traits(
    connection: Connection, site_id: int, changes: Sequence[tuple[object, object]]
) -> None:
    """From old to new, in the segments that pruned views are still counted under."""
    given = func.jsonb_array_elements(cast(changes, JSONB)).table_valued(column("value", JSONB))
    own = update(segments).filter_by(site_id=site_id).where(segments.c.traits == given.c.value[0])
    connection.execute(own.values(traits=given.c.value[1]))


def drop_names(connection: Connection, site_id: int, names: Sequence[str]) -> None:
    own = delete(article_names).filter_by(site_id=site_id)
    connection.execute(own.where(among(article_names.c.name, names)))


def views_from(connection: Connection, site_id: int, referrers: Sequence[str]) -> Sequence[Row]:
    query = select(*views.c["id", "referrer"]).filter_by(site_id=site_id).order_by(views.c.id)
    return connection.execute(query.where(among(views.c.referrer, referrers))).all()


def set_referrers(connection: Connection, referrers: Mapping[object, str]) -> None:
    """By the view's id. Each keeps its host, so no rollup changes."""
    given = func.jsonb_each_text(cast(msgspec.json.encode(referrers).decode(), Text).cast(JSONB))
    given = given.table_valued("key", "value")
    connection.execute(
        update(views).where(views.c.id == cast(given.c.key, Uuid)).values(referrer=given.c.value)
    )
