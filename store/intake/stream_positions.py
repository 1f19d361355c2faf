"""How far each of a topic's partitions is stored, and what Kafka has lost of it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Row, func, select
from sqlalchemy.dialects.postgresql import insert

from .. import sql
from ..postgres import batches
from ..tables import stream_losses, stream_positions

EXPIRED, CUT = "expired", "cut"


class Run(NamedTuple):
    """Records that follow each other in one partition."""

    partition: int
    first_offset: int
    next_offset: int
    last_timestamp: int | None


_CLAIMING = 0x6477656C6C04


def hold_for_claiming(connection: Connection) -> None:
    """One worker at a time, or two would each record the same loss."""
    # A worker that froze here would otherwise hold the others up for ever.
    timeout = func.set_config("idle_in_transaction_session_timeout", "20s", True)
    connection.execute(select(timeout, func.pg_advisory_xact_lock(_CLAIMING)))


def topic_in_use(connection: Connection, since: datetime) -> str | None:
    query = select(stream_positions.c.topic).where(stream_positions.c.moved_at >= since)
    return connection.scalar(query.limit(1))


def of_topic(connection: Connection, topic: str) -> dict[int, Row]:
    query = select(stream_positions).filter_by(topic=topic)
    return {row.partition: row for row in connection.execute(query)}


def put(connection: Connection, topic: str, topic_id: str | None, run: Run) -> None:
    """Set a position to the run's end, wherever it was."""
    position = run._asdict() | {"topic": topic, "topic_id": topic_id, "moved_at": func.now()}
    position["seen_end"] = run.next_offset
    del position["first_offset"]
    statement = insert(stream_positions).values(position)
    connection.execute(
        statement.on_conflict_do_update(constraint=stream_positions.primary_key, set_=position)
    )


def advance(connection: Connection, topic: str, runs: Sequence[Run]) -> None:
    """Move each position past its run, unless that would leave a gap. One run a partition."""
    columns = dict(zip(Run._fields, zip(*runs, strict=True), strict=True))
    given = batches.as_arrays(columns, Run._fields) | {"topic": topic}
    connection.execute(sql.statement("advance_positions"), given)


def note_ends(connection: Connection, topic: str, ends: Mapping[int, int]) -> None:
    columns = {"partition": list(ends), "seen_end": list(ends.values())}
    connection.execute(sql.statement("note_log_ends"), columns | {"topic": topic})


def add_loss(connection: Connection, topic: str, partition: int, kind: str, records: int) -> None:
    row = {"topic": topic, "partition": partition, "kind": kind, "records": records}
    connection.execute(insert(stream_losses).values(row))


def losses(connection: Connection, topic: str, since: datetime) -> tuple[int, set[int]]:
    """How many records were lost unread, and the partitions that were cut."""
    query = select(stream_losses).filter_by(topic=topic).where(stream_losses.c.created_at >= since)
    rows = connection.execute(query).all()
    return sum(row.records for row in rows), {row.partition for row in rows if row.kind == CUT}
