"""For whoever runs dwell: what became of beacons, and how the models are doing."""

import contextlib
from datetime import UTC, datetime, timedelta

from sqlalchemy import Engine

from ..core import fates
from ..core.formats import counted, span
from ..core.periods import Period
from ..store import jobs
from ..store.intake import set_aside, stream_positions, tallies
from ..store.postgres import database
from ..stream.kafka.broker import Broker
from ..stream.kafka.kafka_errors import KafkaUnusableError
from ..training import versions
from .asking import Answer, Asking

_CUT = (
    "Kafka's log was cut short or replaced in {}, as by a power cut. What came after is read as "
    "usual. Any records that no worker had read by then are lost."
)
_UNWATCHED = (
    "Workers have stored beacons from the Kafka topic {} this week. DWELL_KAFKA is not set here, "
    "so whatever waits there cannot be seen."
)


def status(ask: Asking, stream: Answer, *, every_site: bool) -> Answer:
    """The last 24 hours. What belongs to no one site is shown only to those who see them all."""
    since = (ask.now - timedelta(days=1)).replace(minute=0, second=0, microsecond=0)

    def outcomes(site_id: int) -> list[Answer]:
        return [
            {
                "outcome": row.outcome,
                "meaning": fates.MEANINGS[row.outcome],
                "beacons": int(row.beacons),
                "last_at": ask.local(row.last_at),
                "last_reason": row.last_reason,
            }
            for row in tallies.since(ask.connection, site_id, since)
        ]

    own = outcomes(ask.site.id)
    counts = {entry["outcome"]: entry["beacons"] for entry in own}
    return ask.scope(Period(since, ask.now)) | {
        "accepted": counts.get(fates.ACCEPTED, 0),
        "crawlers": counts.get(fates.CRAWLER, 0),
        "refused": sum(counts.get(name, 0) for name in set(fates.REFUSALS.values())),
        "stream": stream,
        "set_aside": set_aside.count(ask.connection) if every_site else None,
        "outcomes": own,
        "without_site": outcomes(tallies.NO_SITE) if every_site else [],
    }


def models(ask: Asking) -> Answer:
    running = [job for job in jobs.unfinished(ask.connection) if job.site_id == ask.site.id]
    return {
        "site": ask.site.name,
        "models": versions.listing(ask.connection, ask.site),
        "jobs": [
            {"job": job.id, "queued_at": ask.local(job.created_at), "attempts": job.attempts}
            | dict(zip(("stage", "done", "total"), job.progress or [None] * 3, strict=True))
            for job in running
        ],
    }


def stream(broker: Broker | None, engine: Engine) -> Answer:
    """`problems` says why acknowledged beacons are not stored, and `notes` what else to know."""
    answer = {"through": "kafka" if broker else "postgres", "error": None, "problems": []}
    figures = {"lag_records": 0, "lag_seconds": 0, "lost_records": 0, "cuts": 0}
    answer |= {"stalled": False, "expires_in_seconds": None, "notes": []}
    if not broker:
        return answer | figures | {"notes": _unwatched_topic(engine)}
    from ..stream.kafka import backlog  # kafka-python, which other answers do without

    try:
        behind = backlog.measure(broker, engine)
        kept = backlog.seconds_kept(broker) if behind.records else None
    except KafkaUnusableError as error:
        return answer | dict.fromkeys(figures) | {"error": error.cause, "problems": [error.cause]}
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
    return answer | {
        "lag_records": behind.records,
        "lag_seconds": round(behind.seconds, 1),
        "lost_records": behind.lost_records,
        "cuts": behind.cuts,
        "expires_in_seconds": left,
        "stalled": stalled,
        "problems": problems,
        "notes": [_CUT.format(counted(behind.cuts, "partition"))] if behind.cuts else [],
    }


def _unwatched_topic(engine: Engine) -> list[str]:
    with contextlib.suppress(*database.UNAVAILABLE), engine.connect() as connection:
        if topic := stream_positions.topic_in_use(
            connection, datetime.now(UTC) - timedelta(weeks=1)
        ):
            return [_UNWATCHED.format(topic)]
    return []
