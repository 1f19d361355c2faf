"""What was removed, and when. A URL may hold an address, so only digests are kept."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import Connection, func, insert, select

from ..tables import removals

_DIGEST_BYTES = 8


def digest(name: str | UUID) -> bytes:
    """Of an article's URL, a site's host or a view's id."""
    return hashlib.blake2b(str(name).encode(), digest_size=_DIGEST_BYTES).digest()


def digests(names: Iterable[str | UUID]) -> bytes:
    return b"".join(map(digest, names))


def add(connection: Connection, removed: bytes) -> None:
    # The later clock of two, since collectors stamp views with their own.
    now = func.greatest(func.clock_timestamp(), datetime.now(UTC))
    connection.execute(insert(removals).values(at=now, digests=removed))


def times(connection: Connection) -> dict[int, float]:
    """When each removal was made, by its id."""
    rows = connection.execute(select(*removals.c["id", "at"]))
    return {row.id: row.at.timestamp() for row in rows}


def digests_of(connection: Connection, removal_id: int) -> list[bytes]:
    joined = connection.execute(select(removals.c.digests).filter_by(id=removal_id)).scalar_one()
    return [joined[at : at + _DIGEST_BYTES] for at in range(0, len(joined), _DIGEST_BYTES)]
