"""The live feed. However many listen to a site, it is queried once a second."""

import asyncio
import time
from collections.abc import AsyncIterator

import msgspec
from sqlalchemy import Engine

from ..store import database
from ..store.sites import Site
from . import answers

INTERVAL_SECONDS = 1.0


class Feed:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._latest: dict[int, tuple[float, asyncio.Task[bytes]]] = {}
        self._closed = False

    async def events(self, site: Site) -> AsyncIterator[bytes]:
        while not self._closed:
            began, event = self._latest.get(site.id, (0, None))
            if event is None or (event.done() and time.monotonic() >= began + INTERVAL_SECONDS):
                began = time.monotonic()
                event = asyncio.create_task(asyncio.to_thread(self._event, site))
                self._latest[site.id] = began, event
            # Shielded, since one listener's leaving must not cancel the others' query.
            yield await asyncio.shield(event)
            await asyncio.sleep(max(0.01, began + INTERVAL_SECONDS + 0.01 - time.monotonic()))

    def close(self) -> None:
        """End every stream, which would otherwise keep the server from stopping."""
        self._closed = True

    def _event(self, site: Site) -> bytes:
        try:
            with answers.about(self._engine, site) as ask:
                return b"data: %s\n\n" % msgspec.json.encode(ask.live())
        except database.UNAVAILABLE:
            return b'event: unavailable\ndata: {"error": "The database cannot be reached."}\n\n'
