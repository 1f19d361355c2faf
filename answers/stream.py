"""Whether acknowledged beacons are reaching Postgres."""

import contextlib
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from sqlalchemy import Engine

from ..core.formats import counted, span
from ..store.intake import stream_positions
from ..store.postgres import database
from ..stream.kafka.broker import Broker
from ..stream.kafka.kafka_errors import KafkaUnusableError

_CUT = (
    "Kafka's log was cut short or replaced in {}, as by a power cut. What came after is read as "
    "usual. Any records that no worker had read by then are lost."
)
_UNWATCHED = (
    "Workers have stored beacons from the Kafka topic {} this week. DWELL_KAFKA is not set here, "
    "so whatever waits there cannot be seen."
)


@dataclass
class Stream:
    """The state of the stream. `problems` says why acknowledged beacons are not stored."""

    through: str
    lag_records: int | None = None
    lag_seconds: float | None = None
    lost_records: int | None = None
    cuts: int | None = None
    expires_in_seconds: int | None = None
    stalled: bool = False
    error: str | None = None
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def of(broker: Broker | None, engine: Engine) -> Stream:
    if not broker:
        return Stream("postgres", 0, 0, 0, 0, notes=_unwatched_topic(engine))
    from ..stream.kafka import backlog  # kafka-python, which other answers do without

    try:
        behind = backlog.measure(broker, engine)
        kept = backlog.seconds_kept(broker) if behind.records else None
    except KafkaUnusableError as error:
        return Stream("kafka", error=error.cause, problems=[error.cause])
    left = None if kept is None else max(0, round(kept - behind.seconds))
    problems = []
    if behind.is_stalled or (kept and behind.seconds > kept / 2):
        problems.append(f"Acknowledged beacons have waited {span(behind.seconds)} to be stored.")
        if left is not None:
            problems.append(f"Kafka's retention may delete the oldest in {span(left)}.")
    stalled = bool(problems)
    if behind.lost_records:
        lost = counted(behind.lost_records, "record")
        problems.append(f"Retention or a cut deleted {lost} unread, so their beacons are lost.")
    return Stream(
        "kafka",
        lag_records=behind.records,
        lag_seconds=round(behind.seconds, 1),
        lost_records=behind.lost_records,
        cuts=behind.cuts,
        expires_in_seconds=left,
        stalled=stalled,
        problems=problems,
        notes=[_CUT.format(counted(behind.cuts, "partition"))] if behind.cuts else [],
    )


def _unwatched_topic(engine: Engine) -> list[str]:
    with contextlib.suppress(*database.UNAVAILABLE), engine.connect() as connection:
        if topic := stream_positions.topic_in_use(
            connection, datetime.now(UTC) - timedelta(weeks=1)
        ):
            return [_UNWATCHED.format(topic)]
    return []
