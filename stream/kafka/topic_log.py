"""What the brokers hold of the topic: each partition's offsets, and its records' timestamps."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from kafka import errors
from kafka.protocol.metadata import MetadataRequest
from kafka.structs import TopicPartition

from .broker import PATIENCE_MS, Broker


class Partition(NamedTuple):
    start: int
    end: int


class TopicLog:
    def __init__(self, broker: Broker, consumer: Any) -> None:
        self._broker, self._consumer = broker, consumer
        with broker.explained("Describe"):
            topic = self._describe()
            names = [self._name(each.partition_index) for each in topic.partitions]
            starts = consumer.beginning_offsets(names, PATIENCE_MS)
            ends = consumer.end_offsets(names, PATIENCE_MS)
        topic_id = getattr(topic, "topic_id", None)
        # A topic that is deleted and made again has a new one.
        self.topic_id = str(topic_id) if topic_id and topic_id.int else None
        self.partitions = {name.partition: Partition(starts[name], ends[name]) for name in names}

    def committed(self, number: int) -> int | None:
        """The workers' own offset, as Kafka keeps it."""
        return self._consumer.committed(self._name(number), timeout_ms=PATIENCE_MS)

    def first_offset_since(self, number: int, timestamp: int) -> int | None:
        name = self._name(number)
        found = self._consumer.offsets_for_times({name: timestamp}, PATIENCE_MS).get(name)
        return found and found.offset

    def timestamps(self, offsets: Mapping[int, int]) -> dict[int, int]:
        """The time in milliseconds of the record at each partition's offset, where there is one."""
        held = {
            self._name(number): offset
            for number, offset in offsets.items()
            if self.partitions[number].start <= offset < self.partitions[number].end
        }
        found: dict[int, int] = {}
        self.seek(held)
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while held:
            if time.monotonic() > deadline:
                raise errors.KafkaTimeoutError
            for name, records in self._consumer.poll(timeout_ms=200).items():
                found[name.partition] = records[0].timestamp
            # A transaction's marker moves the position, and is no record.
            for name in [name for name in held if self._has_passed(name, found)]:
                self._consumer.pause(name)
                del held[name]
        return found

    def seek(self, offsets: Mapping[TopicPartition, int]) -> None:
        self._consumer.assign(list(offsets))
        for name, offset in offsets.items():
            self._consumer.seek(name, offset)
            self._consumer.resume(name)

    def _name(self, number: int) -> TopicPartition:
        return TopicPartition(self._broker.topic, number)

    def _has_passed(self, name: TopicPartition, found: Mapping[int, int]) -> bool:
        end = self.partitions[name.partition].end
        return name.partition in found or (self._consumer.position(name, PATIENCE_MS) or 0) >= end

    def _describe(self) -> Any:
        # The consumer's own call has no time limit, and hides both errors and the topic's id.
        manager = self._consumer._manager
        wanted = [MetadataRequest.MetadataRequestTopic(name=self._broker.topic)]
        request = MetadataRequest(topics=wanted, allow_auto_topic_creation=False)

        async def answer() -> Any:
            return await manager.wait_for(manager.send(request), PATIENCE_MS)

        manager.bootstrap(PATIENCE_MS, refresh=False)
        (topic,) = manager.run(answer).topics
        if topic.error_code:
            raise errors.for_code(topic.error_code)()
        return topic


@contextlib.contextmanager
def opened(broker: Broker) -> Iterator[TopicLog]:
    """The topic's log as it is now. Raises KafkaUnusableError, from inside the block too."""
    # One byte still brings one record.
    with broker.consumer(max_partition_fetch_bytes=1, fetch_max_wait_ms=10) as consumer:
        yield TopicLog(broker, consumer)
