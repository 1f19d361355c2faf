"""How to reach Kafka, for the producer and the workers alike."""

import contextlib
import ssl
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..store.errors import DwellError

PARTITIONS = 12
PATIENCE_MS = 3000


@dataclass(frozen=True)
class Broker:
    servers: tuple[str, ...]
    topic: str = "dwell.beacons"
    tls: ssl.SSLContext | None = None
    sasl_mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    # How long a dead worker's partitions wait. Faust's default is a minute.
    session_seconds: int = 10
    api_version: tuple[int, ...] | None = None  # None asks the broker

    def client_options(self) -> dict[str, Any]:
        """Settings for any kafka-python client."""
        transport = "SSL" if self.tls else "PLAINTEXT"
        options = {
            "bootstrap_servers": list(self.servers),
            "bootstrap_timeout_ms": 10_000,
            "client_id": "dwell",
            "api_version": self.api_version,
            "security_protocol": f"SASL_{transport}" if self.username else transport,
            "ssl_context": self.tls,
        }
        if self.username:
            options["sasl_mechanism"] = self.sasl_mechanism
            options["sasl_plain_username"] = self.username
            options["sasl_plain_password"] = self.password
        return options

    @property
    def group(self) -> str:
        """The workers' consumer group."""
        return f"{self.topic}.workers"

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        """Turns a client's failure into one that names the remedy."""
        from kafka.errors import KafkaError

        try:
            yield
        except KafkaError as error:
            raise DwellError(
                f"The topic {self.topic} on {','.join(self.servers)} cannot be reached or created "
                f"({error}). Check DWELL_KAFKA, or unset it to write straight to Postgres."
            ) from error

    @contextlib.contextmanager
    def consumer(self, **more: Any) -> Iterator[tuple[Any, list[Any]]]:
        """One that reads the workers' offsets but never joins them, and the topic's partitions."""
        from kafka import KafkaConsumer
        from kafka.structs import TopicPartition

        options = self.client_options() | {
            "bootstrap_timeout_ms": PATIENCE_MS,
            "group_id": self.group,
            "enable_auto_commit": False,
            "auto_offset_reset": "earliest",
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
        }
        with self.explained(), contextlib.closing(KafkaConsumer(**options | more)) as consumer:
            numbers = consumer.partitions_for_topic(self.topic) or ()
            yield consumer, [TopicPartition(self.topic, number) for number in numbers]

    def ensure_topic(self) -> None:
        """Create the topic if it is missing."""
        from kafka import KafkaAdminClient
        from kafka.errors import TopicAlreadyExistsError

        with (
            self.explained(),
            contextlib.suppress(TopicAlreadyExistsError),
            contextlib.closing(KafkaAdminClient(**self.client_options())) as admin,
        ):
            if self.topic not in admin.list_topics():
                self._create_topic(admin)

    def _create_topic(self, admin: Any, replicas: int = 3) -> None:
        """With three replicas, so that one broker can be lost, or with as many as there are."""
        from kafka.errors import InvalidReplicationFactorError

        layout = {
            "num_partitions": PARTITIONS,
            "replication_factor": replicas,
            "configs": {"min.insync.replicas": str(max(1, replicas - 1))},
        }
        try:
            admin.create_topics({self.topic: layout}, wait_for_metadata=True)
        except InvalidReplicationFactorError:
            if replicas == 1:
                raise
            self._create_topic(admin, replicas - 1)
