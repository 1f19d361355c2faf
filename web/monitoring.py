"""`/healthz` and `/metrics`, which every role serves."""

import asyncio
import contextlib
import hashlib
from collections.abc import Awaitable, Callable, Mapping

import prometheus_client
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from ..collector import metrics
from ..store import database, dwell_models, mixtures, set_aside, sites
from . import access

# What is wrong with one part of this process, or None.
Check = Callable[[], Awaitable[str | None]]
Checks = Mapping[str, Check]

router = APIRouter()


@router.get("/healthz")
async def health(request: Request) -> Response:
    """200 while this process can store beacons and its worker is moving, and otherwise 503."""
    checks: Checks = request.app.state.checks
    found = await asyncio.gather(*(check() for check in checks.values()))
    problems = {name: problem for name, problem in zip(checks, found, strict=True) if problem}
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
    for gauge, name in (metrics.LAG_RECORDS, "lag_records"), (metrics.LAG_SECONDS, "lag_seconds"):
        gauge.set(float("nan") if stream["error"] else stream[name])
    with contextlib.suppress(*database.UNAVAILABLE), engine.connect() as connection:
        metrics.SET_ASIDE.set(set_aside.count(connection))
        metrics.MODE_MODEL.set(mixtures.live_version(connection) or 1)
        for site in sites.every(connection):
            metrics.DWELL_MODEL.labels(site.name).set(
                dwell_models.live_version(connection, site.id) or 0
            )
    return Response(
        prometheus_client.generate_latest(), media_type=prometheus_client.CONTENT_TYPE_LATEST
    )
