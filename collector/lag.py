"""How far the workers are behind the collectors."""

import contextlib
import time
from typing import NamedTuple

from .broker import Broker

_PATIENCE_MS = 3000


class Lag(NamedTuple):
    records: int  # on the topic, and not yet acknowledged
    seconds: float  # the age of the oldest of them


def measure(broker: Broker) -> Lag:
    """From Kafka's own offsets, so that it is right when no worker is alive to say."""
    from kafka import KafkaConsumer
    from kafka.structs import TopicPartition

    options = broker.client_options() | {
        "bootstrap_timeout_ms": _PATIENCE_MS,
        "group_id": broker.group,  # read, and never joined
        "enable_auto_commit": False,
        "allow_auto_create_topics": False,
        "max_partition_fetch_bytes": 1,  # which still brings one record
    }
    with broker.explained(), contextlib.closing(KafkaConsumer(**options)) as consumer:
        numbers = consumer.partitions_for_topic(broker.topic) or ()
        partitions = [TopicPartition(broker.topic, number) for number in numbers]
        firsts = consumer.beginning_offsets(partitions, _PATIENCE_MS)
        done = {
            partition: max(first, consumer.committed(partition, timeout_ms=_PATIENCE_MS) or 0)
            for partition, first in firsts.items()
        }
        ends = consumer.end_offsets(partitions, _PATIENCE_MS)
        behind = {partition for partition in partitions if ends[partition] > done[partition]}
        oldest = now = time.time()
        consumer.assign(list(behind))
        for partition in behind:
            consumer.seek(partition, done[partition])
        while behind and time.time() < now + _PATIENCE_MS / 1000:
            for partition, records in consumer.poll(timeout_ms=200).items():
                oldest = min(oldest, records[0].timestamp / 1000)
                consumer.pause(partition)
                behind.discard(partition)
        return Lag(sum(max(0, ends[p] - done[p]) for p in partitions), now - oldest)
