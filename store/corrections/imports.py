"""The list of imports, and undoing one."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Row,
    cast,
    delete,
    exists,
    func,
    or_,
    select,
    update,
)
from sqlalchemy.dialects.postgresql import JSONPATH, insert

from ...core.errors import DwellError, NotFoundError
from ...core.periods import midnight
from ...core.progress import Progress, silent, tracked
from ...core.sites import Site
from .. import sql, tables
from ..postgres import locks
from ..postgres.batches import among
from ..publishers import described, sites
from ..publishers.articles import PAGE
from ..tables import articles, imports, replaced_values, rollups
from ..totals import recounts
from ..totals.counters import Tier
from ..traffic import views
from . import epochs, retirements

_IN_USE = 0x64770004


@contextlib.contextmanager
def under_way(
    engine: Engine, site: Site, kind: str, paths: Sequence[Path], **span: datetime
) -> Iterator[int]:
    """List an import, and give its number. It cannot be undone until the block ends."""
    files = [path.name.encode(errors="replace").decode() for path in paths]
    row = {"site_id": site.id, "kind": kind, "files": files, "timezone": site.timezone.key, **span}
    with engine.connect() as holder:
        with engine.begin() as connection:
            number = connection.scalars(insert(imports).values(row).returning(imports.c.id)).one()
            _hold(holder, number)
        yield number


def end(engine: Engine, site_id: int, number: int, rows: int) -> int | None:
    """Returns its number, unless it changed nothing and so is not kept."""
    if not rows:
        return _drop(engine, site_id, number)
    with engine.begin() as connection:
        connection.execute(update(imports).filter_by(id=number).values(rows=rows))
    return number


def listing(connection: Connection, site_id: int | None = None) -> Sequence[Row]:
    """The newest first, each with its `site`'s name."""
    query = select(imports, tables.sites.c.name.label("site")).join(tables.sites)
    query = query.where(imports.c.site_id == site_id) if site_id else query
    return connection.execute(query.order_by(imports.c.id.desc())).all()


def get(connection: Connection, number: int) -> Row:
    """An import that can be undone now."""
    every = listing(connection)
    found = next((row for row in every if row.id == number), None)
    if not found:
        raise NotFoundError(f"There is no import {number}. List them with: dwellctl import list")
    later = (row for row in every if row.id > number and row.site_id == found.site_id)
    if found.kind == "articles" and (on_top := [r.id for r in later if r.kind == "articles"]):
        raise DwellError(
            f"Import {on_top[0]} may have changed the same articles since. Undo that one first."
        )
    return found


def remember(connection: Connection, number: int, before: Mapping[int, dict[str, Any]]) -> None:
    """Keep what an import wrote over in each article. Of two rows for one, the first knew it."""
    statement = insert(replaced_values)
    both = {"before": statement.excluded.before.concat(replaced_values.c.before)}
    rows = [{"import_id": number, "article_id": a, "before": b} for a, b in before.items() if b]
    if rows:
        key = replaced_values.primary_key
        connection.execute(statement.on_conflict_do_update(key, set_=both), rows)


def changed_articles(connection: Connection, site_id: int, number: int) -> Sequence[int]:
    changed = or_(
        _has_origin(f'== "{described.origin_of_import(number)}"'),
        articles.c.import_id == number,
        articles.c.id.in_(select(replaced_values.c.article_id).filter_by(import_id=number)),
    )
    return connection.scalars(select(articles.c.id).filter_by(site_id=site_id).where(changed)).all()


def count(connection: Connection, found: Row) -> tuple[int, int]:
    """How many views or articles undoing it would take back, and how many of those are pruned."""
    if found.kind == "articles":
        return len(changed_articles(connection, found.site_id, found.id)), 0
    own = {"site_id": found.site_id, "import_id": found.id}
    pruned = select(func.sum(rollups.c.views)).filter_by(tier=int(Tier.DAY), **own)
    kept = select(func.count()).select_from(tables.views).filter_by(**own)
    counts = [int(connection.scalar(query) or 0) for query in (pruned, kept)]
    return sum(counts), counts[0]


