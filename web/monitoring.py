"""`/healthz`, `/readyz` and `/metrics`, which every role serves."""

import asyncio
import contextlib
import hashlib
import logging
from collections.abc import Awaitable, Callable, Mapping

import anyio.from_thread
import prometheus_client
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from ..answers.stream import Stream
from ..core import metrics
from ..store.intake import set_aside
from ..store.models import Versions
from ..store.postgres import database
from ..store.publishers import sites
from . import access

# What is wrong with one part of this process, or None.
Check = Callable[[], Awaitable[str | None]]
Checks = Mapping[str, Check]

WATCH_SECONDS = 5
_STREAM_GAUGES = {
    "lag_records": metrics.LAG_RECORDS,
    "lag_seconds": metrics.LAG_SECONDS,
    "expires_in_seconds": metrics.EXPIRES_IN,
    "lost_records": metrics.LOST_RECORDS,
    "cuts": metrics.LOG_CUTS,
}

log = logging.getLogger(__name__)
router = APIRouter()


class StreamWatch:
    """Anyone may ask for /healthz, so Kafka is asked on a schedule and not for each request."""

    def __init__(self, measure: Callable[[], Stream]) -> None:
        self._measure = measure
        self._problem: str | None = None

    async def run(self) -> None:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            try:
                stream = await asyncio.to_thread(self._measure)
            except Exception as error:  # a collector must outlive its own check
                log.warning("The stream cannot be checked: %s", database.reason(error))
                self._problem = "The stream cannot be checked."
            else:
                failing = stream.error or stream.stalled
                self._problem = " ".join(stream.problems) if failing else None

    async def problem(self) -> str | None:
        return self._problem


@router.get("/healthz")
async def health(request: Request) -> Response:
    """200 while beacons are both taken and stored, and otherwise 503 with the reason."""
    return _verdict(await _problems(request.app.state.checks))


@router.get("/readyz")
async def readiness(request: Request) -> Response:
    """For a load balancer: 200 while this process can take beacons, even if workers are behind."""
    checks: Checks = request.app.state.checks
    return _verdict(await _problems({name: checks[name] for name in checks if name == "sink"}))


async def _problems(checks: Checks) -> dict[str, str]:
    found = await asyncio.gather(*(check() for check in checks.values()))
    return {name: problem for name, problem in zip(checks, found, strict=True) if problem}


def _verdict(problems: dict[str, str]) -> Response:
    status = {"status": "failing" if problems else "ok"}
    return JSONResponse(status | problems, 503 if problems else 200, {"cache-control": "no-store"})


def _scraper(request: Request, engine: access.Database, bearer: access.Bearer) -> None:
    """Metrics matter most when Postgres is away, so a token that last worked then still does."""
    digest = hashlib.sha256(bearer.credentials.encode()).digest() if bearer else None
    known = digest in request.app.state.scrapers
    try:
        access.require_every_site(access.grant_of(request, engine, bearer))
    except database.UNAVAILABLE:
        if not known:
            raise
    except HTTPException:
        request.app.state.scrapers.discard(digest)
        raise
    if digest:
        request.app.state.scrapers.add(digest)


@router.get("/metrics", dependencies=[Depends(_scraper)])
def prometheus(request: Request, engine: access.Database) -> Response:
    """This process's counters, with the installation's lag and model versions."""
    stream = request.app.state.stream()
    for name, gauge in _STREAM_GAUGES.items():
        gauge.set(float("nan") if (value := getattr(stream, name)) is None else value)
    problems = anyio.from_thread.run(_problems, request.app.state.checks)
    metrics.HEALTHY.set(not (problems or stream.problems))
    with contextlib.suppress(*database.UNAVAILABLE), engine.connect() as connection:
        metrics.SET_ASIDE.set(set_aside.count(connection))
        metrics.MODE_MODEL.set(Versions(connection, "modes").live_version() or 1)
        for site in sites.every(connection):
            metrics.DWELL_MODEL.labels(site.name).set(
                Versions(connection, "dwell", site.id).live_version() or 0
            )
    return Response(
        prometheus_client.generate_latest(), media_type=prometheus_client.CONTENT_TYPE_LATEST
    )
