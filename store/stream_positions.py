"""How far each of a topic's partitions is stored, and what Kafka has lost of it."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Row, func, select, text
from sqlalchemy.dialects.postgresql import insert

from .batches import Shape
from .tables import stream_losses, stream_positions

EXPIRED, CUT = "expired", "cut"


class Run(NamedTuple):
    """Records that follow each other in one partition."""

    partition: int
    first_offset: int
    next_offset: int
    last_timestamp: int | None


_RUNS = Shape(partition="int", first_offset="bigint", next_offset="bigint", last_timestamp="bigint")
_ADVANCE = text(f"""
    UPDATE stream_positions AS held
    SET next_offset = batch.next_offset, last_timestamp = batch.last_timestamp, moved_at = now()
    FROM {_RUNS.sql}
    WHERE held.topic = :topic AND held.partition = batch.partition
        AND held.next_offset >= batch.first_offset AND held.next_offset < batch.next_offset
""")


def of_topic(connection: Connection, topic: str) -> dict[int, Row]:
    query = select(stream_positions).filter_by(topic=topic)
    return {row.partition: row for row in connection.execute(query)}


def put(connection: Connection, topic: str, topic_id: str | None, run: Run) -> None:
    """Set a position to the run's end, wherever it was."""
    position = run._asdict() | {"topic": topic, "topic_id": topic_id, "moved_at": func.now()}
    del position["first_offset"]
    statement = insert(stream_positions).values(position)
    connection.execute(
        statement.on_conflict_do_update(constraint=stream_positions.primary_key, set_=position)
    )


def advance(connection: Connection, topic: str, runs: Sequence[Run]) -> None:
    """Move each position past its run, unless that would leave a gap. One run a partition."""
    columns = dict(zip(Run._fields, zip(*runs, strict=True), strict=True))
    connection.execute(_ADVANCE, _RUNS.parameters(columns) | {"topic": topic})


def add_loss(connection: Connection, topic: str, partition: int, kind: str, records: int) -> None:
    row = {"topic": topic, "partition": partition, "kind": kind, "records": records}
    connection.execute(insert(stream_losses).values(row))


def losses(connection: Connection, topic: str, since: datetime) -> tuple[int, int]:
    """How many records expired unread, and how many times a partition was cut."""
    query = select(
        func.coalesce(func.sum(stream_losses.c.records), 0),
        func.count().filter(stream_losses.c.kind == CUT),
    ).where(stream_losses.c.topic == topic, stream_losses.c.created_at >= since)
    records, cuts = connection.execute(query).one()
    return int(records), cuts
