"""Everything that dwell serves, as one ASGI application."""

import functools
from importlib import metadata

import prometheus_client
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.responses import JSONResponse, Response
from sqlalchemy import Engine
from starlette.types import Receive, Scope, Send

from ..collector import endpoint, snippet
from ..collector.broker import Broker
from ..training import serving
from . import access, errors, live, predictions, publishing, queries
from .answers import operations
from .dashboard import assets, pages, sessions

EVERYTHING = (
    queries.router,
    predictions.router,
    publishing.router,
    pages.router,
    sessions.router,
    assets.router,
)


class App:
    """The collector's routes, `/healthz` and `/metrics`, and whichever others it is given."""

    def __init__(
        self,
        engine: Engine,
        collector: endpoint.Collector,
        *routers: APIRouter,
        broker: Broker | None = None,
        public_url: str | None = None,
    ) -> None:
        self.collector = collector
        self.live = live.Feed(engine)
        # The interactive docs are off because they load scripts from a CDN.
        self._api = FastAPI(
            title="dwell", version=metadata.version("dwellctl"), docs_url=None, redoc_url=None
        )
        self._api.state.engine = engine
        self._api.state.live = self.live
        self._api.state.public_url = public_url
        self._api.state.stream = functools.partial(operations.stream, broker)
        self._api.state.predictions = serving.Service()
        self._api.add_route(snippet.PATH, snippet.Snippet().respond)
        self._api.get("/healthz")(_health)
        self._api.get("/metrics", dependencies=[Depends(access.require_every_site)])(_metrics)
        for router in routers:
            self._api.include_router(router)
        for kind in errors.EXPLAINED:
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
    status, reason, headers = errors.explain(error)
    return JSONResponse({"error": reason}, status, headers)
