"""Writes to views. Each moves the rollups in the same statement, so the two always agree."""

import contextlib
from collections.abc import Mapping
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import Connection, Engine, exc, func, select, text, update

from . import database, sql
from .batches import Columns, Shape
from .counters import MODES
from .tables import installation, views

OPEN_FOR = timedelta(seconds=45)
SETTLED_AFTER = timedelta(minutes=30)

# Below any beacon's, so that an import never overwrites a stored view.
IMPORTED_SEQ = -1

MEASURES = ("dwell", "engaged", "depth", "viewport", "length")
RELATIVE_MEASURES = ("relative_depth", "speed", "normalized_engagement")

_FIXED = {
    "id": "uuid",
    "site_id": "int",
    "article_id": "bigint",
    "started_at": "epoch",
    "device": "text",
    "source": "text",
    "referrer": "text",
}
_SCORES = {**dict.fromkeys(MODES, "real"), "mode_model": "int"}
_RUNNING = {
    "seq": "int",
    "seen_at": "epoch",
    "visible": "bool",
    "gated": "bool",
    "reader": "uuid",
    "traits": "jsonb",
    **dict.fromkeys((*MEASURES, "top"), "float8"),
    **dict.fromkeys(RELATIVE_MEASURES, "real"),
    **_SCORES,
}
_WORKED_OUT = ("visible", "reader", "traits")
_WHOLE = Shape(**_FIXED, **_RUNNING)
_RESCORED = Shape(id="uuid", **_SCORES)
MOVES = Shape(source="bigint", target="bigint")


def upsert(connection: Connection, columns: Columns) -> int:
    """Store scored views, no two with the same id, and return how many were new or newer."""
    statement = sql.rolled_up(
        "upsert_views",
        batch=_WHOLE.sql,
        as_given=", ".join(name for name in _WHOLE.types if name not in _WORKED_OUT),
        running_totals=", ".join([*_RUNNING, "generation"]),
    )
    return connection.execute(statement, _WHOLE.parameters(columns)).scalar_one()


def close_silent(engine: Engine, cutoff: datetime) -> None:
    """Roll up the views last seen before the cutoff. Queries are right without this, but slower."""
    statement = sql.rolled_up("close_views")
    with engine.begin() as connection:
        database.hold_scoring_rules(connection)
        connection.execute(statement, {"cutoff": cutoff})
    # With batches held back, none can slip another such view in behind the mark.
    with contextlib.suppress(exc.OperationalError), engine.begin() as connection:
        connection.execute(text("SET LOCAL lock_timeout = '250ms'"))
        database.pause_scoring(connection)
        connection.execute(statement, {"cutoff": cutoff})
        later = func.greatest(installation.c.closed_before, cutoff)
        connection.execute(update(installation).values(closed_before=later))


def count_stale(connection: Connection, live_version: int) -> int:
    return connection.execute(
        select(func.count()).where(views.c.mode_model != live_version)
    ).scalar_one()


def lock_stale(
    connection: Connection, live_version: int, after: UUID | None, limit: int
) -> Columns:
    """The next views, in id order, that another model scored. Empty when there are no more."""
    query = (
        select(*views.c["id", "gated", *MEASURES])
        .where(views.c.mode_model != live_version)
        .order_by(views.c.id)
        .limit(limit)
        .with_for_update()
    )
    result = connection.execute(query.where(views.c.id > after) if after else query)
    return dict(zip(result.keys(), zip(*result, strict=True), strict=False))


def set_scores(connection: Connection, columns: Columns) -> None:
    statement = sql.rolled_up("rescore_views", batch=_RESCORED.sql)
    connection.execute(statement, _RESCORED.parameters(columns))


def move(connection: Connection, targets: Mapping[int, int]) -> None:
    """Give each key's views to the article that it maps to."""
    statement = sql.rolled_up("move_views", batch=MOVES.sql)
    connection.execute(statement, moves(targets))


def moves(targets: Mapping[int, int]) -> dict[str, str]:
    return MOVES.parameters({"source": list(targets), "target": list(targets.values())})
