"""What Kafka has acknowledged and Postgres does not hold: waiting, or lost."""

import contextlib
import time
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Engine

from ..collector import topic_log
from ..collector.broker import Broker
from ..store import database, stream_positions
from . import positions

# Longer than a dead worker's partitions take to find a new one.
STALLED_SECONDS = 30
LOSSES_SHOW_FOR = timedelta(days=1)


class Backlog(NamedTuple):
    records: int  # on the topic, and not yet stored
    seconds: float  # the age of the oldest of them
    lost_records: int  # that retention deleted unread, of late
    cuts: int  # partitions whose log was cut short or replaced, of late
    partitions: dict[int, positions.Resumption]
    by_postgres: bool  # or else by the offsets that Kafka keeps
    oldest_at: tuple[int, int] | None  # the partition and offset of the oldest record

    @property
    def is_stalled(self) -> bool:
        return self.seconds > STALLED_SECONDS


def measure(broker: Broker, engine: Engine, only: Collection[int] | None = None) -> Backlog:
    """It needs no worker to be alive. While Postgres is away, it goes by Kafka's own offsets."""
    stored, lost, cuts = None, 0, 0
    with contextlib.suppress(*database.UNAVAILABLE), database.snapshot(engine) as connection:
        since = datetime.now(UTC) - LOSSES_SHOW_FOR
        lost, cuts = stream_positions.losses(connection, broker.topic, since)
        stored = stream_positions.of_topic(connection, broker.topic)
    with topic_log.opened(broker) as held:
        found = positions.judge(held, stored or {}, held.partitions if only is None else only)
        stored_to = {number: each.offset for number, each in found.items()}
        written = held.timestamps(stored_to)
    oldest = min(written, key=written.__getitem__, default=None)
    return Backlog(
        records=sum(held.partitions[number].end - offset for number, offset in stored_to.items()),
        seconds=0 if oldest is None else max(0, time.time() - written[oldest] / 1000),
        lost_records=lost + sum(each.expired for each in found.values()),
        cuts=cuts + sum(each.was_cut for each in found.values()),
        partitions=found,
        by_postgres=stored is not None,
        oldest_at=None if oldest is None else (oldest, stored_to[oldest]),
    )


def seconds_kept(broker: Broker) -> float | None:
    """How long the topic keeps a record. None if that is for ever, or may not be read."""
    milliseconds = int(broker.topic_settings().get("retention.ms") or -1)
    return milliseconds / 1000 if milliseconds >= 0 else None
