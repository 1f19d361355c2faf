"""The live feed. However many listen to a site, it is queried and drawn once a second."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

import msgspec
from fastapi.responses import StreamingResponse
from sqlalchemy import Engine

from ..answers import contexts, live
from ..core.sites import Site
from ..store.postgres import database
from ..store.publishers import tokens

INTERVAL_SECONDS = 1.0
_TIMEOUT_SECONDS = 10

_UNAVAILABLE = b'event: unavailable\ndata: {"error": "The database cannot be reached."}\n\n'
_REVOKED = b'event: revoked\ndata: {"error": "The token was revoked."}\n\n'

# From an answer to what an event holds, as JSON.
Draw = Callable[[live.Live], object]


def _as_it_is(answer: live.Live) -> object:
    return answer


@dataclass
class _Tick:
    answer: live.Live
    tokens: set[int]
    seconds: float  # that it took
    events: dict[Draw, bytes] = field(default_factory=dict)

    def event(self, draw: Draw) -> bytes:
        if draw not in self.events:
            self.events[draw] = b"data: %s\n\n" % msgspec.json.encode(draw(self.answer))
        return self.events[draw]


def _gap(tick: _Tick | None) -> float:
    """With very many readers it slows down, so that it leaves Postgres to the beacons."""
    return max(INTERVAL_SECONDS, 2 * tick.seconds if tick else 0)


def _is_old(query: "asyncio.Task[_Tick | None]", began: float) -> bool:
    return bool(query.exception()) or time.monotonic() >= began + _gap(query.result())


class Feed:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._latest: dict[int, tuple[float, asyncio.Task[_Tick | None]]] = {}
        self._closed = False

    def respond(self, site: Site, grant: tokens.Grant, draw: Draw = _as_it_is) -> StreamingResponse:
        return StreamingResponse(
            self._events(site, grant, draw),
            media_type="text/event-stream",
            headers={"cache-control": "no-store", "x-accel-buffering": "no"},
        )

    def close(self) -> None:
        """End every stream, which would otherwise keep the server from stopping."""
        self._closed = True

    async def _events(self, site: Site, grant: tokens.Grant, draw: Draw) -> AsyncIterator[bytes]:
        joined = time.monotonic()
        while not self._closed:
            began, query = self._latest.get(site.id, (0, None))
            if query is None or (query.done() and _is_old(query, began)):
                began = time.monotonic()
                query = asyncio.create_task(asyncio.to_thread(self._tick, site))
                self._latest[site.id] = began, query
            # Shielded, since one listener's leaving must not cancel the others' query.
            tick = await asyncio.shield(query)
            # A tick from before this listener came may be older than its token.
            if tick and began > joined and grant.id not in tick.tokens:
                yield _REVOKED
                return
            yield tick.event(draw) if tick else _UNAVAILABLE
            await asyncio.sleep(max(0.01, began + _gap(tick) + 0.01 - time.monotonic()))

    def _tick(self, site: Site) -> _Tick | None:
        began = time.monotonic()
        try:
            with contexts.of_site(self._engine, site, _TIMEOUT_SECONDS) as context:
                return _Tick(
                    live.now(context), tokens.ids(context.connection), time.monotonic() - began
                )
        except database.UNAVAILABLE:
            return None
