"""The DWELL_* environment variables."""

import os
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from ..core import periods
from ..core.errors import DwellError

if TYPE_CHECKING:
    from ssl import SSLContext

    from ..collector.proxies import Proxies
    from ..stream.kafka.broker import Broker

_SASL_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")


def home() -> Path:
    given = _get("HOME")
    return Path(given).expanduser() if given else platformdirs.user_data_path("dwell")


def database_url() -> str | None:
    return _get("DATABASE_URL")


def printed_url() -> str:
    """For tags and links, where no server is at hand to ask."""
    return public_url() or "http://127.0.0.1:8000"


def public_url() -> str | None:
    url = _get("PUBLIC_URL")
    return url and url.rstrip("/")


def json_logs() -> bool:
    wanted = (_get("LOG_FORMAT") or "text").lower()
    if wanted not in ("text", "json"):
        raise DwellError("DWELL_LOG_FORMAT must be text or json.")
    return wanted == "json"


def retrain_every() -> timedelta | None:
    """How often `serve` trains each site's models. None is never."""
    given = (_get("RETRAIN_EVERY") or "1d").lower()
    span = periods.span(given)
    if not span and given != "off":
        raise DwellError(f"DWELL_RETRAIN_EVERY is {given!r}. Give a span such as 6h or 1d, or off.")
    return span


def proxies() -> "Proxies":
    from ..collector.proxies import LOOPBACK, Proxies

    return Proxies(_list("TRUSTED_PROXIES") or LOOPBACK)


def broker() -> "Broker | None":
    from ..stream.kafka.broker import Broker

    servers = _list("KAFKA")
    if not servers:
        return None
    if not all(server.rpartition(":")[2].isdigit() and "/" not in server for server in servers):
        raise DwellError("DWELL_KAFKA is not a list of brokers. Give host:port,host:port")
    mechanism = (_get("KAFKA_SASL_MECHANISM") or "PLAIN").upper()
    if mechanism not in _SASL_MECHANISMS:
        raise DwellError(
            f"DWELL_KAFKA_SASL_MECHANISM must be one of {', '.join(_SASL_MECHANISMS)}."
        )
    username, password = _get("KAFKA_USERNAME"), os.environ.get("DWELL_KAFKA_PASSWORD")
    if bool(username) != bool(password):
        raise DwellError("Set both DWELL_KAFKA_USERNAME and DWELL_KAFKA_PASSWORD, or neither.")
    version = _get("KAFKA_API_VERSION")
    if version and not version.replace(".", "").isdigit():
        raise DwellError("DWELL_KAFKA_API_VERSION is not a version. Give one such as 3.8")
    session = _get("KAFKA_SESSION_SECONDS") or str(Broker.session_seconds)
    if not (session.isdecimal() and 3 <= int(session) <= 60):
        raise DwellError("DWELL_KAFKA_SESSION_SECONDS must be a whole number from 3 to 60.")
    return Broker(
        servers=tuple(servers),
        topic=_get("KAFKA_TOPIC") or Broker.topic,
        tls=_kafka_tls(),
        sasl_mechanism=mechanism,
        username=username,
        password=password,
        session_seconds=int(session),
        api_version=tuple(map(int, version.split("."))) if version else None,
    )


def _kafka_tls() -> "SSLContext | None":
    import ssl

    wanted = (_get("KAFKA_TLS") or "").lower()
    if wanted not in ("", "true", "1", "false", "0"):
        raise DwellError("DWELL_KAFKA_TLS must be true or false.")
    authority, certificate = _get("KAFKA_CA_FILE"), _get("KAFKA_CERT_FILE")
    if not (wanted in ("true", "1") or authority or certificate):
        return None
    try:
        context = ssl.create_default_context(cafile=authority)
        if certificate:
            context.load_cert_chain(certificate, _get("KAFKA_KEY_FILE"), _refuse_encrypted_key)
    except OSError as error:
        raise DwellError(
            f"Kafka's certificates cannot be loaded ({error}). "
            "Check DWELL_KAFKA_CA_FILE, DWELL_KAFKA_CERT_FILE and DWELL_KAFKA_KEY_FILE."
        ) from error
    return context


def _refuse_encrypted_key() -> str:
    raise DwellError("DWELL_KAFKA_KEY_FILE is encrypted. Decrypt it with: openssl pkey -in FILE")


def _get(name: str) -> str | None:
    return os.environ.get(f"DWELL_{name}", "").strip() or None


def _list(name: str) -> list[str]:
    return (_get(name) or "").replace(",", " ").split()
