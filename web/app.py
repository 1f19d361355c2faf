"""Everything that dwell serves, as one ASGI application."""

import asyncio
import functools
import logging
from collections.abc import Awaitable
from importlib import metadata

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import JSONResponse, Response
from sqlalchemy import Engine
from starlette.types import Receive, Scope, Send

from ..answers import contexts, forecasts, stream
from ..collector import endpoint, snippet
from ..core.sites import Site
from ..store.models import Versions
from ..store.postgres import database
from ..store.publishers import sites
from ..stream.kafka.broker import Broker
from ..training import serving
from . import errors, live, monitoring, predictions, publishing, queries
from .dashboard import assets, pages, sessions

EVERYTHING = (
    queries.router,
    predictions.router,
    publishing.router,
    pages.router,
    sessions.router,
    assets.router,
)
_CHECK_MODELS_SECONDS = 5

log = logging.getLogger(__name__)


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
        self.collector, self._engine = collector, engine
        self.live = live.Feed(engine)
        # The interactive docs are off because they load scripts from a CDN.
        self._api = FastAPI(
            title="dwell", version=metadata.version("dwellctl"), docs_url=None, redoc_url=None
        )
        self._api.state.engine = engine
        self._api.state.live = self.live
        self._api.state.public_url = public_url
        self._api.state.stream = functools.partial(stream.of, broker, engine)
        self._api.state.models = self.models = serving.LiveModels()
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

    async def keep_models_loaded(self) -> None:
        """Load models as they appear, until cancelled, so that no writer of a draft waits."""
        loaded: dict[Site, object] = {}
        while True:
            try:
                await asyncio.to_thread(self._warm_up, loaded)
            except Exception as error:
                log.warning("Loading forecasts failed: %s", database.reason(error))
            await asyncio.sleep(_CHECK_MODELS_SECONDS)

    def _warm_up(self, loaded: dict[Site, object]) -> None:
        with self._engine.connect() as connection:
            in_use = {
                site: (forecast, Versions(connection, "dwell", site.id).live())
                for site in sites.every(connection)
                if (forecast := Versions(connection, "forecast", site.id).live())
            }
        for site, versions in in_use.items() - loaded.items():
            with contexts.of_site(self._engine, site) as context:
                forecasts.draft(context, self.models, forecasts.Draft("A first draft."))
            loaded[site] = versions

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        # Beacons go around the framework.
        handler = (scope["path"] == endpoint.PATH and self.collector) or self._api
        return handler(scope, receive, send)


async def _explain(_request: Request, error: Exception) -> Response:
    status, reason, headers = errors.explain(error)
    return JSONResponse({"error": reason}, status, headers)
