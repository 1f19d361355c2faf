"""Requests wait a few milliseconds and share one durable write."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from ..store import database
from . import metrics
from .records import Observation

# A sink blocks until every observation is durable: committed to Postgres, or acknowledged by all
# in-sync replicas. If it raises, any part may have been stored. Storing one twice is harmless.
# Given none, it still makes the round trip.
Sink = Callable[[Sequence[Observation]], None]

LINGER_SECONDS = 0.003
# So many go without lingering, and are written while the rest of a burst is read.
ENOUGH_TO_WRITE = 300
PATIENCE_SECONDS = 5.0
MAX_WAITING = 20_000
UNAVAILABLE = "Beacons cannot be stored just now."
_NEWS_SECONDS = 2

log = logging.getLogger(__name__)


@dataclass
class _Group:
    observations: list[Observation] = field(default_factory=list)
    waiters: list[asyncio.Future[bool]] = field(default_factory=list)

    def decide(self, *, durable: bool) -> None:
        for waiter in self.waiters:
            if not waiter.done():
                waiter.set_result(durable)


class GroupCommit:
    """One group is written while the next one fills."""

    def __init__(self, sink: Sink, patience: float = PATIENCE_SECONDS) -> None:
        self._sink = sink
        self._patience = patience
        self._thread = ThreadPoolExecutor(1, "sink")
        self._filling = _Group()
        self._lingering: asyncio.TimerHandle | None = None
        self._writing: asyncio.Task[None] | None = None
        self._stalled = False
        self._healthy = True
        self._heard_at = -math.inf

    def write(self, observations: Sequence[Observation]) -> asyncio.Future[bool]:
        """True once they are durable. False if the sink is down, slow or full."""
        durable = asyncio.get_running_loop().create_future()
        if self._stalled or len(self._filling.observations) >= MAX_WAITING:
            durable.set_result(False)
        else:
            self._filling.observations += observations
            self._filling.waiters.append(durable)
            self._start_soon()
        return durable

    async def problem(self) -> str | None:
        """By the latest write or, if there has been none of late, by an empty one."""
        if time.monotonic() > self._heard_at + _NEWS_SECONDS:
            await self.write([])
        return None if self._healthy else UNAVAILABLE

    def _start_soon(self) -> None:
        if self._writing:
            return
        if len(self._filling.observations) >= ENOUGH_TO_WRITE:
            self._start()
        elif self._filling.waiters and not self._lingering:
            self._lingering = asyncio.get_running_loop().call_later(LINGER_SECONDS, self._start)

    def _start(self) -> None:
        if self._lingering:
            self._lingering.cancel()
        group, self._lingering = self._take(), None
        write = asyncio.wrap_future(self._thread.submit(self._attempt, group.observations))
        self._writing = asyncio.create_task(self._finish(group, write))

    async def _finish(self, group: _Group, write: asyncio.Future[bool]) -> None:
        await asyncio.wait([write], timeout=self._patience)
        self._healthy, self._heard_at = write.done() and write.result(), time.monotonic()
        group.decide(durable=self._healthy)
        if not write.done():
            # A thread cannot be cancelled, so refuse everyone until it comes back.
            log.warning("The sink has not answered in %g s.", self._patience)
            self._stalled = True
            self._take().decide(durable=False)
            await write
        self._stalled, self._writing = False, None
        self._start_soon()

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
