"""The sink that writes to Kafka."""

import time
from collections.abc import Sequence

from kafka import KafkaProducer

from . import records
from .broker import Broker
from .records import Observation

_DELIVERY_SECONDS = 4


class Producer:
    def __init__(self, broker: Broker) -> None:
        broker.ensure_topic()
        self._topic = broker.topic
        self._client = KafkaProducer(
            **broker.client_options(),
            acks="all",
            # Duplicates are harmless, so nothing is gained by numbering records.
            enable_idempotence=False,
            allow_auto_create_topics=False,
            # The client's buffer has no bound, so what cannot be sent must expire.
            delivery_timeout_ms=_DELIVERY_SECONDS * 1000,
            request_timeout_ms=3000,
            max_block_ms=3000,
            reconnect_backoff_max_ms=1000,
            metrics_enabled=False,
        )

    def write(self, observations: Sequence[Observation]) -> None:
        """Block until all in-sync replicas have them. Raises if that takes over a few seconds."""
        deliveries = [self._client.send(self._topic, r) for r in records.encode(observations)]
        deadline = time.monotonic() + _DELIVERY_SECONDS + 0.5
        for delivery in deliveries:
            delivery.get(timeout=max(0.01, deadline - time.monotonic()))

    def close(self) -> None:
        self._client.close(timeout=1)
