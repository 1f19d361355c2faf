"""The collector's copy of the sites and the reader key, so that it can outlast Postgres."""

import asyncio
import contextlib
import logging

from sqlalchemy import Engine

from ..core.sites import Site
from ..store.postgres import database
from ..store.publishers import sites
from ..store.traffic import readers
from .beacons import RefusedError

RELOAD_SECONDS = 1  # which is how long a newly excluded path may still be stored
_SHORTEST_GAP = 0.2  # so that strangers' unknown hosts cannot hammer the database
_PATIENCE = 2

log = logging.getLogger(__name__)


class Registry:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.sites, self.hash_reader = self._read()
        self._wanted = asyncio.Event()
        self._next_reload = asyncio.Event()
        self._reachable = True

    async def reload(self) -> None:
        """Wait for sites read after this call began. Raises a 503 if they cannot be read."""
        reloaded = self._next_reload
        self._wanted.set()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(reloaded.wait(), _PATIENCE)
        if not (reloaded.is_set() and self._reachable):
            raise RefusedError(503, "The list of sites cannot be checked just now.", retry_after=5)

    async def run(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), RELOAD_SECONDS)
            self._wanted.clear()
            reloaded, self._next_reload = self._next_reload, asyncio.Event()
            try:
                found, self.hash_reader = await asyncio.to_thread(self._read)
                if found != self.sites:  # what was worked out from the old ones is kept till then
                    self.sites = found
                self._reachable = True
            except Exception as error:
                if self._reachable:
                    log.warning("Sites cannot be reloaded: %s", database.reason(error))
                self._reachable = False
            reloaded.set()
            await asyncio.sleep(_SHORTEST_GAP)

    def _read(self) -> tuple[dict[str, Site], readers.Hasher]:
        # The key too, which a restore replaces.
        with self._engine.connect() as connection:
            return sites.by_host(connection), readers.hasher(readers.key(connection))
