"""The sink that writes to Kafka."""

import contextlib
import time
from collections.abc import Collection, Sequence
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaTimeoutError

from ...core import records
from ...core.records import Observation
from .broker import Broker, create_no_topics
from .kafka_errors import NotAnsweringError, NoTopicError

_DELIVERY_SECONDS = 4


class Producer:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        with broker.explained("Describe"):
            self._client: Any = self._connect(broker)
        create_no_topics(self._client._metadata)

    def write(self, observations: Sequence[Observation]) -> None:
        """Block until all in-sync replicas have them. Raises if that takes over a few seconds."""
        encoded = [(None, record) for record in records.encode(observations)]
        try:
            self._deliver(encoded)
        except (NotAnsweringError, NoTopicError):
            # This raises the cause if Kafka is away, and mends a topic that was deleted.
            if not self._broker.ensure_topic():
                raise
            self._deliver(encoded)

    def probe(self, partitions: Collection[int]) -> dict[int, int]:
        """Write a record with no observation to each, and return their offsets."""
        (empty,) = records.encode([])
        delivered = self._deliver([(number, empty) for number in partitions])
        return {each.partition: each.offset for each in delivered}

    def close(self) -> None:
        # Whatever is still unsent was never acknowledged.
        with contextlib.suppress(KafkaTimeoutError):
            self._client.close(timeout=1)

    def _deliver(self, encoded: Sequence[tuple[int | None, bytes]]) -> list[Any]:
        with self._broker.explained("Write"):
            topic = self._broker.topic
            sent = [self._client.send(topic, record, partition=to) for to, record in encoded]
            deadline = time.monotonic() + _DELIVERY_SECONDS + 0.5
            return [each.get(timeout=max(0.01, deadline - time.monotonic())) for each in sent]

    @staticmethod
    def _connect(broker: Broker) -> KafkaProducer:
        return KafkaProducer(
            **broker.client_options(),
            acks="all",
            # Duplicates are harmless, so nothing is gained by numbering records.
            enable_idempotence=False,
            # The client's buffer has no bound, so what cannot be sent must expire.
            delivery_timeout_ms=_DELIVERY_SECONDS * 1000,
            request_timeout_ms=3000,
            max_block_ms=3000,
            reconnect_backoff_max_ms=1000,
            metrics_enabled=False,
        )
