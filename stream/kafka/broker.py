"""How to reach Kafka, for the producer and the workers alike."""

import contextlib
import ssl
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from . import kafka_errors

PARTITIONS = 12
PATIENCE_MS = 3000
_START_SECONDS = 10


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
    def explained(self, permission: str) -> Iterator[None]:
        """Names the cause of a client's failure, in requests that need this permission."""
        from kafka.errors import KafkaError

        try:
            yield
        except KafkaError as error:
            raise kafka_errors.of_request(self, error, permission) from error

    def reachable_options(self) -> dict[str, Any]:
        """`client_options` for the first server that lets dwell in. Raises why, if none does.

        kafka-python's clients would retry until they time out, and then not say why.
        """
        refusals = []
        for server in self.servers:
            alone = {"bootstrap_servers": [server], "bootstrap_timeout_ms": PATIENCE_MS}
            options = self.client_options() | alone
            if not (refusal := kafka_errors.of_greeting(self, server, options)):
                return options
            refusals.append(refusal)
        raise min(refusals, key=lambda each: isinstance(each, kafka_errors.NotAnsweringError))

    @contextlib.contextmanager
    def admin(self, permission: str) -> Iterator[Any]:
        from kafka import KafkaAdminClient

        options: dict[str, Any] = self.reachable_options() | {"request_timeout_ms": 10_000}
        with self.explained(permission), contextlib.closing(KafkaAdminClient(**options)) as admin:
            yield admin

    @contextlib.contextmanager
    def consumer(self, **more: Any) -> Iterator[Any]:
        """One that reads the workers' offsets, but never joins them."""
        from kafka import KafkaConsumer

        options = self.reachable_options() | {
            "group_id": self.group,
            "enable_auto_commit": False,
            "auto_offset_reset": "earliest",
            "metrics_enabled": False,
        }
        with (
            self.explained("Read"),
            contextlib.closing(KafkaConsumer(**options | more)) as consumer,
        ):
            create_no_topics(cast(Any, consumer)._cluster)
            yield consumer

    def topic_settings(self) -> dict[str, str]:
        """The topic's settings. Empty without the permission to read them, which is optional."""
        from kafka.admin import ConfigResource, ConfigResourceType
        from kafka.errors import KafkaError

        with self.admin("DescribeConfigs") as admin, contextlib.suppress(KafkaError):
            topic = ConfigResource(ConfigResourceType.TOPIC, self.topic)
            described = admin.describe_configs([topic], config_filter="all")["topic"][self.topic]
            return {name: entry["value"] or "" for name, entry in described.items()}
        return {}

    def wait_for_topic(self) -> None:
        """Make sure of the topic, with time for a broker that is still starting."""
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(kafka_errors.NotAnsweringError):
                self.ensure_topic()
                return
            time.sleep(0.5)
        self.ensure_topic()

    def ensure_topic(self) -> bool:
        """Create the topic if it is missing, and say whether it was."""
        from kafka.errors import TopicAlreadyExistsError

        with self.admin("Create") as admin:
            if self.describe_topic(admin):
                return False
            with contextlib.suppress(TopicAlreadyExistsError):
                self._create_topic(admin)
            return True

    def describe_topic(self, admin: Any) -> dict[str, Any] | None:
        from kafka.errors import TopicAuthorizationFailedError, UnknownTopicOrPartitionError

        (topic,) = admin.describe_topics([self.topic])
        if topic["error_code"] == TopicAuthorizationFailedError.errno:
            # Kafka does not say whether it exists.
            needed = "Describe, Write and Read (and Create, if it is missing)"
            raise kafka_errors.of_request(self, TopicAuthorizationFailedError(), needed)
        return None if topic["error_code"] == UnknownTopicOrPartitionError.errno else topic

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


def create_no_topics(cluster: Any) -> None:
    """kafka-python 3.0 drops this setting, and a deleted topic would return with one partition."""
    cluster.config["allow_auto_create_topics"] = False
