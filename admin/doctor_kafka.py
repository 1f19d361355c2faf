"""`dwellctl doctor`'s checks of Kafka."""

import contextlib
from collections.abc import Iterator
from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.errors import KafkaError

from ..collector import lag, records
from ..collector.broker import Broker
from ..store.errors import DwellError
from .doctor import Finding


def check(broker: Broker) -> Iterator[Finding]:
    try:
        with (
            broker.explained(),
            contextlib.closing(KafkaAdminClient(**broker.client_options())) as admin,
        ):
            exists = broker.topic in admin.list_topics()
            yield Finding("broker", "ok", f"{','.join(broker.servers)} answers.")
            if not exists:
                remedy = "dwellctl serve, collect or worker creates it."
                yield Finding("topic", "warning", f"{broker.topic} does not exist.", remedy)
                return
            (topic,) = admin.describe_topics([broker.topic])
            yield judge_topic(topic["partitions"], _settings(admin, broker.topic))
        behind = lag.measure(broker)
    except DwellError as error:
        found, _, remedy = str(error).rpartition(". ")
        yield Finding("broker", "failed", found + ".", remedy)
        return
    found = f"{behind.records:,} records are waiting, the oldest for {behind.seconds:,.0f} s."
    if behind.seconds > lag.STALLED_SECONDS:
        yield Finding("lag", "failed", found, "Start a worker, or another, with: dwellctl worker")
    else:
        yield Finding("lag", "ok", found)


def judge_topic(partitions: list[dict[str, Any]], settings: dict[str, str]) -> Finding:
    replicas = min(len(partition["replica_nodes"]) for partition in partitions)
    in_sync = min(len(partition["isr_nodes"]) for partition in partitions)
    needed = int(settings.get("min.insync.replicas", 1))
    layout = f"{len(partitions)} partitions, with {in_sync} of {replicas} replicas in sync."
    faults = {
        "Too few are in sync to take beacons. Bring the brokers back.": in_sync < needed,
        "dwell's records have no keys. Set cleanup.policy=delete.": "compact"
        in settings.get("cleanup.policy", ""),
        "Its records would be too large. Set max.message.bytes=1048588.": int(
            settings.get("max.message.bytes", 2**20)
        )
        < 2 * records.MAX_RECORD_BYTES,
    }
    risks = {
        "A replica that is behind could lead. Set unclean.leader.election.enable=false.": (
            settings.get("unclean.leader.election.enable") == "true"
        ),
        "If that one broker fails, beacons that no worker has read can be lost. "
        "Use 3 replicas and min.insync.replicas=2.": replicas < 2
        or (bool(settings) and needed < 2),
    }
    for remedy in filter(faults.get, faults):
        return Finding("topic", "failed", layout, remedy)
    for remedy in filter(risks.get, risks):
        return Finding("topic", "warning", layout, remedy)
    return Finding("topic", "ok", layout + ("" if settings else " Its settings could not be read."))


def _settings(admin: Any, topic: str) -> dict[str, str]:
    """Reading them takes a permission that dwell does not otherwise need."""
    with contextlib.suppress(KafkaError):
        described = admin.describe_configs(
            [ConfigResource(ConfigResourceType.TOPIC, topic)], config_filter="all"
        )
        return {name: entry["value"] or "" for name, entry in described["topic"][topic].items()}
    return {}
