"""Counting what becomes of beacons, for the status page and for Prometheus.

Counts wait in memory for a moment, so a crash can lose some. Beacons never wait for them.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Engine

from ..core import metrics, private, texts, urls
from ..core.fates import ACCEPTED, REFUSALS
from ..store.intake import tallies
from ..store.postgres import database
from ..store.tables import NO_SITE
from .beacons import RefusedError
from .registry import Registry

FLUSH_SECONDS = 1.0


class Outcome(NamedTuple):
    site_id: int
    name: str


class Tally:
    def __init__(self, engine: Engine, registry: Registry) -> None:
        self._engine, self._registry = engine, registry
        self._counts: defaultdict[Outcome, int] = defaultdict(int)
        self._reasons: dict[Outcome, str | None] = {}

    def outcome(self, name: str, url: str) -> Outcome:
        """An outcome to count for the site that has the URL, if any has."""
        site = self._registry.sites.get(urls.host_or_none(url) or "")
        return Outcome(site.id if site else NO_SITE, name)

    def count(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            self._counts[outcome] += 1
            if outcome.name != ACCEPTED:  # which are counted a batch at a time
                metrics.DROPPED.labels(outcome.name).inc()

    def refuse(self, page_urls: Iterable[str], refusal: RefusedError) -> None:
        said = private.without_addresses(str(refusal).encode(errors="replace").decode())
        reason = texts.tidy(said, texts.BYLINE)
        for url in page_urls:
            outcome = self.outcome(REFUSALS[refusal.status], url)
            self._counts[outcome] += 1
            self._reasons[outcome] = reason
            metrics.REFUSED.labels(outcome.name).inc()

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

    def _save(self, counts: dict[Outcome, int]) -> None:
        now = datetime.now(UTC)
        when = {"hour": now.replace(minute=0, second=0, microsecond=0), "last_at": now}
        rows = [
            when
            | {"site_id": outcome.site_id, "outcome": outcome.name, "count": count}
            | {"last_reason": self._reasons.get(outcome)}
            for outcome, count in counts.items()
        ]
        with self._engine.begin() as connection:
            tallies.add(connection, rows)
