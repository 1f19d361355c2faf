"""Everything that dwell serves, as one ASGI application."""

from importlib import metadata

import prometheus_client
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from sqlalchemy import Engine
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from ..collector import endpoint, snippet
from ..store import database
from ..store.errors import DwellError, NotFoundError
from ..training import serving
from . import access, live, predictions, publishing, queries

API = (queries.router, predictions.router, publishing.router)


class App:
    """The collector's routes, `/healthz` and `/metrics`, and whichever others it is given."""

    def __init__(self, engine: Engine, collector: endpoint.Collector, *routers: APIRouter) -> None:
        self.collector = collector
        self.live = live.Feed(engine)
        # The interactive docs are off because they load scripts from a CDN.
        self._api = FastAPI(
            title="dwell", version=metadata.version("dwellctl"), docs_url=None, redoc_url=None
        )
        self._api.state.engine = engine
        self._api.state.live = self.live
        self._api.state.predictions = serving.Service()
        self._api.add_route(snippet.PATH, snippet.Snippet().respond)
        self._api.get("/healthz")(_health)
        self._api.get("/metrics", dependencies=[Depends(access.require_every_site)])(_metrics)
        for router in routers:
            self._api.include_router(router)
        for kind in DwellError, HTTPException, RequestValidationError, *database.UNAVAILABLE:
            self._api.add_exception_handler(kind, _explain)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Beacons go around the framework.
        handler = self.collector if scope["path"] == endpoint.PATH else self._api
        await handler(scope, receive, send)


async def _health() -> dict[str, str]:
    """Whether this process is answering. It says nothing of Kafka or Postgres."""
    return {"status": "ok"}


def _metrics() -> Response:
    """Prometheus metrics of this process."""
    return Response(
        prometheus_client.generate_latest(), media_type=prometheus_client.CONTENT_TYPE_LATEST
    )


async def _explain(_request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            status, reason, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():
            first = error.errors()[0]
            status, reason, headers = 400, f"{first['loc'][-1]}: {first['msg']}", None
        case DwellError():
            status = 404 if isinstance(error, NotFoundError) else 400
            reason, headers = str(error), None
        case _:
            status, reason, headers = 503, "The database cannot be reached.", {"retry-after": "5"}
    return JSONResponse({"error": reason}, status, headers)
