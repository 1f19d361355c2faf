"""Requests wait a few milliseconds and share one durable write."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..store import database
from . import metrics
from .beacons import RefusedError
from .records import Observation

# A sink blocks until every observation is durable: committed to Postgres, or acknowledged by all
# in-sync replicas. If it raises, any part may have been stored. Storing one twice is harmless.
# Given none, it still makes the round trip.
Sink = Callable[[Sequence[Observation]], None]

LINGER_SECONDS = 0.003
PATIENCE_SECONDS = 5.0
MAX_WAITING = 20_000
_NEWS_SECONDS = 2
_UNAVAILABLE = "Beacons cannot be stored just now."

log = logging.getLogger(__name__)


class _Group:
    def __init__(self) -> None:
        self.observations: list[Observation] = []
        self.decided = asyncio.Event()
        self.durable = False


class GroupCommit:
    def __init__(self, sink: Sink, patience: float = PATIENCE_SECONDS) -> None:
        self._sink = sink
        self._patience = patience
        self._filling = _Group()
        self._wanted = asyncio.Event()
        self._stalled = False
        self._healthy = True
        self._heard_at = -math.inf

    async def write(self, observations: Sequence[Observation]) -> None:
        """Return once they are durable. Raises a 503 if the sink is down, slow or full."""
        group = self._filling
        if not self._stalled and len(group.observations) < MAX_WAITING:
            group.observations += observations
            self._wanted.set()
            await group.decided.wait()
        if not group.durable:
            raise RefusedError(503, _UNAVAILABLE, retry_after=5)

    async def problem(self) -> str | None:
        """By the latest write or, if there has been none of late, by an empty one."""
        if time.monotonic() > self._heard_at + _NEWS_SECONDS:
            with contextlib.suppress(RefusedError):
                await self.write([])
        return None if self._healthy else _UNAVAILABLE

    async def run(self) -> None:
        with ThreadPoolExecutor(1, "sink") as thread:
            while True:
                await self._wanted.wait()
                await asyncio.sleep(LINGER_SECONDS)
                self._wanted.clear()
                await self._commit(self._take(), thread)

    async def _commit(self, group: _Group, thread: ThreadPoolExecutor) -> None:
        write = asyncio.wrap_future(thread.submit(self._attempt, group.observations))
        await asyncio.wait([write], timeout=self._patience)
        group.durable = write.done() and write.result()
        self._healthy, self._heard_at = group.durable, time.monotonic()
        group.decided.set()
        if not write.done():
            # A thread cannot be cancelled, so refuse everyone until it comes back.
            log.warning("The sink has not answered in %g s.", self._patience)
            self._stalled = True
            self._wanted.clear()
            self._take().decided.set()
            await write
            self._stalled = False

    def _take(self) -> _Group:
        group, self._filling = self._filling, _Group()
        return group

    def _attempt(self, observations: Sequence[Observation]) -> bool:
        try:
            with metrics.SINK_SECONDS.time():
                self._sink(observations)
        except Exception as error:
            if self._healthy:
                log.warning("Beacons cannot be stored: %s", database.reason(error))
            return False
        metrics.ACCEPTED.inc(len(observations))
        return True
