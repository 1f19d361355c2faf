"""Running jobs. Whoever queues one sees it through, and it ends if they go away.

A trainer runs those that train, whenever one is up. Any other is run by the process that wants it.
"""

import logging
import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import Engine, Row

from ..core.errors import DwellError, TooLittleDataError
from ..core.progress import Progress, silent
from ..store import jobs
from ..store.postgres import database
from ..store.tables import NO_SITE
from ..training import versions
from ..training.hardware import Hardware
from .attempts import Attempt, CancelledError, Outcome
from .kinds import KINDS

MAX_ATTEMPTS = 3
POLL_SECONDS = 0.25

log = logging.getLogger(__name__)


def run(
    engine: Engine,
    kind: str,
    site_id: int = NO_SITE,
    request: dict[str, Any] | None = None,
    progress: Progress = silent,
    hardware: Hardware | None = None,
) -> Outcome:
    """Queue a job for a command, and wait for its outcome. Raises the reason if it fails."""
    with engine.connect() as holder:
        with engine.begin() as connection:
            job_id = jobs.add(connection, holder, kind, site_id, request or {})

        def work_here() -> object:
            return work_once(engine, lambda job: job.id == job_id, hardware or Hardware(), progress)

        job = see_through(engine, job_id, work_here, progress)
    if job.outcome["status"] in ("failed", "cancelled"):
        raise DwellError(job.outcome["reason"])
    return job.outcome | ({"trainer": job.host} if KINDS[kind].trains else {})


def see_through(engine: Engine, job_id: int, work: Callable[[], object], progress: Progress) -> Row:
    """Wait until a job has ended, calling `work` whenever it is no trainer's to take."""
    try:
        while True:
            with engine.begin() as connection:
                jobs.end_abandoned(connection)
                job, has_trainer = jobs.get(connection, job_id), jobs.has_trainer(connection)
            if job.outcome:
                return job
            stage, done, total = job.progress or ("Waiting for its turn", 0, 0)
            progress(str(stage), int(done), int(total))
            if (has_trainer and KINDS[job.kind].trains) or not work():
                time.sleep(POLL_SECONDS)
    except (KeyboardInterrupt, CancelledError):
        with engine.begin() as connection:
            jobs.end(connection, job_id, _outcome_of(CancelledError()))
        raise


def serve(engine: Engine, hardware: Hardware) -> None:
    """Be a trainer, for ever."""
    while True:
        try:
            with engine.connect() as holder:
                jobs.announce_trainer(holder)
                log.info("Taking jobs, on %s", hardware.describe())
                while True:
                    if done := work_once(engine, lambda job: KINDS[job.kind].trains, hardware):
                        log_outcome(*done)
                    else:
                        time.sleep(POLL_SECONDS)
                    jobs.announce_trainer(holder)  # which fails if the connection was lost
        except database.UNAVAILABLE as error:
            log.warning("Postgres is away: %s", database.reason(error))
            time.sleep(2)


def work_once(
    engine: Engine, suits: Callable[[Row], bool], hardware: Hardware, progress: Progress = silent
) -> tuple[Row, Outcome] | None:
    """Run the oldest job that suits, if there is one, and return it with its outcome."""
    with engine.connect() as holder:
        with engine.begin() as connection:
            if not (job := jobs.claim(connection, holder, suits)):
                return None
        try:
            if job.attempts > MAX_ATTEMPTS:
                raise DwellError(
                    f"{MAX_ATTEMPTS} trainers died on this job. "
                    "Look for a lack of memory in their logs."
                )
            outcome = KINDS[job.kind].work(Attempt(engine, job, hardware, progress))
        except database.UNAVAILABLE:
            raise  # the job stays open, and is taken again if it is still wanted
        except Exception as error:
            if not isinstance(error, DwellError):
                log.exception("Job %s failed", job.id)
            outcome = _outcome_of(error)
        with engine.begin() as connection:
            jobs.finish(connection, job, outcome)
    return job, outcome


def summary(kind: str, outcome: Outcome) -> str:
    if "version" in outcome:
        return versions.verdict("dwell" if kind == "retrain" else kind, outcome)
    return outcome.get("reason") or f"The {kind} job is done."


def log_outcome(job: Row, outcome: Outcome) -> None:
    level = logging.WARNING if outcome["status"] == "failed" else logging.INFO
    said = summary(job.kind, outcome)
    log.log(level, "Job %s (%s), %s: %s", job.id, job.kind, outcome["status"], said)


def _outcome_of(error: Exception) -> Outcome:
    statuses = {TooLittleDataError: "unchanged", CancelledError: "cancelled"}
    status = statuses.get(type(error), "failed")
    kind = "" if isinstance(error, DwellError) else f"{type(error).__name__}: "
    return {"status": status, "promoted": False, "reason": kind + database.reason(error)}
