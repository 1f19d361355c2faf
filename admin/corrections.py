"""Merging and removing articles, undoing imports and removing sites."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, Engine, Row

from ..core import urls
from ..core.errors import DwellError, NotFoundError
from ..core.periods import EARLIEST
from ..core.progress import Progress, silent
from ..core.sites import Site
from ..store.corrections import (
    choosing,
    epochs,
    imports,
    leftovers,
    removals,
    removed_sites,
    retirements,
)
from ..store.publishers import article_names

# A view that began longer ago than this is not expected to send another beacon.
_STILL_SENDING = timedelta(days=2)
# With fewer deleted, the space is left to autovacuum.
_WORTH_RECLAIMING = 1_000
# Collectors take a removed site's beacons until they have read the sites again.
_COLLECTORS_FOLLOW_SECONDS = 1.5


def _named(connection: Connection, site: Site, given: str) -> list[int]:
    """The article with this URL or CMS id, and then the URL's broken link, where they exist."""
    url, as_given = urls.either_name(given, site)
    # As typed first, since it may have been stored under other rules. An alias names none, as
    # anyone can claim one.
    spellings = [as_given, urls.typed(as_given, site.name), url or ""]
    by_url = article_names.look_up(connection, site.id, "url", [*spellings, f"{url}{urls.BROKEN}"])
    by_id = article_names.look_up(connection, site.id, "cms_id", [as_given])
    found = next(filter(None, map(by_url.get, spellings)), by_id.get(as_given))
    if ids := [row.id for row in (found, by_url.get(f"{url}{urls.BROKEN}")) if row]:
        return ids
    raise NotFoundError(
        f"{site.name} has no article {given[:200]}. "
        "List those it has with: dwellctl top --since all"
    )


def to_remove(
    connection: Connection, site: Site, names: Sequence[str], patterns: Sequence[str]
) -> Sequence[Row]:
    """Each one's `id`, `name` and `views`. A pattern is of a path, or of a whole URL."""
    ids = [article for name in names for article in _named(connection, site, name)]
    for pattern in patterns:
        ids += choosing.matching(connection, site.id, urls.spelled_pattern(pattern))
    return choosing.with_views(connection, site.id, ids)


def to_merge(connection: Connection, site: Site, source: str, target: str) -> tuple[Row, Row]:
    """Each one's `id`, `name` and `views`."""
    ids = [_named(connection, site, given)[0] for given in (source, target)]
    if ids[0] == ids[1]:
        raise DwellError(f"{source[:200]} and {target[:200]} are one article already.")
    found = {row.id: row for row in choosing.with_views(connection, site.id, ids)}
    if broken := [row.name for row in found.values() if row.name.endswith(urls.BROKEN)]:
        raise DwellError(f"{broken[0].removesuffix(urls.BROKEN)} is a broken link, and no article.")
    return found[ids[0]], found[ids[1]]


def merge(
    engine: Engine, site: Site, source: int, target: int, progress: Progress = silent
) -> None:
    with engine.begin() as connection:
        epochs.advance(connection)
        if len(choosing.still_current(connection, [source, target])) < 2:
            raise DwellError("One of the articles has just been merged or removed. Look again.")
        retirements.begin(connection, {source: target})
    retirements.finish(engine, site.id, progress=progress)


def remove(engine: Engine, site: Site, chosen: Sequence[Row], progress: Progress = silent) -> None:
    """Remove articles as `to_remove` gives them, with every view that they have had."""
    ids, recently = [row.id for row in chosen], datetime.now(UTC) - _STILL_SENDING
    # Views past the day's limit came with URLs that were never stored, so only their ids tell.
    others = [row.id for row in chosen if row.name == urls.other_of(site)]
    view_ids = defaultdict(set)
    with engine.connect() as connection:
        for wanted, since in (ids, recently), (others, EARLIEST):
            for view in choosing.views_since(connection, site.id, wanted, since) if wanted else ():
                view_ids[view.article_id].add(view.id)
    for first in range(0, len(ids), retirements.STEP):
        step = ids[first : first + retirements.STEP]
        digests = removals.digests(view for article in step for view in view_ids[article])
        with engine.begin() as connection:
            epochs.advance(connection)
            step = choosing.still_current(connection, step)
            removals.add(connection, digests + removals.digests(choosing.urls_of(connection, step)))
            retirements.begin(connection, dict.fromkeys(step))
    retirements.finish(engine, site.id, progress=progress)
    _clear_up(engine, site.id, len(ids) + sum(row.views for row in chosen))


def finish_earlier(engine: Engine, site: Site, progress: Progress = silent) -> bool:
    """Finish any merge or removal that was cut short, and say whether there was one."""
    with engine.connect() as connection:
        is_waiting = site.id in retirements.sites_waiting(connection, timedelta(0))
    if is_waiting:
        retirements.finish(engine, site.id, progress=progress)
        leftovers.sweep(engine, site.id)
    return is_waiting


def undo(engine: Engine, found: Row, rows: int, progress: Progress = silent) -> None:
    imports.undo(engine, found, progress)
    _clear_up(engine, found.site_id, rows)


def remove_site(engine: Engine, site: Site, views: int) -> None:
    with engine.begin() as connection:
        removed_sites.begin(connection, site)
    followed_at = time.monotonic() + _COLLECTORS_FOLLOW_SECONDS
    removed_sites.finish(engine)
    # So that the site can be added again at once, and none of those beacons is then replayed.
    time.sleep(max(0, followed_at - time.monotonic()))
    with engine.begin() as connection:
        epochs.advance(connection)
        removals.add(connection, removals.digests(site.hosts))
    with engine.begin() as connection:
        removed_sites.drop_set_aside(connection, site)
    if views >= _WORTH_RECLAIMING:
        leftovers.reclaim(engine)


def _clear_up(engine: Engine, site_id: int, rows: int) -> None:
    leftovers.sweep(engine, site_id)
    if rows >= _WORTH_RECLAIMING:
        leftovers.reclaim(engine)
