"""What the collectors did with beacons, by site, outcome and hour."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, func, select
from sqlalchemy.dialects.postgresql import aggregate_order_by, array_agg, insert

from ..tables import tallies


def add(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Add to the counts. Each row has the table's columns, and a key of its own."""
    statement = insert(tallies)
    given = statement.excluded
    changes = {
        "count": tallies.c.count + given["count"],
        "last_at": func.greatest(tallies.c.last_at, given.last_at),
        "last_reason": given.last_reason,
    }
    in_lock_order = sorted(rows, key=lambda row: (row["hour"], row["site_id"], row["outcome"]))
    connection.execute(
        statement.on_conflict_do_update(constraint=tallies.primary_key, set_=changes), in_lock_order
    )


def since(connection: Connection, site_id: int, hour: datetime) -> Sequence[Row]:
    """For each outcome, the commonest first: its `beacons`, `last_at` and `last_reason`."""
    newest_first = aggregate_order_by(tallies.c.last_reason, tallies.c.hour.desc())
    query = (
        select(
            tallies.c.outcome,
            func.sum(tallies.c.count).label("beacons"),
            func.max(tallies.c.last_at).label("last_at"),
            array_agg(newest_first)[1].label("last_reason"),
        )
        .where(tallies.c.site_id == site_id, tallies.c.hour >= hour)
        .group_by(tallies.c.outcome)
        .order_by(func.sum(tallies.c.count).desc(), tallies.c.outcome)
    )
    return connection.execute(query).all()
