"""Reading the topic again from its start. Workers can go on."""

from collections.abc import Iterator

from kafka.structs import TopicPartition

from ..ingest import WriteRecords
from .broker import Broker
from .topic_log import TopicLog

_RECORDS_A_BATCH = 128


def run(broker: Broker, write: WriteRecords) -> Iterator[tuple[int, int]]:
    """Read the topic up to where it ends now. Yields the records done, and those in all."""
    with broker.consumer() as consumer:
        held = TopicLog(broker, consumer)
        left = {
            TopicPartition(broker.topic, number): partition
            for number, partition in held.partitions.items()
            if partition.start < partition.end
        }
        done, total = 0, sum(partition.end - partition.start for partition in left.values())
        held.seek({name: partition.start for name, partition in left.items()})
        while left:
            polled = consumer.poll(timeout_ms=1000, max_records=_RECORDS_A_BATCH)
            records = [record.value or b"" for batch in polled.values() for record in batch]
            if records:
                write(records)
            else:  # which raises if the broker has gone
                consumer.end_offsets(list(left), 10_000)
            for name in [name for name in left if consumer.position(name) >= left[name].end]:
                del left[name]
                consumer.pause(name)
            yield min(done := done + len(records), total), total
