"""One attempt at a job: what its work is given, and how it reports back."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Engine, Row

from ..core.errors import DwellError
from ..core.progress import Progress
from ..core.sites import Site
from ..store import jobs
from ..store.publishers import sites
from ..training.hardware import Hardware

# It has a `status`, and a `reason` where the job did not do what was asked.
Outcome = dict[str, Any]

_RECORD_EVERY_SECONDS = 0.25


class CancelledError(DwellError):
    def __init__(self) -> None:
        super().__init__("It was stopped before it was done.")


@dataclass
class Attempt:
    engine: Engine
    job: Row
    hardware: Hardware
    _show: Progress
    _recorded: tuple[float, str] = (0, "")

    def site(self) -> Site:
        with self.engine.connect() as connection:
            return sites.get(connection, self.job.site_id)

    def progress(self, stage: str, done: int, total: int) -> None:
        """Tell whoever is waiting. Raises CancelledError if the work should stop."""
        self._show(stage, done, total)
        at, last_stage = self._recorded
        if stage != last_stage or time.monotonic() > at + _RECORD_EVERY_SECONDS:
            self._recorded = time.monotonic(), stage
            with self.engine.begin() as connection:
                if not jobs.record_progress(connection, self.job, [stage, done, total]):
                    raise CancelledError

    def finish(self, connection: Connection, outcome: Outcome) -> Outcome:
        """End the job in the transaction that stores its result, so a cancelled one stores none."""
        if not jobs.finish(connection, self.job, outcome):
            raise CancelledError
        return outcome
