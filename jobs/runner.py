"""Running training jobs: on a trainer that takes them from Postgres, or right here."""

import logging
import time
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Engine, Row

from ..core.errors import DwellError
from ..core.progress import Progress
from ..core.sites import Site
from ..store import jobs
from ..store.postgres import database
from ..store.publishers import sites
from ..training import snapshots, versions
from ..training.hardware import Hardware
from ..training.request import Request

MAX_ATTEMPTS = 3
_POLL_SECONDS = 0.25

Outcome = dict[str, Any]

log = logging.getLogger(__name__)


def retrain(
    engine: Engine, site: Site, request: Request, hardware: Hardware, progress: Progress
) -> Outcome:
    """Queue a job and see it through. It runs here whenever no trainer is up to take it."""
    with engine.begin() as connection:
        job_id = jobs.add(connection, site.id, asdict(request))
    try:
        while True:
            with engine.connect() as connection:
                job, handed_over = jobs.get(connection, job_id), jobs.trainers(connection)
            if job.outcome:
                break
            stage, done, total = job.progress or ("Waiting for its turn", 0, 0)
            progress(str(stage), int(done), int(total))
            if not handed_over:
                with jobs.session(engine, as_trainer=False) as session:
                    if _work_once(engine, session, hardware, progress, only=job_id):
                        continue
            time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        with engine.begin() as connection:
            jobs.record(
                connection, job_id, outcome={"status": "failed", "reason": "It was cancelled."}
            )
        raise
    if job.outcome["status"] == "failed":
        raise DwellError(job.outcome["reason"])
    return job.outcome | {"trainer": job.trainer}


def serve(engine: Engine, hardware: Hardware, every: timedelta | None) -> None:
    """Take jobs for ever, and queue one for each site every so often."""
    while True:
        try:
            with jobs.session(engine, as_trainer=True) as session:
                log.info("Taking jobs, on %s", hardware.describe())
                while True:
                    if every:
                        with session.begin():
                            jobs.add_where_due(session, every, asdict(Request()))
                    if outcome := _work_once(engine, session, hardware, lambda *_: None):
                        log.info("%s", summary(outcome))
                    else:
                        time.sleep(_POLL_SECONDS)
        except database.UNAVAILABLE as error:
            log.warning("Postgres is away: %s", database.reason(error))
            time.sleep(2)


def summary(outcome: Outcome) -> str:
    if "version" not in outcome:
        return outcome["reason"]
    verdict = "is live" if outcome["promoted"] else f"was kept but is not live: {outcome['reason']}"
    return f"Version {outcome['version']} of {outcome['site']}'s dwell model {verdict}."


def _work_once(
    engine: Engine,
    session: Connection,
    hardware: Hardware,
    progress: Progress,
    only: int | None = None,
) -> Outcome | None:
    with session.begin():
        job = jobs.claim(session, only)
        if job and only:
            # With no trainer up, nobody is left to take a killed run's job again.
            jobs.end_others(session, job, {"status": "failed", "reason": "Its trainer died."})
    if not job:
        return None
    try:
        outcome = _run(engine, session, job, hardware, _recording(session, job, progress))
    except database.UNAVAILABLE:
        raise  # the job stays open, and is taken again
    except Exception as error:
        if not isinstance(error, DwellError):
            log.exception("Job %s failed", job.id)
        unchanged = isinstance(error, snapshots.NothingToLearnError)
        outcome = {
            "status": "unchanged" if unchanged else "failed",
            "promoted": False,
            "reason": database.reason(error),
        }
    with session.begin():
        jobs.record(session, job.id, outcome=outcome)
    with session.begin():
        jobs.release(session, job)
    return outcome


def _run(
    engine: Engine, session: Connection, job: Row, hardware: Hardware, progress: Progress
) -> Outcome:
    if job.attempts > MAX_ATTEMPTS:
        raise DwellError(
            f"{MAX_ATTEMPTS} trainers died on this job. Look for a lack of memory in their logs."
        )
    with session.begin():
        site = next(site for site in sites.every(session) if site.id == job.site_id)
    request = Request(**job.request)
    progress("Reading views and articles", 0, 0)
    model = hardware.train(snapshots.take(engine, site, request), request, progress)
    # On the session that holds the site's lock, so a trainer that has lost it can store nothing.
    with session.begin():
        report = versions.admit(session, site, model)
        outcome = {"status": "promoted" if report["promoted"] else "rejected"} | report
        if not jobs.record(session, job.id, outcome=outcome):
            raise DwellError("It was cancelled.")
    return outcome


def _recording(session: Connection, job: Row, progress: Progress) -> Progress:
    """Progress that also goes to the job's row, for whoever is waiting."""
    recorded = (0.0, "")

    def report(stage: str, done: int, total: int) -> None:
        nonlocal recorded
        progress(stage, done, total)
        if stage != recorded[1] or time.monotonic() > recorded[0] + _POLL_SECONDS:
            recorded = time.monotonic(), stage
            with session.begin():
                if not jobs.record(session, job.id, progress=[stage, done, total]):
                    raise DwellError("It was cancelled.")

    return report
