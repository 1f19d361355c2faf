"""Merging and removing articles, in two parts.

`begin` takes an article's names away in one short transaction, after which no view is added to it.
`finish` moves or deletes its views in steps. If that is cut short, anyone can run it again.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, Engine, delete, func, select, update

from ...core.periods import EARLIEST
from ...core.progress import Progress, silent, tracked
from .. import sql
from ..intake import allowances
from ..postgres import batches, locks
from ..postgres.batches import among
from ..publishers import described
from ..tables import articles, retired_articles, rollups
from ..totals import recounts
from ..traffic import views
from . import pruned_totals

# So many articles are removed in one transaction.
STEP = 2_000


def begin(connection: Connection, targets: Mapping[int, int | None]) -> None:
    """Merge each key's article into the one that it maps to, or with None remove it.

    Call `epochs.advance` first. No target may be a key.
    """
    merged = {source: target for source, target in targets.items() if target}
    known_as = select(*articles.c["id", "url", "cms_id"]).where(among(articles.c.id, merged))
    sources = connection.execute(known_as).all()
    with described.editing(connection, [*merged, *merged.values()], with_text=True) as held:
        for source, target in merged.items():
            held[target].absorb(held[source])
    moves = {"sources": list(targets), "targets": list(targets.values())}
    connection.execute(sql.statement("retire_articles"), batches.as_arrays(moves, moves))
    for source in sources:
        kept = {n: func.coalesce(articles.c[n], getattr(source, n)) for n in ("url", "cms_id")}
        connection.execute(update(articles).filter_by(id=merged[source.id]).values(kept))


def sites_waiting(connection: Connection, longer_than: timedelta) -> Sequence[int]:
    old = retired_articles.c.created_at <= func.now() - longer_than
    return connection.scalars(select(retired_articles.c.site_id).where(old).distinct()).all()


def finish(
    engine: Engine, site_id: int, only: Sequence[int] | None = None, progress: Progress = silent
) -> None:
    """Move or delete the views of the site's retired articles, and then delete those."""
    query = select(*retired_articles.c["article_id", "target"]).filter_by(site_id=site_id)
    if only is not None:
        query = query.where(among(retired_articles.c.article_id, only))
    with engine.connect() as connection:
        retired = connection.execute(query).all()
    ids = [row.article_id for row in retired]
    # A removed URL may be the referrer of views from before its own first.
    any_removed = any(row.target is None for row in retired)
    since = EARLIEST if any_removed else _first_view(engine, site_id, ids)
    # A late beacon can move a view to a day that is already done.
    while since and _settle_views(engine, site_id, ids, since, progress):
        since = _first_view(engine, site_id, ids)
    for first in range(0, len(ids), STEP):
        _delete(engine, site_id, ids[first : first + STEP])


def _first_view(engine: Engine, site_id: int, ids: list[int]) -> datetime | None:
    with engine.connect() as connection:
        return connection.scalar(sql.statement("find_first_view"), _of(site_id, ids))


def _settle_views(
    engine: Engine, site_id: int, ids: list[int], since: datetime, progress: Progress
) -> bool:
    """Says whether there were any."""
    with engine.connect() as connection:
        days = list(recounts.days(connection, site_id, since))
    retired, any_found = _of(site_id, ids), False
    for day in tracked(progress, "Going through the days", days):
        with engine.connect() as connection:
            given = retired | {"since": day[0], "until": day[1]}
            found = connection.scalars(sql.statement("find_retired_views"), given).all()
        if found:
            any_found = True
            views.change_in_steps(engine, "delete_views", found, import_id=None)
            views.change_in_steps(engine, "move_views", found)
            with engine.begin() as connection:
                recounts.drop_empty(connection, site_id, day)
    return any_found


def _delete(engine: Engine, site_id: int, ids: list[int]) -> None:
    theirs = among(rollups.c.article_id, ids)
    while True:
        pruned_totals.remove(engine, site_id, ids)
        with engine.begin() as connection:
            locks.hold_scoring_rules(connection)
            connection.execute(sql.statement("merge_pruned"), _of(site_id, ids))
            # Some are left only if a target has been removed meanwhile.
            if not connection.scalar(select(rollups.c.pruned).filter_by(pruned=True).where(theirs)):
                connection.execute(delete(rollups).where(theirs))
                gone = connection.execute(delete(articles).where(among(articles.c.id, ids)))
                return allowances.give_back(connection, site_id, "articles", gone.rowcount)


def _of(site_id: int, ids: list[int]) -> dict[str, object]:
    return {"site": site_id, **batches.as_arrays({"ids": ids}, ["ids"])}
