"""Why Kafka cannot be used, in words that name the cause and the remedy."""

import contextlib
import socket
import ssl
from typing import TYPE_CHECKING, Any

from ...core.errors import DwellError

if TYPE_CHECKING:
    from .broker import Broker

_X509_WRONG_NAME = (62, 64)  # a host's, and an address's
_PATIENCE_SECONDS = 1


class KafkaUnusableError(DwellError):
    """Kafka cannot be used. The `cause` names no host or user, so anyone may be shown it."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause, self.remedy = cause, remedy


class NotAnsweringError(KafkaUnusableError):
    def __init__(self, broker: "Broker", detail: object) -> None:
        super().__init__(
            "Kafka is not answering.",
            f"Check DWELL_KAFKA, which is {','.join(broker.servers)} ({detail}).",
        )


class NoTopicError(KafkaUnusableError):
    def __init__(self, broker: "Broker") -> None:
        super().__init__(
            f"The topic {broker.topic} does not exist.",
            "dwellctl serve, collect or worker creates it.",
        )


def of_request(broker: "Broker", error: BaseException, permission: str) -> KafkaUnusableError:
    """Explain a client's error, from a request that needs this permission."""
    user = broker.username or "dwell's user"
    match type(error).__name__:
        case "TopicAuthorizationFailedError" | "ClusterAuthorizationFailedError":
            cause = f"dwell lacks the {permission} permission on the topic {broker.topic}."
            return KafkaUnusableError(cause, f"Grant it to {user} with kafka-acls.sh.")
        case "GroupAuthorizationFailedError":
            cause = f"dwell lacks the Read permission on the group {broker.group}."
            return KafkaUnusableError(cause, f"Grant it to {user} with kafka-acls.sh.")
        case "UnknownTopicOrPartitionError":
            return NoTopicError(broker)
        case "KafkaTimeoutError" | "KafkaConnectionError" | "NodeNotReadyError":
            return NotAnsweringError(broker, type(error).__name__)
    # Its own text can be a whole request.
    cause = f"Kafka failed with {type(error).__name__}."
    return KafkaUnusableError(cause, "Run dwellctl doctor, and see the brokers' logs.")


def of_greeting(
    broker: "Broker", server: str, options: dict[str, Any]
) -> KafkaUnusableError | None:
    """Connect to one server, log in and ask one thing. None if all of that works."""
    from kafka.errors import KafkaError
    from kafka.net.manager import KafkaConnectionManager
    from kafka.net.selector import NetworkSelector
    from kafka.protocol.metadata import MetadataRequest

    patience = options["bootstrap_timeout_ms"]

    async def greet() -> None:
        await manager.wait_for(connection.init_future, patience)
        await manager.wait_for(connection.send_request(MetadataRequest(topics=[])), patience)

    with contextlib.closing(NetworkSelector()) as network:
        manager: Any = KafkaConnectionManager(network, **options)
        (node,) = manager.cluster.bootstrap_brokers()
        connection = manager.get_connection(node.node_id, patience, refresh_metadata_on_err=False)
        try:
            return manager.run(greet)
        except (KafkaError, OSError) as error:
            # Any listener tells its versions. Then it hangs up on whoever it does not let in.
            told_versions = connection.broker_version_data and not broker.api_version
            if told_versions or "Sasl" in type(error).__name__:
                return _of_login(broker, error) or NotAnsweringError(broker, error)
            return _of_tls(broker, server) or NotAnsweringError(broker, error)
        finally:
            manager.close()


def _of_login(broker: "Broker", error: Exception) -> KafkaUnusableError | None:
    settings = "DWELL_KAFKA_USERNAME, DWELL_KAFKA_PASSWORD and DWELL_KAFKA_SASL_MECHANISM"
    match type(error).__name__:
        case "KafkaTimeoutError":
            return None
        case "IllegalSaslStateError":
            return KafkaUnusableError(
                "This listener of Kafka's does not use SASL.",
                "Unset DWELL_KAFKA_USERNAME and DWELL_KAFKA_PASSWORD, or give another port.",
            )
    if broker.username:
        cause = "Kafka refused the login: the user name, password or SASL mechanism is wrong."
        return KafkaUnusableError(cause, f"Check {settings}.")
    cause = "Kafka hung up on the first request, as it does when it needs a SASL login."
    return KafkaUnusableError(cause, f"Set {settings}.")


def _of_tls(broker: "Broker", server: str) -> KafkaUnusableError | None:
    """kafka-python keeps only the text of a failed handshake, so this shakes hands again."""
    host, _, port = server.rpartition(":")
    host = host.strip("[]")
    try:
        plain = socket.create_connection((host, int(port)), _PATIENCE_SECONDS)
    except OSError:
        return None
    try:
        context = broker.tls or ssl.create_default_context()
        with (
            plain,
            context.wrap_socket(plain, server_hostname=host) as secured,
            contextlib.suppress(TimeoutError),
        ):
            secured.recv(1)  # TLS 1.3 refuses a client's certificate only now
    except ssl.SSLCertVerificationError as error:
        return _untrusted(error, host) if broker.tls else _needs_tls()
    except TimeoutError:
        return None
    except OSError as error:
        if not broker.tls:
            return None
        if "ALERT" in (getattr(error, "reason", None) or ""):
            return KafkaUnusableError(
                "Kafka refused dwell's TLS client certificate, or the lack of one.",
                "Check DWELL_KAFKA_CERT_FILE and DWELL_KAFKA_KEY_FILE.",
            )
        return KafkaUnusableError(
            "Kafka hung up in the TLS handshake, as a listener without TLS does.",
            "Give its TLS port in DWELL_KAFKA, or unset DWELL_KAFKA_TLS and DWELL_KAFKA_CA_FILE.",
        )
    return None if broker.tls else _needs_tls()


def _needs_tls() -> KafkaUnusableError:
    return KafkaUnusableError(
        "This listener of Kafka's needs TLS.", "Set DWELL_KAFKA_TLS=true, or DWELL_KAFKA_CA_FILE."
    )


def _untrusted(error: ssl.SSLCertVerificationError, host: str) -> KafkaUnusableError:
    if error.verify_code in _X509_WRONG_NAME:
        return KafkaUnusableError(
            "Kafka's TLS certificate is for another host name.",
            f"It does not name {host}, so put a name that it has in DWELL_KAFKA.",
        )
    return KafkaUnusableError(
        f"Kafka's TLS certificate is not trusted ({error.verify_message}).",
        "Set DWELL_KAFKA_CA_FILE to the authority (CA) that signed it.",
    )
