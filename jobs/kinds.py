"""Every kind of job: what it does, and when it is due. To add one, declare it in KINDS.

Work imports what it needs when it runs, so that a server that only schedules it stays small.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from ..store import jobs, models
from ..store.corrections import leftovers, removed_sites, retirements
from ..store.publishers import feeds, fetches, sites
from ..store.tables import NO_SITE
from ..store.totals import recounts
from .attempts import Attempt, Outcome

_FETCH_SECONDS = 60


@dataclass(frozen=True)
class Kind:
    work: Callable[[Attempt], Outcome]
    # The ids of the sites that need it, given how old a model may be.
    needed_by: Callable[[Connection, timedelta], Sequence[int]] = lambda *_: ()
    # Whether it makes a model, and so is a trainer's to run when one is up.
    trains: bool = False


def _retrain(attempt: Attempt) -> Outcome:
    from ..training import dwell_models, snapshots
    from ..training.request import Request

    site, request = attempt.site(), Request(**attempt.job.request)
    attempt.progress("Reading views and articles", 0, 0)
    snapshot = snapshots.take(attempt.engine, site, request)
    model = attempt.hardware.train(snapshot, request, attempt.progress)
    with attempt.engine.begin() as connection:
        outcome = dwell_models.admit(connection, site, model, scheduled=attempt.job.scheduled)
        return attempt.finish(connection, outcome)


def _fit_forecast(attempt: Attempt) -> Outcome:
    from ..training import forecasts, versions

    site = attempt.site()
    fitted = forecasts.fit(attempt.engine, site, attempt.progress, **attempt.job.request)
    with attempt.engine.begin() as connection:
        stored = models.Versions(connection, "forecast", site.id)
        outcome = versions.admit(stored, *fitted, scheduled=attempt.job.scheduled)
        return attempt.finish(connection, outcome)


def _needing_forecast(connection: Connection, age: timedelta) -> list[int]:
    """A fit reads the site's days, so it waits for a change of zone to end."""
    changing = sites.changing_zone(connection, timedelta(0))
    return [
        site
        for site in models.sites_to_refresh(connection, "forecast", age)
        if site not in changing
    ]


def _fit_modes(attempt: Attempt) -> Outcome:
    from ..training import mode_fits

    request = mode_fits.Request(**attempt.job.request)
    return {"status": "done", "report": mode_fits.fit(attempt.engine, request, attempt.progress)}


def _rescore(attempt: Attempt) -> Outcome:
    from ..stream import rescoring

    total, done = rescoring.remaining(attempt.engine), 0
    for count in rescoring.rescore(attempt.engine):
        attempt.progress("Re-scoring", done := done + count, total)
    return {"status": "done", "views": done}


def _rescoring_was_cut_short(connection: Connection, _: timedelta) -> list[int]:
    last = jobs.latest(connection, "rescore")
    return [job.site_id for job in last if job.outcome and job.outcome["status"] != "done"]


def _recount(attempt: Attempt) -> Outcome:
    mended = 0
    for days, wrong in enumerate(recounts.mend(attempt.engine, attempt.job.site_id), 1):
        attempt.progress("Recounting days", days, 0)
        mended += wrong
    return {"status": "done", "mended": mended}


def _fetch(attempt: Attempt) -> Outcome:
    from . import fetcher

    attempt.progress("Fetching article text", 0, 0)
    asyncio.run(fetcher.catch_up(attempt.engine, _FETCH_SECONDS))
    return {"status": "done"}


def _follow_feeds(attempt: Attempt) -> Outcome:
    from . import feed_reader

    attempt.progress("Reading feeds", 0, 0)
    feed_reader.catch_up(attempt.engine)
    return {"status": "done"}


def _finish_corrections(attempt: Attempt) -> Outcome:
    with attempt.engine.connect() as connection:
        waiting = retirements.sites_waiting(connection, timedelta(0))
    for site_id in waiting:
        retirements.finish(attempt.engine, site_id, progress=attempt.progress)
        leftovers.sweep(attempt.engine, site_id)
    removed_sites.finish(attempt.engine)
    return {"status": "done"}


def _correction_was_cut_short(connection: Connection, _: timedelta) -> list[int]:
    # Its command may still be at it, which does no harm.
    waiting = retirements.sites_waiting(connection, timedelta(minutes=1))
    return [NO_SITE] * bool(waiting or removed_sites.waiting(connection))


KINDS = {
    "forecast": Kind(_fit_forecast, _needing_forecast, trains=True),
    "retrain": Kind(
        _retrain,
        lambda connection, age: models.sites_to_refresh(connection, "dwell", age),
        trains=True,
    ),
    "modes": Kind(_fit_modes, trains=True),
    "rescore": Kind(_rescore, _rescoring_was_cut_short),
    # The command that changes a zone has a minute in which to queue the recount itself.
    "recount": Kind(
        _recount, lambda connection, _: sites.changing_zone(connection, timedelta(minutes=1))
    ),
    "fetch": Kind(_fetch, lambda connection, _: [NO_SITE] * fetches.any_due(connection)),
    "feeds": Kind(_follow_feeds, lambda connection, _: [NO_SITE] * bool(feeds.due(connection))),
    "correct": Kind(_finish_corrections, _correction_was_cut_short),
}
