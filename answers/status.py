"""What became of the last day's beacons."""

from dataclasses import dataclass
from datetime import timedelta

from ..core import fates
from ..core.periods import Period
from ..store.intake import set_aside, tallies
from ..store.tables import NO_SITE
from .contexts import Context
from .figures import Scope
from .stream import Stream


@dataclass
class Outcome:
    outcome: str
    meaning: str
    beacons: int
    last_at: str
    last_reason: str | None


@dataclass(kw_only=True)
class Status(Scope):
    accepted: int
    crawlers: int
    refused: int
    stream: Stream
    set_aside: int | None
    outcomes: list[Outcome]
    without_site: list[Outcome]


def of(context: Context, stream: Stream, *, every_site: bool) -> Status:
    """The last 24 hours. What belongs to no one site is shown only to those who see them all."""
    since = (context.now - timedelta(days=1)).replace(minute=0, second=0, microsecond=0)

    def outcomes(site_id: int) -> list[Outcome]:
        return [
            Outcome(name, fates.MEANINGS[name], int(beacons), context.time(last_at), last_reason)
            for name, beacons, last_at, last_reason in tallies.since(
                context.connection, site_id, since
            )
        ]

    of_site = outcomes(context.site.id)
    counts = {entry.outcome: entry.beacons for entry in of_site}
    return Status(
        **vars(context.scope(Period(since, context.now))),
        accepted=counts.get(fates.ACCEPTED, 0),
        crawlers=counts.get(fates.CRAWLER, 0),
        refused=sum(counts.get(name, 0) for name in set(fates.REFUSALS.values())),
        stream=stream,
        set_aside=set_aside.count(context.connection) if every_site else None,
        outcomes=of_site,
        without_site=outcomes(NO_SITE) if every_site else [],
    )
