"""Taking a reader out of the views, and old views out of the database."""

import re
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import (
    ARRAY,
    Connection,
    Row,
    Uuid,
    any_,
    func,
    literal,
    select,
    update,
)
from sqlalchemy.dialects.postgresql import insert

from ...core.sites import Site
from .. import sql
from ..postgres import batches, locks
from ..postgres.batches import Columns
from ..publishers.sites import require_its_days
from ..tables import forgotten, set_aside, sites, views
from .views import change

# A beacon that was sent again can be received a little after the view's last.
_STRAGGLERS = timedelta(hours=1)


def mark_forgotten(connection: Connection, reader_hash: str) -> None:
    """From now on, views of this reader that have already started are stored without them."""
    locks.pause_scoring(connection)
    # The later clock of two, since collectors stamp views with their own.
    now = func.greatest(func.now(), datetime.now(UTC))
    statement = insert(forgotten).values(reader=UUID(reader_hash), at=now)
    connection.execute(statement.on_conflict_do_update(index_elements=["reader"], set_={"at": now}))


def forgotten_readers(connection: Connection) -> list[str]:
    return [reader.hex for reader in connection.scalars(select(forgotten.c.reader))]


def views_of(connection: Connection, reader_hash: str) -> list[Row]:
    query = select(*views.c["id", "site_id", "started_at"]).filter_by(reader=UUID(reader_hash))
    return list(connection.execute(query))


def forgotten_views(connection: Connection, columns: Columns) -> set[UUID]:
    """The ids of those views in a batch that will be stored without their reader."""
    given = batches.as_arrays(columns, ("id", "reader", "started_at"))
    return set(connection.scalars(sql.statement("find_forgotten_views"), given))


def scrub_set_aside(connection: Connection, reader_hash: str) -> int:
    holding = select(set_aside.c.id, set_aside.c.record).where(
        func.pg_catalog.position(set_aside.c.record, literal(reader_hash.encode())) > 0
    )
    entries = connection.execute(holding).all()
    for entry in entries:
        record = _without_reader(entry.record, reader_hash)
        connection.execute(update(set_aside).filter_by(id=entry.id).values(record=record))
    return len(entries)


def without_forgotten(connection: Connection, record: bytes) -> bytes:
    """A record that is about to be set aside. Nobody is forgotten until this transaction ends."""
    locks.hold_scoring_rules(connection)
    hashes = [UUID(found.decode()) for found in re.findall(rb"[0-9a-f]{32}", record)]
    among = forgotten.c.reader == any_(literal(hashes, ARRAY(Uuid)))
    for reader in connection.scalars(select(forgotten.c.reader).where(among)):
        record = _without_reader(record, reader.hex)
    return record


def _without_reader(record: bytes, reader_hash: str) -> bytes:
    """By its bytes, since these are the records that may not decode."""
    wanted = reader_hash.encode()
    with_traits = rb'"reader":"%s"(,"traits":\{("([^"\\]|\\.)*"|[:,])*\})?' % wanted
    return re.sub(with_traits, b'"reader":null', record).replace(wanted, b"")


def count_prunable(connection: Connection, site_id: int, horizon: datetime) -> int:
    return connection.execute(
        select(func.count()).where(
            views.c.site_id == site_id,
            views.c.started_at < horizon,
            views.c.seen_at.is_(None) | (views.c.seen_at < horizon - _STRAGGLERS),
        )
    ).scalar_one()


def close_before(connection: Connection, site: Site, horizon: datetime) -> None:
    """From now on, no view that started earlier is added."""
    later = func.greatest(sites.c.pruned_before, horizon)
    connection.execute(update(sites).where(sites.c.id == site.id).values(pruned_before=later))
    require_its_days(connection, site)
    locks.pause_scoring(connection)


def prune(
    connection: Connection,
    site_id: int,
    day: tuple[datetime, datetime],
    horizon: datetime,
    limit: int,
) -> int:
    """Delete some of a day's views and keep their counts. Returns how many went."""
    locks.hold_scoring_rules(connection)
    parameters = {"site": site_id, "since": day[0], "until": min(day[1], horizon), "limit": limit}
    return change(connection, "prune_views", parameters | {"quiet": horizon - _STRAGGLERS})
