"""A site's models, and the jobs that work for it."""

from dataclasses import dataclass
from typing import Any

from ..store import jobs
from ..store.models import Kind, Versions
from ..store.tables import NO_SITE
from .contexts import Context


@dataclass
class Job:
    job: int
    queued_at: str
    attempts: int
    stage: str | None
    done: int | None
    total: int | None
    kind: str


@dataclass
class EndedJob:
    """The last job of its kind, which failed, was cancelled or had too little to learn from."""

    job: int
    kind: str
    ended_at: str
    status: str
    reason: str


@dataclass
class Models:
    """A site's versions, each with its report, and its jobs. `models` are the dwell model's."""

    site: str
    models: list[dict[str, Any]]
    jobs: list[Job]
    forecasts: list[dict[str, Any]]
    mode_models: list[dict[str, Any]]
    ended_jobs: list[EndedJob]


def of(context: Context, *, every_site: bool) -> Models:
    """The mode model and other jobs for no one site are shown only to those who see them all."""
    shown = {context.site.id, NO_SITE} if every_site else {context.site.id}
    running = [
        Job(job.id, context.time(job.created_at), job.attempts, stage, done, total, job.kind)
        for job in jobs.unfinished(context.connection)
        if job.site_id in shown
        for stage, done, total in [job.progress or (None, None, None)]
    ]
    ended = [
        EndedJob(job.id, job.kind, context.time(job.ended_at), status, job.outcome["reason"])
        for job in jobs.latest(context.connection)
        if job.site_id in shown and job.outcome
        if (status := job.outcome["status"]) in ("failed", "cancelled", "unchanged")
    ]
    return Models(
        site=context.site.name,
        models=_versions(context, "dwell", context.site.id),
        jobs=running,
        forecasts=_versions(context, "forecast", context.site.id),
        mode_models=_versions(context, "modes", NO_SITE) if every_site else [],
        ended_jobs=ended,
    )


def _versions(context: Context, kind: Kind, site_id: int) -> list[dict[str, Any]]:
    return [
        {"version": row.version, "live": row.live, "kept": row.kept}
        | {"created_at": context.time(row.created_at), **row.report, "pinned": row.pinned}
        for row in Versions(context.connection, kind, site_id).listing()
    ]
