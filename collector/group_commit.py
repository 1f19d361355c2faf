"""Requests wait a few milliseconds and share one durable write."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core import metrics
from ..core.records import Observation
from ..store.postgres import database

# A sink blocks until every observation is durable: committed to Postgres, or acknowledged by all
# in-sync replicas. If it raises, any part may have been stored. Storing one twice is harmless.
# Given none, it fails just as it would with some.
Sink = Callable[[Sequence[Observation]], None]

LINGER_SECONDS = 0.003
# So many go without lingering, and are written while the rest of a burst is read.
ENOUGH_TO_WRITE = 300
PATIENCE_SECONDS = 5.0
MAX_WAITING = 20_000
UNAVAILABLE = "Beacons cannot be stored just now."
_NEWS_SECONDS = 2
# After a failure that took so long, requests are refused at once until a probe gets through.
_SLOW_FAILURE_SECONDS = 1.0

log = logging.getLogger(__name__)

_SILENT = TimeoutError("The sink is not answering.")


class _Attempt(NamedTuple):
    problem: Exception | None
    seconds: float

    @property
    def failed_slowly(self) -> bool:
        return self.problem is not None and self.seconds > _SLOW_FAILURE_SECONDS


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
        self._problem: str | None = None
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
        """Why the sink fails, if it does: by the latest write, or else by an empty one."""
        if time.monotonic() > self._heard_at + _NEWS_SECONDS:
            await self.write([])
        return self._problem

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
        self._writing = asyncio.create_task(self._finish(group, self._submit(group.observations)))

    def _submit(self, observations: Sequence[Observation]) -> asyncio.Future[_Attempt]:
        return asyncio.wrap_future(self._thread.submit(self._attempt, observations))

    async def _finish(self, group: _Group, write: asyncio.Future[_Attempt]) -> None:
        await asyncio.wait([write], timeout=self._patience)
        attempt = write.result() if write.done() else _Attempt(_SILENT, math.inf)
        self._note(attempt)
        if group.observations:
            self._heard_at = time.monotonic()
        group.decide(durable=not attempt.problem)
        if attempt.failed_slowly:
            self._stalled = True
            self._take().decide(durable=False)
            # A thread cannot be cancelled, so the next attempt waits for this one.
            self._note(attempt := await write)
            while attempt.failed_slowly:
                self._note(attempt := await self._submit([]))
        self._stalled, self._writing = False, None
        self._start_soon()

    def _note(self, attempt: _Attempt) -> None:
        cause = getattr(attempt.problem, "cause", "")
        problem = attempt.problem and f"{UNAVAILABLE} {cause}".strip()
        if attempt.problem and problem != self._problem:
            log.warning("Beacons cannot be stored: %s", database.reason(attempt.problem))
        self._problem = problem

    def _take(self) -> _Group:
        group, self._filling = self._filling, _Group()
        return group

    def _attempt(self, observations: Sequence[Observation]) -> _Attempt:
        began = time.monotonic()
        try:
            with metrics.SINK_SECONDS.time():
                self._sink(observations)
        except Exception as error:
            return _Attempt(error, time.monotonic() - began)
        metrics.ACCEPTED.inc(len(observations))
        return _Attempt(None, time.monotonic() - began)
