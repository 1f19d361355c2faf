"""Where each partition must be read from, so that no record is skipped.

Kafka's own offsets cannot say. A power cut shortens a log and then gives the same offsets to new
records, retention deletes unread ones, and a restored database lacks what was committed. So the
position is kept in Postgres, and moves only without gaps. With it goes the timestamp of the last
record, which shows whether the log still holds that same record.
"""

import logging
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, Engine, Row

from ...store.intake import stream_positions
from ...store.intake.stream_positions import CUT, EXPIRED, Run
from . import topic_log
from .broker import Broker
from .topic_log import TopicLog

# Records from after a cut are newer than the last that was stored, give or take collectors' clocks.
_CLOCKS_AGREE_MS = 600_000

log = logging.getLogger(__name__)


class Resumption(NamedTuple):
    offset: int  # every record before it is stored, or gone
    expired: int  # records that retention deleted unread
    was_cut: bool  # the log has lost records from its end, or is another log
    cut_unread: int  # records that had been seen on the log, and went in that cut


def judge(
    held: TopicLog, positions: Mapping[int, Row], numbers: Iterable[int]
) -> dict[int, Resumption]:
    """Judge where to go on in each partition. The positions must be read before the log."""
    wanted = [number for number in numbers if number in held.partitions]
    last = held.timestamps({n: positions[n].next_offset - 1 for n in wanted if n in positions})
    found = {}
    for number in wanted:
        start, end = held.partitions[number]
        if position := positions.get(number):
            offset, was_cut = _stored_to(held, position, last.get(number))
        else:  # no worker has kept a position yet
            committed = held.committed(number) or 0
            offset, was_cut = (start, True) if committed > end else (committed, False)
        unread = max(0, position.seen_end - position.next_offset) if position and was_cut else 0
        found[number] = Resumption(max(offset, start), max(0, start - offset), was_cut, unread)
    return found


def _stored_to(held: TopicLog, position: Row, timestamp: int | None) -> tuple[int, bool]:
    """The offset up to which today's log is stored, and whether it was cut."""
    start, end = held.partitions[position.partition]
    if held.topic_id and position.topic_id not in (None, held.topic_id):
        return 0, True
    if position.next_offset <= end and timestamp in (None, position.last_timestamp):
        return position.next_offset, False
    stored_at = min(position.last_timestamp or 0, int(position.moved_at.timestamp() * 1000))
    newer = held.first_offset_since(position.partition, max(0, stored_at - _CLOCKS_AGREE_MS))
    return start if newer is None else min(newer, position.next_offset), True


class Tracker:
    """One consumer's positions. A consumer that starts again has a new one."""

    def __init__(self, engine: Engine, broker: Broker) -> None:
        self._engine, self._broker = engine, broker
        # For each partition in hand, the offset after the last record that was written.
        self.written_to: dict[int, int] = {}
        self._has_read: set[int] = set()

    def claim(self, numbers: Collection[int]) -> dict[int, int]:
        """Take these partitions over, record any loss, and return where to read each from."""
        self.written_to, topic = {}, self._broker.topic
        with self._engine.begin() as connection:
            stream_positions.hold_for_claiming(connection)
            positions = stream_positions.of_topic(connection, topic)
            with topic_log.opened(self._broker) as held:
                found = judge(held, positions, numbers)
                last = held.timestamps({number: each.offset - 1 for number, each in found.items()})
            for number, each in sorted(found.items()):
                place = Run(number, each.offset, each.offset, last.get(number))
                stream_positions.put(connection, topic, held.topic_id, place)
                self._record_losses(connection, number, each)
        self.written_to = {number: each.offset for number, each in found.items()}
        return dict(self.written_to)

    def advance(self, records: Iterable[tuple[int, int, int]]) -> None:
        """Note that these are stored. Each is a partition, an offset and a timestamp."""
        written_to, reached = self.written_to, {}
        runs: dict[int, Run] = {}
        for number, offset, timestamp in records:
            if number not in written_to:
                continue
            reached[number] = offset + 1
            # A new consumer's first record is the next one, even past a transaction's marker.
            first = offset if number in self._has_read else min(offset, written_to[number])
            run = runs.get(number) or Run(number, first, offset, None)
            if offset == run.next_offset:
                runs[number] = Run(number, run.first_offset, offset + 1, timestamp)
        if runs:
            with self._engine.begin() as connection:
                stream_positions.advance(connection, self._broker.topic, [*runs.values()])
        self._has_read.update(reached)
        written_to.update(reached)

    def _record_losses(self, connection: Connection, number: int, found: Resumption) -> None:
        topic = self._broker.topic
        if found.was_cut:
            stream_positions.add_loss(connection, topic, number, CUT, found.cut_unread)
            log.error(
                f"Kafka's log of partition {number} was cut short or replaced, and is read again "
                f"from offset {found.offset}. At least {found.cut_unread} unread records are lost."
            )
        if found.expired:
            stream_positions.add_loss(connection, topic, number, EXPIRED, found.expired)
            log.error(f"Retention deleted {found.expired} unread records of partition {number}.")


def doubt(written_to: int | None, found: Resumption | None) -> str | None:
    """Why a consumer that had written so far must start again, given what was found after that."""
    if written_to is None or found is None:
        return "a partition's position is not in hand"
    if found.was_cut:
        return "the log was cut short or replaced"
    if found.offset - found.expired < written_to:
        return "records were skipped, or Postgres has lost some"
    return None
