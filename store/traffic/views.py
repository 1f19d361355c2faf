"""Writes to views. Each moves the rollups in the same statement, so the two always agree."""

import time
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from sqlalchemy import ARRAY, BigInteger, Connection, Engine, any_, func, literal, select

from ...core.modes import MODES
from .. import sql
from ..postgres import locks
from ..postgres.batches import Columns, Shape
from ..tables import sites, views

OPEN_FOR = timedelta(seconds=45)
SETTLED_AFTER = timedelta(minutes=30)
# How far a collector's clock may be ahead before its views are not believed to be open.
CLOCK_SKEW = timedelta(seconds=60)
# So many views are closed, moved or anonymized in one transaction, which beacons may wait for.
STEP = 2_000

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
_PERSONAL = ("reader", "traits")
_WORKED_OUT = ("visible", *_PERSONAL)
_WHOLE = Shape(**_FIXED, **_RUNNING)
_RESCORED = Shape(id="uuid", **_SCORES)
_IDS = ARRAY(BigInteger)
MOVES = Shape(source="bigint", target="bigint")


def upsert(connection: Connection, columns: Columns) -> int:
    """Store scored views, no two with the same id, and return how many were new or newer."""
    statement = sql.rolled_up(
        "upsert_views",
        batch=_WHOLE.sql,
        as_given=", ".join(name for name in _WHOLE.types if name not in _WORKED_OUT),
        running_totals=", ".join(
            name for name in (*_RUNNING, "generation") if name not in _PERSONAL
        ),
    )
    return connection.execute(statement, _WHOLE.parameters(columns)).scalar_one()


def made_up(connection: Connection) -> Columns | None:
    """A batch of one view of no article, to be rolled back. None if there is no site."""
    site_id = connection.scalar(select(func.min(sites.c.id)))
    view = dict.fromkeys(_WHOLE.types) | {
        "id": uuid4(),
        "site_id": site_id,
        "article_id": -1,
        "started_at": time.time(),
        "seq": IMPORTED_SEQ,
        "dwell": 0,
        "visible": False,
        "gated": False,
    }
    return {name: [value] for name, value in view.items()} if site_id else None


def open_window(now: datetime) -> dict[str, datetime]:
    """Parameters for the times at which an open view can have been last seen."""
    return {"open_after": now - OPEN_FOR, "future": now + CLOCK_SKEW}


def close_silent(engine: Engine, cutoff: datetime, now: datetime) -> bool:
    """Roll up one step of the views last seen before the cutoff, and say if that was all of them.

    Queries are right without this, but slower.
    """
    parameters = {"cutoff": cutoff, "limit": STEP} | open_window(now)
    with engine.begin() as connection:
        locks.hold_scoring_rules(connection)
        closed = connection.execute(sql.rolled_up("close_views"), parameters).scalar_one()
    with engine.begin() as connection:
        # With batches held back, none can slip another such view in behind the mark.
        if locks.try_to_pause_scoring(connection, 0.25):
            connection.execute(sql.statement("mark_closed"), parameters)
    return closed < STEP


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


def of_articles(connection: Connection, article_ids: list[int]) -> list[UUID]:
    query = select(views.c.id).where(views.c.article_id == any_(literal(article_ids, _IDS)))
    return list(connection.scalars(query.order_by(views.c.id)))


def move(
    connection: Connection, targets: Mapping[int, int], only: Sequence[UUID] | None = None
) -> None:
    """Give each key's views, or only these of them, to the article that it maps to."""
    locks.hold_scoring_rules(connection)
    among = "true" if only is None else "views.id = ANY (:only)"
    statement = sql.rolled_up("move_views", batch=MOVES.sql, among=among)
    connection.execute(statement, moves(targets) | {"only": only})


def moves(targets: Mapping[int, int]) -> dict[str, str]:
    return MOVES.parameters({"source": list(targets), "target": list(targets.values())})
