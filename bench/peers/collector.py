"""A FastAPI collector, which answers once Kafka has the beacon."""

import gc
import time
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal
from uuid import UUID
from zoneinfo import ZoneInfo

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from pydantic import BaseModel, Field, ValidationError

from dwell.collector import clients
from dwell.core import sources, urls
from dwell.core.sites import Site
from dwell.store.traffic import readers

from ..traffic import HOST

Measure = Annotated[float, Field(ge=0, le=10_000_000)]
_SITE = Site(1, HOST, ZoneInfo("UTC"), frozenset([HOST]))
_hash_reader = readers.hasher(b"key")


class Beacon(BaseModel):
    v: Literal[1]
    view: UUID
    seq: int
    url: str
    elapsed: Measure
    dwell: Measure
    visible: bool
    engaged: Measure | None = None
    depth: Measure | None = None
    top: Measure | None = None
    viewport: Measure | None = None
    length: Measure | None = None
    gated: bool = False
    canonical: str | None = None
    referrer: str | None = None
    title: str | None = None
    author: str | None = None
    section: str | None = None
    reader: str | None = None
    traits: dict[str, str] | None = None


def serve(port: int, produce: Callable[[dict[str, Any]], Awaitable[Any]]) -> None:
    app = FastAPI()

    # The body is read by hand, since browsers send beacons as text/plain.
    @app.post("/v1/beacon", status_code=204)
    async def collect(request: Request) -> Response:
        try:
            beacon = Beacon.model_validate_json(await request.body())
        except ValidationError as error:
            raise HTTPException(400, str(error)) from None
        link, now = urls.parse(beacon.url), time.time()
        if link.host != HOST:
            raise HTTPException(403)
        device = clients.classify(request.headers.get("user-agent", "").encode())
        if device != clients.CRAWLER:
            row = beacon.model_dump(exclude={"v", "view", "elapsed", "canonical"})
            row["source"], row["referrer"] = sources.trace(link, beacon.referrer, _SITE)
            row["url"] = urls.article_on(_SITE, beacon.canonical) or link.article
            row["reader"] = beacon.reader and _hash_reader(beacon.reader)
            row |= {"id": str(beacon.view), "device": device}
            await produce(row | {"started_at": now - beacon.elapsed, "seen_at": now})
        return Response(status_code=204)

    gc.freeze()
    gc.set_threshold(20_000)
    print(f"Listening on http://127.0.0.1:{port}", flush=True)
    settings = {"access_log": False, "proxy_headers": False, "server_header": False}
    uvicorn.run(app, port=port, loop="uvloop", http="httptools", backlog=4096, **settings)
