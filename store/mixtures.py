"""Versions of the mode mixture. The highest is live, for every site."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, select
from sqlalchemy.dialects.postgresql import insert

from .tables import mixtures


def live_version(connection: Connection) -> int | None:
    return connection.scalar(select(func.max(mixtures.c.version)))


def listing(connection: Connection) -> Sequence[Row]:
    """Newest first."""
    query = select(*mixtures.c["version", "origin", "created_at"])
    return connection.execute(query.order_by(mixtures.c.version.desc())).all()


def get(connection: Connection, version: int) -> Row | None:
    return connection.execute(select(mixtures).where(mixtures.c.version == version)).first()


def equals_live(connection: Connection, version: int | None) -> bool:
    """Applying an earlier mixture again gives it a new version."""
    pair = (get(connection, each or 0) for each in (version, live_version(connection)))
    earlier, live = (row and row.parameters for row in pair)
    return earlier == live


def add(connection: Connection, version: int, origin: str, parameters: dict[str, Any]) -> None:
    """Store a version, unless another process has just stored it."""
    row = {"version": version, "origin": origin, "parameters": parameters}
    connection.execute(insert(mixtures).values(row).on_conflict_do_nothing())
