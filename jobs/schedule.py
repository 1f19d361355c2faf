"""Queueing the jobs that are due, and seeing each through."""

import contextlib
import logging
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Engine, Row

from ..store import jobs
from ..store.postgres import database
from . import runner
from .attempts import CancelledError
from .children import Launcher
from .kinds import KINDS

CHECK_SECONDS = 2
# Before training is tried again where there was too little to learn from, or it was cancelled.
RETRY_TRAINING = timedelta(hours=1)
# Before any other job is tried again that did not get done.
RETRY_UPKEEP = timedelta(minutes=1)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    engine: Engine
    launcher: Launcher | None  # with none, its jobs wait for a trainer
    retrain_every: timedelta | None = None  # None trains nothing
    first_training_after: timedelta = timedelta(0)
    requests: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # by kind
    _stop: threading.Event = field(default_factory=threading.Event)

    @contextlib.contextmanager
    def running(self, kinds: Iterable[str] = KINDS) -> Iterator[None]:
        """Keep to it until the block ends. Models train in turn, and hold up nothing else."""
        training = [kind for kind in kinds if KINDS[kind].trains]
        lanes = [([kind], 0.0) for kind in kinds if kind not in training]
        if self.retrain_every:
            delay = min(self.first_training_after, self.retrain_every)
            lanes.append((training, delay.total_seconds()))
        threads = [threading.Thread(target=self._keep, args=lane, daemon=True) for lane in lanes]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stop.set()
            for thread in threads:
                thread.join(timeout=0.5)

    def due(self, connection: Connection, kind: str) -> list[int]:
        """The ids of the sites that need such a job, and have had none for long enough.

        The one that has waited longest comes first, or a full schedule would never reach it.
        """
        needing = KINDS[kind].needed_by(connection, self.retrain_every or timedelta(0))
        latest = jobs.latest(connection, kind) if needing else ()
        resting = {job.site_id for job in latest if not job.outcome or job.age < self._rest(job)}
        last_ids = {job.site_id: job.id for job in latest}
        return sorted(set(needing) - resting, key=lambda site_id: last_ids.get(site_id, 0))

    def _rest(self, job: Row) -> timedelta:
        status = job.outcome["status"]
        if not (KINDS[job.kind].trains and self.retrain_every):
            return timedelta(0) if status == "done" else RETRY_UPKEEP
        if status in ("unchanged", "cancelled"):
            return min(self.retrain_every, RETRY_TRAINING)
        return self.retrain_every

    def _keep(self, kinds: list[str], delay: float) -> None:
        failure = None
        while not self._stop.wait(delay):
            delay = CHECK_SECONDS
            try:
                for kind in kinds:
                    self._run_next(kind)
                failure = None
            except CancelledError:
                return
            except Exception as error:  # a server must outlive its background work
                if failure != (failure := database.reason(error)):
                    log.warning("Jobs cannot be scheduled: %s", failure)

    def _run_next(self, kind: str) -> None:
        with contextlib.ExitStack() as stack:
            with self.engine.begin() as connection:
                jobs.hold_schedule(connection)
                jobs.end_abandoned(connection)
                if not (due := self.due(connection, kind)):
                    return
                holder = stack.enter_context(self.engine.connect())
                request = self.requests.get(kind, {})
                job_id = jobs.add(connection, holder, kind, due[0], request, scheduled=True)
            job = runner.see_through(self.engine, job_id, lambda: self._work(job_id), self._go_on)
        if self.launcher and job.outcome["status"] != "done":
            runner.log_outcome(job, job.outcome)

    def _work(self, job_id: int) -> None:
        if self.launcher and (reason := self.launcher.run(job_id, self._stop)):
            with self.engine.begin() as connection:
                jobs.end(connection, job_id, {"status": "failed", "reason": reason})

    def _go_on(self, *_: object) -> None:
        if self._stop.is_set():
            raise CancelledError
