"""Counting what becomes of beacons, for the status page and for Prometheus.

Counts wait in memory for a moment, so a crash can lose some. Beacons never wait for them.
"""

import asyncio
from collections import defaultdict
from datetime import UTC, datetime

from sqlalchemy import Engine

from ..store import database, tallies
from . import metrics, texts, urls
from .registry import Registry

FLUSH_SECONDS = 1.0

ACCEPTED, CRAWLER, PREVIEW, EXCLUDED = "accepted", "crawler", "preview", "excluded"
REFUSALS = {
    400: "malformed",
    403: "foreign",
    405: "malformed",
    413: "too_large",
    429: "rate_limited",
    503: "unavailable",
}


class Tally:
    def __init__(self, engine: Engine, registry: Registry) -> None:
        self._engine, self._registry = engine, registry
        self._counts: defaultdict[tuple[int, str], int] = defaultdict(int)
        self._reasons: dict[tuple[int, str], str | None] = {}

    def count(self, outcome: str, url: str | None, reason: str | None = None) -> None:
        """Against the site that has the URL, if any has. Only a refusal has a reason."""
        site = self._registry.sites.get(urls.host_or_none(url) or "") if url else None
        key = site.id if site else tallies.NO_SITE, outcome
        self._counts[key] += 1
        if outcome != ACCEPTED:  # which are counted a batch at a time
            (metrics.REFUSED if reason else metrics.DROPPED).labels(outcome).inc()
        if reason:
            self._reasons[key] = texts.tidy(reason.encode(errors="replace").decode(), texts.BYLINE)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(FLUSH_SECONDS)
            await self.flush()

    async def flush(self) -> None:
        counts, self._counts = self._counts, defaultdict(int)
        try:
            if counts:
                await asyncio.to_thread(self._save, counts)
        except database.FAILURES:
            for key, count in counts.items():
                self._counts[key] += count

    def _save(self, counts: dict[tuple[int, str], int]) -> None:
        now = datetime.now(UTC)
        when = {"hour": now.replace(minute=0, second=0, microsecond=0), "last_at": now}
        rows = [
            when
            | {"site_id": site, "outcome": outcome, "count": count}
            | {"last_reason": self._reasons.get((site, outcome))}
            for (site, outcome), count in counts.items()
        ]
        with self._engine.begin() as connection:
            tallies.add(connection, rows)
