"""What the brokers hold of the topic: each partition's first and last offset, and its history."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from kafka import errors
from kafka.protocol.consumer import OffsetForLeaderEpochRequest
from kafka.protocol.metadata import MetadataRequest
from kafka.structs import TopicPartition

from .broker import PATIENCE_MS, Broker


class Partition(NamedTuple):
    leader: int
    leader_epoch: int | None  # it rises whenever a broker restarts or takes over
    start: int
    end: int


class TopicLog:
    def __init__(self, broker: Broker, consumer: Any) -> None:
        self._broker, self._consumer = broker, consumer
        with broker.explained("Describe"):
            wanted = [MetadataRequest.MetadataRequestTopic(name=broker.topic)]
            request = MetadataRequest(topics=wanted, allow_auto_topic_creation=False)
            (topic,) = self._ask(request).topics
            _raise_for(topic.error_code)
            every = {self._name(p.partition_index): p for p in topic.partitions}
            starts = consumer.beginning_offsets(list(every), PATIENCE_MS)
            ends = consumer.end_offsets(list(every), PATIENCE_MS)
        topic_id = getattr(topic, "topic_id", None)
        # A topic that is deleted and made again has a new one.
        self.topic_id = str(topic_id) if topic_id and topic_id.int else None
        self.partitions = {
            name.partition: Partition(each.leader_id, _epoch(each), starts[name], ends[name])
            for name, each in every.items()
        }

    def committed(self, number: int) -> int | None:
        """The workers' own offset, as Kafka keeps it."""
        return self._consumer.committed(self._name(number), timeout_ms=PATIENCE_MS)

    def end_of_epoch(self, number: int, epoch: int) -> int | None:
        """Every record before this offset was there under that leader. None if it is not known."""
        topic = OffsetForLeaderEpochRequest.OffsetForLeaderTopic
        wanted = topic.OffsetForLeaderPartition(
            partition=number, current_leader_epoch=-1, leader_epoch=epoch
        )
        asked = topic(topic=self._broker.topic, partitions=[wanted])
        request = OffsetForLeaderEpochRequest(replica_id=-1, topics=[asked])
        answer = self._ask(request, self.partitions[number].leader).topics[0].partitions[0]
        _raise_for(answer.error_code)
        return answer.end_offset if answer.end_offset >= 0 else None

    def timestamps(self, offsets: Mapping[int, int]) -> dict[int, int]:
        """In milliseconds, of the record at each partition's offset, where the log has one."""
        held = {
            self._name(number): offset
            for number, offset in offsets.items()
            if self.partitions[number].start <= offset < self.partitions[number].end
        }
        found: dict[int, int] = {}
        self.seek(held)
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while len(found) < len(held) and time.monotonic() < deadline:
            for name, records in self._consumer.poll(timeout_ms=200).items():
                found[name.partition] = records[0].timestamp
                self._consumer.pause(name)
        return found

    def seek(self, offsets: Mapping[TopicPartition, int]) -> None:
        self._consumer.assign(list(offsets))
        for name, offset in offsets.items():
            self._consumer.seek(name, offset)
            self._consumer.resume(name)

    def _name(self, number: int) -> TopicPartition:
        return TopicPartition(self._broker.topic, number)

    def _ask(self, request: Any, node: int | None = None) -> Any:
        # The consumer has no public call for leader epochs or the topic's id.
        manager = self._consumer._manager

        async def answer() -> Any:
            return await manager.wait_for(manager.send(request, node_id=node), PATIENCE_MS)

        manager.bootstrap(PATIENCE_MS, refresh=False)
        return manager.run(answer)


@contextlib.contextmanager
def opened(broker: Broker) -> Iterator[TopicLog]:
    """As it is now. Raises KafkaUnusableError, also for what is asked of it inside the block."""
    # One byte still brings one record.
    with broker.consumer(max_partition_fetch_bytes=1, fetch_max_wait_ms=10) as consumer:
        yield TopicLog(broker, consumer)


def _epoch(partition: Any) -> int | None:
    epoch = getattr(partition, "leader_epoch", None)
    return None if epoch is None or epoch < 0 else epoch


def _raise_for(error_code: int) -> None:
    if error_code:
        raise errors.for_code(error_code)()
