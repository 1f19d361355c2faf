"""Taking a reader out of the views, and old views out of the database."""

import re
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import Connection, Row, func, select, text, update
from sqlalchemy.dialects.postgresql import insert

from . import database, sql
from .tables import forgotten, set_aside, sites, views

# A beacon that was sent again can be received a little after the view's last.
_STRAGGLERS = timedelta(hours=1)


def bar(connection: Connection, reader_hash: str) -> None:
    """From now on, views of this reader that have already started are stored without them."""
    database.pause_scoring(connection)
    # The later clock of two, since collectors stamp views with their own.
    now = func.greatest(func.now(), datetime.now(UTC))
    statement = insert(forgotten).values(reader=UUID(reader_hash), at=now)
    connection.execute(statement.on_conflict_do_update(index_elements=["reader"], set_={"at": now}))


def barred(connection: Connection) -> list[str]:
    return [reader.hex for reader in connection.scalars(select(forgotten.c.reader))]


def views_of(connection: Connection, reader_hash: str) -> list[Row]:
    query = select(*views.c["id", "site_id", "started_at"]).filter_by(reader=UUID(reader_hash))
    return list(connection.execute(query))


def anonymize(connection: Connection, ids: list[UUID]) -> None:
    database.hold_scoring_rules(connection)
    connection.execute(sql.rolled_up("anonymize_views"), {"ids": ids})


def scrub_set_aside(connection: Connection, reader_hash: str) -> int:
    """By their bytes, since these are the records that may not decode."""
    wanted = reader_hash.encode()
    with_traits = rb'"reader":"%s"(,"traits":\{("([^"\\]|\\.)*"|[:,])*\})?' % wanted
    holding = select(set_aside.c.id, set_aside.c.record).where(
        text("position(:wanted IN record) > 0").bindparams(wanted=wanted)
    )
    entries = connection.execute(holding).all()
    for entry in entries:
        record = re.sub(with_traits, b'"reader":null', entry.record).replace(wanted, b"")
        connection.execute(update(set_aside).filter_by(id=entry.id).values(record=record))
    return len(entries)


def drop_unused_traits(connection: Connection, site_id: int) -> None:
    """A trait that only one reader had would otherwise outlive them."""
    database.pause_scoring(connection)
    for name in "drop_unused_segments", "drop_unused_labels":
        connection.execute(sql.statement(name), {"site": site_id})


def count_prunable(connection: Connection, site_id: int, horizon: datetime) -> int:
    return connection.execute(
        select(func.count()).where(
            views.c.site_id == site_id,
            views.c.started_at < horizon,
            views.c.seen_at.is_(None) | (views.c.seen_at < horizon - _STRAGGLERS),
        )
    ).scalar_one()


def close_before(connection: Connection, site_id: int, horizon: datetime) -> None:
    """From now on, no view that started earlier is added."""
    database.pause_scoring(connection)
    later = func.greatest(sites.c.pruned_before, horizon)
    connection.execute(update(sites).where(sites.c.id == site_id).values(pruned_before=later))


def prune(
    connection: Connection,
    site_id: int,
    day: tuple[datetime, datetime],
    horizon: datetime,
    limit: int,
) -> int:
    """Delete some of a day's views and keep their counts. Returns how many went."""
    database.hold_scoring_rules(connection)
    parameters = {"site": site_id, "since": day[0], "until": min(day[1], horizon), "limit": limit}
    statement = sql.rolled_up("prune_views")
    return connection.execute(statement, parameters | {"quiet": horizon - _STRAGGLERS}).scalar_one()
