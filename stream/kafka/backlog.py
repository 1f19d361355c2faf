"""What Kafka has acknowledged and Postgres does not hold: waiting, or lost."""

import contextlib
import time
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Engine, Row

from ...store.intake import stream_positions
from ...store.postgres import database
from . import positions, topic_log
from .broker import Broker

# Longer than a dead worker's partitions take to find a new one.
STALLED_SECONDS = 30
LOSSES_SHOW_FOR = timedelta(days=1)


class Backlog(NamedTuple):
    records: int  # on the topic, and not yet stored
    seconds: float  # the age of the oldest of them
    lost_records: int  # that retention or a cut took unread, of late
    cuts: int  # partitions whose log was cut short or replaced, of late
    partitions: dict[int, positions.Resumption]
    by_postgres: bool  # or else by the offsets that Kafka keeps
    oldest_at: tuple[int, int] | None  # the partition and offset of the oldest record

    @property
    def is_stalled(self) -> bool:
        return self.seconds > STALLED_SECONDS


def measure(broker: Broker, engine: Engine, only: Collection[int] | None = None) -> Backlog:
    """What waits unread, with no worker needed. Without Postgres, it goes by Kafka's offsets."""
    stored, lost, cuts = None, 0, set()
    with contextlib.suppress(*database.UNAVAILABLE), database.snapshot(engine) as connection:
        since = datetime.now(UTC) - LOSSES_SHOW_FOR
        lost, cuts = stream_positions.losses(connection, broker.topic, since)
        stored = stream_positions.of_topic(connection, broker.topic)
    with topic_log.opened(broker) as held:
        found = positions.judge(held, stored or {}, held.partitions if only is None else only)
        stored_to = {number: each.offset for number, each in found.items()}
        written = held.timestamps(stored_to)
    ends = {number: held.partitions[number].end for number in found}
    known = stored or {}
    waited = {number: _waited(at, known.get(number)) for number, at in written.items()}
    oldest = max(waited, key=waited.__getitem__, default=None)
    _note_ends(engine, broker, {n: ends[n] for n in known.keys() & waited if not found[n].was_cut})
    return Backlog(
        records=sum(ends[number] - offset for number, offset in stored_to.items()),
        seconds=max(waited.values(), default=0),
        lost_records=lost + sum(each.expired + each.cut_unread for each in found.values()),
        cuts=len(cuts | {number for number, each in found.items() if each.was_cut}),
        partitions=found,
        by_postgres=stored is not None,
        oldest_at=None if oldest is None else (oldest, stored_to[oldest]),
    )


def seconds_kept(broker: Broker) -> float | None:
    """How long the topic keeps a record. None if that is for ever, or may not be read."""
    milliseconds = int(broker.topic_settings().get("retention.ms") or -1)
    return milliseconds / 1000 if milliseconds >= 0 else None


def _waited(timestamp: int, position: Row | None) -> float:
    """A record that a wrong clock dated in the future has waited since its partition last moved."""
    age = time.time() - timestamp / 1000
    if age < -STALLED_SECONDS:
        age = time.time() - position.moved_at.timestamp() if position else -age
    return max(0, age)


def _note_ends(engine: Engine, broker: Broker, ends: dict[int, int]) -> None:
    """So that if a cut takes the records that are waiting, their number is known."""
    if ends:
        with contextlib.suppress(*database.FAILURES), engine.begin() as connection:
            stream_positions.note_ends(connection, broker.topic, ends)
