"""Records that could not be stored, kept whole so that they can be looked at and replayed."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import Connection, Row, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from ..tables import set_aside
from ..traffic import erasure


def add(connection: Connection, record: bytes, reason: str) -> None:
    row = {
        "digest": hashlib.sha256(record).digest(),
        "record": erasure.without_forgotten(connection, record),
        "reason": reason.encode("unicode_escape").decode()[:500],
    }
    connection.execute(insert(set_aside).values(row).on_conflict_do_nothing())


def listing(connection: Connection) -> Sequence[Row]:
    size = func.length(set_aside.c.record).label("bytes")
    query = select(*set_aside.c["id", "created_at", "reason"], size).order_by(set_aside.c.id)
    return connection.execute(query).all()


def count(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(set_aside)).scalar_one()


def record(connection: Connection, entry_id: int) -> bytes | None:
    return connection.scalar(select(set_aside.c.record).where(set_aside.c.id == entry_id))


def remove(connection: Connection, entry_id: int) -> bool:
    return connection.execute(delete(set_aside).where(set_aside.c.id == entry_id)).rowcount == 1