def undo(engine: Engine, found: Row, progress: Progress = silent) -> None:
    """It stays listed until all of it is gone, so an undo that is cut short can be run again."""
    with engine.connect() as holder:
        _hold(holder, found.id)
        if found.kind == "articles":
            _restore_articles(engine, found)
        else:
            _delete_views(engine, found, progress)
        _drop(engine, found.site_id, found.id)


def _has_origin(comparison: str) -> ColumnElement[bool]:
    return func.jsonb_path_exists(articles.c.origins, cast(f"$.* ? (@ {comparison})", JSONPATH))


def _hold(holder: Connection, number: int) -> None:
    if not holder.scalar(select(func.pg_try_advisory_xact_lock(_IN_USE, number))):
        raise DwellError(f"Import {number} is still running, or being undone. Wait, or stop it.")
    holder.execute(sql.statement("keep_transaction_open"))


def _drop(engine: Engine, site_id: int, number: int) -> None:
    """Delete an import that holds nothing, and the articles that only undone imports brought."""
    open_views = func.visible_views(site_id).table_valued("article_id")
    unused = select(articles.c.id).where(
        articles.c.site_id == site_id,
        articles.c.import_id.not_in(select(imports.c.id).where(imports.c.id != number)),
        articles.c.import_id.is_not(None),
        ~_has_origin(f'!= "{PAGE}"'),
        ~exists().where(rollups.c.article_id == articles.c.id, rollups.c.views > 0),
        articles.c.id.not_in(select(open_views.c.article_id)),
    )
    with engine.connect() as connection:
        ids = connection.scalars(unused).all()
    for first in range(0, len(ids), retirements.STEP):
        with engine.begin() as connection:
            epochs.advance(connection)
            still = unused.where(among(articles.c.id, ids[first : first + retirements.STEP]))
            retirements.begin(connection, dict.fromkeys(connection.scalars(still)))
    retirements.finish(engine, site_id, ids)
    with engine.begin() as connection:
        connection.execute(delete(imports).filter_by(id=number))


def _delete_views(engine: Engine, found: Row, progress: Progress) -> None:
    with engine.connect() as connection:
        first = midnight(found.earliest, sites.zone_of(connection, found.site_id))
        days = [d for d in recounts.days(connection, found.site_id, first) if d[0] <= found.latest]
    own = {"site_id": found.site_id, "import_id": found.id}
    started_at, starts_at = tables.views.c.started_at, rollups.c.starts_at
    query = select(tables.views.c.id).filter_by(**own).order_by(tables.views.c.id)
    for day in tracked(progress, "Going through the days", days):
        with engine.connect() as connection:
            ids = connection.scalars(query.where(started_at >= day[0], started_at < day[1])).all()
        views.change_in_steps(engine, "delete_views", ids, import_id=found.id)
        with engine.begin() as connection:
            locks.hold_scoring_rules(connection)
            pruned = delete(rollups).filter_by(**own)
            connection.execute(pruned.where(starts_at >= day[0], starts_at < day[1]))
            recounts.drop_empty(connection, found.site_id, day)


def _restore_articles(engine: Engine, found: Row) -> None:
    with engine.connect() as connection:
        ids = changed_articles(connection, found.site_id, found.id)
    kept = select(*replaced_values.c["article_id", "before"]).filter_by(import_id=found.id)
    for first in range(0, len(ids), described.STEP):
        step = ids[first : first + described.STEP]
        with (
            engine.begin() as connection,
            described.editing(connection, step, with_text=True) as held,
        ):
            rows = connection.execute(kept.where(among(replaced_values.c.article_id, step)))
            before = {row.article_id: row.before for row in rows}
            for article in held.values():
                article.restore(described.origin_of_import(found.id), before.get(article.id, {}))
            for article_id, old in before.items():
                if moved := old.get("url"):
                    back = update(articles).filter_by(id=article_id, url=moved["to"])
                    connection.execute(back.values(url=moved["from"]))
