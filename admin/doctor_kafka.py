"""`dwellctl doctor`'s checks of Kafka."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Engine

from ..answers import stream
from ..core import formats, records
from ..stream.kafka import probe, topic_log
from ..stream.kafka.broker import Broker
from ..stream.kafka.kafka_errors import KafkaUnusableError, NoTopicError
from .doctor import Finding

# Longer than a dead worker's partitions take to find a new one, by default.
PROBE_SECONDS = 15
_DAY_MS = 86_400_000
_START_A_WORKER = "Start a worker, or another, with `dwellctl worker`, and see the workers' logs."


def check(broker: Broker, engine: Engine | None) -> Iterator[Finding]:
    """Check Kafka and the workers or, without a database, only Kafka's own side."""
    try:
        broker.reachable_options()
        yield Finding("broker", "ok", f"{','.join(broker.servers)} answers.")
        with broker.admin("Create") as admin:
            if not (topic := broker.describe_topic(admin)):
                admin.create_topics({broker.topic: {}}, validate_only=True)
                missing = NoTopicError(broker)
                yield Finding("topic", "warning", missing.cause, missing.remedy)
                return
        yield judge_topic(topic["partitions"], broker.topic_settings())
        with topic_log.opened(broker) as held:
            held.committed(0)  # which takes the permission on the group
        if engine:
            yield from _of_backlog(broker, engine)
            yield _of_probe(broker, engine)
    except KafkaUnusableError as error:
        yield Finding("broker", "failed", error.cause, error.remedy)


def _of_backlog(broker: Broker, engine: Engine) -> Iterator[Finding]:
    behind = stream.of(broker, engine)
    if behind.error:
        return  # the probe meets it too, and has the remedy
    waiting = formats.counted(behind.lag_records or 0, "record")
    found = f"{waiting} waiting, the oldest for {behind.lag_seconds:,.0f} s."
    if behind.problems:
        remedy = _START_A_WORKER if behind.stalled else "Raise the topic's retention or replicas."
        yield Finding("lag", "failed", " ".join([found, *behind.problems]), remedy)
    else:
        yield Finding("lag", "ok", found)
    if behind.cuts:
        remedy = "Use 3 replicas and min.insync.replicas=2, or flush.messages=1 on one broker."
        yield Finding("log", "warning", " ".join(behind.notes), remedy)


def _of_probe(broker: Broker, engine: Engine) -> Finding:
    if waiting := probe.through_kafka(broker, engine, PROBE_SECONDS):
        partitions = formats.counted(len(waiting), "partition")
        found = f"Kafka took it, but in {partitions} no worker stored it within {PROBE_SECONDS} s."
        return Finding("probe", "failed", found, _START_A_WORKER)
    return Finding("probe", "ok", "It went through every partition and a worker to Postgres.")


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
        "Records that wait through a day's outage would be deleted. Raise retention.ms.": (
            0 <= int(settings.get("retention.ms", -1)) < _DAY_MS
        ),
        "A backlog over retention.bytes would be deleted. Set retention.bytes=-1.": (
            int(settings.get("retention.bytes", -1)) >= 0
        ),
    }
    for remedy in filter(faults.get, faults):
        return Finding("topic", "failed", layout, remedy)
    if any(risks.values()):
        return Finding("topic", "warning", layout, " ".join(filter(risks.get, risks)))
    return Finding("topic", "ok", layout + ("" if settings else " Its settings could not be read."))
