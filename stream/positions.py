"""Where each partition must be read from, so that no record is skipped.

Kafka's own offsets cannot say. A power cut shortens a log and then gives the same offsets to new
records, retention deletes unread ones, and a restored database lacks what was committed. So the
position is kept in Postgres, moves only without gaps, and is checked against the log.
"""

import logging
import uuid
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Engine, Row

from ..collector import topic_log
from ..collector.broker import Broker
from ..collector.topic_log import TopicLog
from ..store import stream_positions
from ..store.stream_positions import CUT, EXPIRED, Run

log = logging.getLogger(__name__)


class Resumption(NamedTuple):
    offset: int  # every record before it is stored, or gone
    expired: int = 0  # records that retention deleted unread
    was_cut: bool = False  # the log has lost records from its end, or is another log


def judge(
    held: TopicLog, positions: Mapping[int, Row], numbers: Iterable[int]
) -> dict[int, Resumption]:
    """For each of these partitions. The positions must have been read before the log."""
    wanted = [number for number in numbers if number in held.partitions]
    timestamps = held.timestamps(
        {n: positions[n].next_offset - 1 for n in wanted if n in positions}
    )
    found = {}
    for number in wanted:
        start, end = held.partitions[number].start, held.partitions[number].end
        if position := positions.get(number):
            offset, was_cut = _still_stored(held, position, timestamps.get(number))
        else:  # no worker has kept a position yet
            committed = held.committed(number) or 0
            offset, was_cut = (start, True) if committed > end else (committed, False)
        found[number] = Resumption(max(offset, start), max(0, start - offset), was_cut)
    return found


def _still_stored(held: TopicLog, position: Row, timestamp: int | None) -> tuple[int, bool]:
    """The offset up to which today's log is stored, and whether it was cut."""
    partition = held.partitions[position.partition]
    if held.topic_id and position.topic_id not in (None, held.topic_id):
        return 0, True
    replaced = (
        None not in (timestamp, position.last_timestamp) and timestamp != position.last_timestamp
    )
    intact = position.next_offset <= partition.end and not replaced
    if position.leader_epoch not in (None, partition.leader_epoch):
        # What was read since the last check may have come from both sides of a cut.
        agreed = held.end_of_epoch(position.partition, position.leader_epoch)
        if agreed is None:
            return partition.start, True
        if agreed < position.next_offset:
            return agreed, not intact or agreed < position.checked_offset
    return (position.next_offset, False) if intact else (partition.start, True)


class Tracker:
    """One consumer's positions. A consumer that starts again has a new one."""

    def __init__(self, engine: Engine, broker: Broker) -> None:
        self._engine, self._broker = engine, broker
        self._lease = uuid.uuid4()
        # For each partition in hand, the offset after the last record that was written.
        self._written_to: dict[int, int] = {}
        self._has_read: set[int] = set()

    def claim(self, numbers: Collection[int]) -> dict[int, int]:
        """Take these partitions over, record any loss, and return where to read each from."""
        self._written_to = {}
        positions = self._positions()
        with topic_log.opened(self._broker) as held:
            found = judge(held, positions, numbers)
        with self._engine.begin() as connection:
            for number, (offset, expired, was_cut) in sorted(found.items()):
                before = positions.get(number)
                stays = before and before.next_offset == offset and not was_cut
                position = {
                    "topic": self._broker.topic,
                    "partition": number,
                    "topic_id": held.topic_id,
                    "leader_epoch": held.partitions[number].leader_epoch,
                    "next_offset": offset,
                    "last_timestamp": before.last_timestamp if before and stays else None,
                    "checked_offset": offset,
                    # Records from before a cut may still be in hand, and must not move it.
                    "lease": uuid.uuid4() if was_cut and self._has_read else self._lease,
                }
                stream_positions.put(connection, position)
                if was_cut:
                    stream_positions.add_loss(connection, self._broker.topic, number, CUT, 0)
                    log.error(
                        "Kafka's log of partition %d was cut short or replaced. It is read again "
                        "from offset %d. Records that no worker had read by then are lost.",
                        *(number, offset),
                    )
                if expired:
                    stream_positions.add_loss(
                        connection, self._broker.topic, number, EXPIRED, expired
                    )
                    log.error(
                        "Kafka's retention deleted %d unread records of partition %d.",
                        expired,
                        number,
                    )
        self._written_to = {number: each.offset for number, each in found.items()}
        return dict(self._written_to)

    def advance(self, records: Iterable[tuple[int, int, int | None]]) -> None:
        """Note that these are stored. Each is a partition, an offset and a timestamp."""
        written_to, reached = self._written_to, {}
        runs: dict[int, Run] = {}
        for number, offset, timestamp in records:
            reached[number] = offset + 1
            # A new consumer's first record is the next, even past a transaction's marker.
            first = (
                offset if number in self._has_read else min(offset, written_to.get(number, offset))
            )
            run = runs.get(number) or Run(number, first, offset, None)
            if offset == run.next_offset:
                runs[number] = Run(number, run.first_offset, offset + 1, timestamp)
        with self._engine.begin() as connection:
            stream_positions.advance(connection, self._broker.topic, self._lease, [*runs.values()])
        self._has_read.update(reached)
        written_to.update({number: end for number, end in reached.items() if number in written_to})

    def check(self, numbers: Collection[int]) -> str | None:
        """Why the consumer must start again, if it must."""
        written_to = self._written_to
        written, positions = dict(written_to), self._positions()
        with topic_log.opened(self._broker) as held:
            reasons = (self._doubt(held, positions.get(n), written.get(n)) for n in numbers)
            reason = next(filter(None, reasons), None)
            if not reason and any(
                each.was_cut for each in judge(held, positions, numbers).values()
            ):
                reason = "the log was cut short or replaced"
        if written_to is not self._written_to:
            return None  # the partitions have been dealt again meanwhile
        if not reason:
            with self._engine.begin() as connection:
                for number in sorted(numbers):
                    if positions[number].checked_offset != positions[number].next_offset:
                        stream_positions.mark_checked(connection, positions[number])
        return reason

    def _doubt(self, held: TopicLog, position: Row | None, written_to: int | None) -> str | None:
        if position is None or written_to is None or position.lease != self._lease:
            return "a partition's position is not in hand"
        if position.next_offset < written_to:
            return "records were skipped, or Postgres has lost some"
        partition = held.partitions.get(position.partition)
        if partition is None or partition.leader_epoch != position.leader_epoch:
            return "a partition's leader has changed or restarted"
        return None

    def _positions(self) -> dict[int, Row]:
        with self._engine.connect() as connection:
            return stream_positions.of_topic(connection, self._broker.topic)
