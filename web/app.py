"""Everything that dwell serves, as one ASGI application."""

import functools
from collections.abc import Awaitable
from importlib import metadata

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import JSONResponse, Response
from sqlalchemy import Engine
from starlette.types import Receive, Scope, Send

from ..answers import operations
from ..collector import endpoint, snippet
from ..stream.kafka.broker import Broker
from ..training import forecaster, serving
from . import drafts, errors, live, monitoring, predictions, publishing, queries
from .dashboard import assets, pages, sessions

EVERYTHING = (
    queries.router,
    predictions.router,
    drafts.router,
    publishing.router,
    pages.router,
    sessions.router,
    assets.router,
)


class App:
    """`/healthz`, `/metrics`, the collector's routes if it has one, and the others it is given."""

    def __init__(
        self,
        engine: Engine,
        collector: endpoint.Collector | None,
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
        self._api.state.stream = functools.partial(operations.stream, broker, engine)
        self._api.state.predictions = serving.Service()
        self._api.state.forecasts = self.forecasts = forecaster.Service(self._api.state.predictions)
        self._api.state.scrapers = set()
        self.checks: dict[str, monitoring.Check] = {}
        self._api.state.checks = self.checks
        if collector:
            self.checks["sink"] = collector.commits.problem
            self._api.add_route(snippet.PATH, snippet.Snippet().respond)
        self.stream_watch = monitoring.StreamWatch(self._api.state.stream)
        if collector and broker:
            self.checks["stream"] = self.stream_watch.problem
        for router in monitoring.router, *routers:
            self._api.include_router(router)
        for kind in errors.EXPLAINED:
            self._api.add_exception_handler(kind, _explain)

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        # Beacons go around the framework.
        handler = (scope["path"] == endpoint.PATH and self.collector) or self._api
        return handler(scope, receive, send)


async def _explain(_request: Request, error: Exception) -> Response:
    status, reason, headers = errors.explain(error)
    return JSONResponse({"error": reason}, status, headers)
