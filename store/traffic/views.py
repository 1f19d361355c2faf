"""Writes to views. Each moves the rollups in the same statement, so the two always agree."""

import time
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from sqlalchemy import ARRAY, Connection, Engine, Text, Uuid, any_, cast, func, select

from ...core.modes import MODES
from .. import sql
from ..postgres import batches, locks
from ..postgres.batches import Columns
from ..tables import sites, views
from ..totals import counters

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

_SCORES = (*MODES, "mode_model")
# A batch's columns, by how upsert_views.sql takes them.
_AS_JSON = ("device", "source", "referrer", "dimensions", "traits")
_AS_ARRAYS = (
    *("id", "site_id", "article_id", "started_at", "seq", "seen_at", "visible", "gated", "reader"),
    *("top", *MEASURES, *RELATIVE_MEASURES, *_SCORES),
)


def change(connection: Connection, statement: str, parameters: Mapping[str, object]) -> int:
    """Run one of the statements that end in `roll_up`, and return how many views it changed."""
    given = {**parameters, "alone": counters.rolled_up_alone()}
    return connection.execute(sql.statement(statement), given).scalar_one()


def upsert(connection: Connection, columns: Columns, import_id: int | None = None) -> int:
    """Store scored views, no two with the same id, and return how many were new or newer."""
    given = batches.as_arrays(columns, _AS_ARRAYS) | batches.as_json(columns, _AS_JSON)
    return change(connection, "upsert_views", given | {"import_id": import_id})


def made_up(connection: Connection) -> Columns | None:
    """A batch of one view of no article, to be rolled back. None if there is no site."""
    site_id = connection.scalar(select(func.min(sites.c.id)))
    view = dict.fromkeys(_AS_ARRAYS + _AS_JSON) | {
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
        closed = change(connection, "close_views", parameters)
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
    change(connection, "rescore_views", batches.as_arrays(columns, ("id", *_SCORES)))


def any_imported(
    connection: Connection, site_id: int, earliest: datetime, latest: datetime
) -> tuple[bool, bool]:
    """Whether imports that are listed, and ones from before the list, have views near this time."""
    margin = timedelta(hours=26)  # the most by which two zones differ
    near = select(views.c.id).filter_by(site_id=site_id, seq=IMPORTED_SEQ)
    near = near.where(views.c.started_at.between(earliest - margin, latest + margin))
    is_listed = views.c.import_id.is_not(None)
    both = select(near.where(is_listed).exists(), near.where(~is_listed).exists())
    listed, unlisted = connection.execute(both).one()
    return listed, unlisted


def stored_among(connection: Connection, ids: list[str]) -> set[str]:
    wanted = cast(batches.as_arrays({"ids": ids}, ["ids"])["ids"], Text).cast(ARRAY(Uuid))
    return {
        view.hex
        for view in connection.scalars(select(views.c.id).where(views.c.id == any_(wanted)))
    }


def change_in_steps(engine: Engine, statement: str, ids: Sequence[UUID], **more: object) -> None:
    """Run such a statement on these views, in transactions that beacons can wait for."""
    for first in range(0, len(ids), STEP):
        with engine.begin() as connection:
            locks.hold_scoring_rules(connection)
            change(connection, statement, {"ids": ids[first : first + STEP], **more})


def set_traits(engine: Engine, rows: Sequence[Mapping[str, object]]) -> None:
    """Each row has a view's id, the seq that it must still have, and its traits."""
    with engine.begin() as connection:
        locks.hold_scoring_rules(connection)
        change(connection, "set_traits", batches.as_json({"views": rows}, ["views"]))
