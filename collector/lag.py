"""How far the workers are behind the collectors."""

import time
from collections.abc import Container
from typing import NamedTuple

from .broker import PATIENCE_MS, Broker

# Longer than a dead worker's partitions take to find a new one.
STALLED_SECONDS = 30


class Lag(NamedTuple):
    records: int  # on the topic, and not yet acknowledged
    seconds: float  # the age of the oldest of them


def measure(broker: Broker, only: Container[int] | None = None) -> Lag:
    """From Kafka's own offsets, so that it is right when no worker is alive to say."""
    # One byte still brings one record.
    with broker.consumer(max_partition_fetch_bytes=1) as (consumer, every):
        partitions = [each for each in every if only is None or each.partition in only]
        done = {
            partition: max(first, consumer.committed(partition, timeout_ms=PATIENCE_MS) or 0)
            for partition, first in consumer.beginning_offsets(partitions, PATIENCE_MS).items()
        }
        ends = consumer.end_offsets(partitions, PATIENCE_MS)
        behind = {partition for partition in partitions if ends[partition] > done[partition]}
        oldest = now = time.time()
        consumer.assign(list(behind))
        for partition in behind:
            consumer.seek(partition, done[partition])
        while behind and time.time() < now + PATIENCE_MS / 1000:
            for partition, records in consumer.poll(timeout_ms=200).items():
                oldest = min(oldest, records[0].timestamp / 1000)
                consumer.pause(partition)
                behind.discard(partition)
        return Lag(sum(max(0, ends[p] - done[p]) for p in partitions), now - oldest)
