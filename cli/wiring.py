"""From settings to the parts that commands work with."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Engine

from ..collector import urls
from ..migrations import schema
from ..store import database, embedded, sites
from . import settings


@contextlib.contextmanager
def open_database(home: Path | None = None, *, upgrade: bool = True) -> Iterator[Engine]:
    """The configured database, or the embedded one in `home`, set up and at the current schema."""
    url = None if home else settings.database_url()
    if url:
        engine = database.engine(database.connector(url))
    else:
        server = embedded.Server(home or settings.home())
        server.start()
        engine = database.engine(server.connect)
    try:
        if upgrade:
            schema.upgrade(engine)
        yield engine
    finally:
        engine.dispose()


@contextlib.contextmanager
def address() -> Iterator[dict[str, object]]:
    """Where the database is, for Postgres's own programs."""
    if url := settings.database_url():
        yield database.address(url)
    else:
        with embedded.Server(settings.home()).address() as found:
            yield found


@contextlib.contextmanager
def open_site(host: str | None) -> Iterator[tuple[Engine, sites.Site]]:
    """The database, and the site with this host or else the only one."""
    with open_database() as engine:
        with engine.connect() as connection:
            site = sites.find(connection, host and urls.host_of(host))
        yield engine, site
