"""For whoever runs dwell: what became of beacons, and how the models are doing."""

from datetime import timedelta

from ...collector import lag, tally
from ...collector.broker import Broker
from ...store import jobs, set_aside, tallies
from ...store.errors import DwellError
from ...store.selections import Period
from ...training import versions
from .asking import Answer, Asking

MEANINGS = {
    "accepted": "Accepted",
    "crawler": "Dropped: sent by a crawler",
    "preview": "Dropped: a CMS preview",
    "excluded": "Dropped: a path that the site excludes",
    "malformed": "Refused: not a valid beacon",
    "foreign": "Refused: not from a registered site",
    "too_large": "Refused: over the limit on size",
    "rate_limited": "Refused: too many from one address",
    "unavailable": "Refused: Kafka or Postgres was away",
}


def status(ask: Asking, stream: Answer, *, every_site: bool) -> Answer:
    """The last 24 hours. What belongs to no one site is shown only to those who see them all."""
    since = (ask.now - timedelta(days=1)).replace(minute=0, second=0, microsecond=0)

    def outcomes(site_id: int) -> list[Answer]:
        return [
            {
                "outcome": row.outcome,
                "meaning": MEANINGS[row.outcome],
                "beacons": int(row.beacons),
                "last_at": ask.local(row.last_at),
                "last_reason": row.last_reason,
            }
            for row in tallies.since(ask.connection, site_id, since)
        ]

    own = outcomes(ask.site.id)
    counts = {entry["outcome"]: entry["beacons"] for entry in own}
    return ask.scope(Period(since, ask.now)) | {
        "accepted": counts.get(tally.ACCEPTED, 0),
        "crawlers": counts.get(tally.CRAWLER, 0),
        "refused": sum(counts.get(name, 0) for name in set(tally.REFUSALS.values())),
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


def stream(broker: Broker | None) -> Answer:
    answer = {"through": "kafka" if broker else "postgres", "error": None}
    try:
        records, seconds = lag.measure(broker) if broker else (0, 0)
    except DwellError:
        # Its message names the brokers, which are not every reader's business.
        return answer | {
            "lag_records": None,
            "lag_seconds": None,
            "error": "Kafka is not answering.",
        }
    return answer | {"lag_records": records, "lag_seconds": round(seconds, 1)}
