"""Reading the topic again from its start, as after restoring a backup. Workers can go on."""

from collections.abc import Iterator

from ..collector.broker import Broker
from .ingest import WriteRecords

_RECORDS_A_BATCH = 128


def run(broker: Broker, write: WriteRecords) -> Iterator[tuple[int, int]]:
    """Up to where the topic ends now. Yields the records done, and the records in all."""
    with broker.consumer() as (consumer, partitions):
        firsts, ends = consumer.beginning_offsets(partitions), consumer.end_offsets(partitions)
        left = {partition for partition in partitions if firsts[partition] < ends[partition]}
        done, total = 0, sum(ends[partition] - firsts[partition] for partition in left)
        consumer.assign(list(left))
        for partition in left:
            consumer.seek(partition, firsts[partition])
        while left:
            polled = consumer.poll(timeout_ms=1000, max_records=_RECORDS_A_BATCH)
            records = [record.value or b"" for batch in polled.values() for record in batch]
            if records:
                write(records)
            else:  # which raises if the broker has gone
                consumer.end_offsets(list(left), 10_000)
            for partition in [p for p in left if consumer.position(p) >= ends[p]]:
                left.remove(partition)
                consumer.pause(partition)
            yield min(done := done + len(records), total), total
