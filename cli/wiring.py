"""From settings to the parts that commands work with."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Engine

from ..core import urls
from ..core.errors import DwellError, NotFoundError
from ..core.sites import Site
from ..migrations import schema
from ..store.postgres import database, embedded
from ..store.publishers import sites
from . import settings

if TYPE_CHECKING:
    from ..jobs.children import Launcher


@contextlib.contextmanager
def open_database(
    home: Path | None = None, *, create: bool = False, upgrade: bool = True
) -> Iterator[Engine]:
    """The configured database, or the embedded one in `home`, at the current schema.

    Only the commands that set dwell up `create` one. For the rest, none means a wrong home.
    """
    url = None if home else settings.database_url()
    if url:
        engine = database.engine(database.connector(url))
    else:
        server = embedded.Server(home or settings.home())
        if not create:
            _require_data(server)
        server.start()
        engine = database.engine(server.connect)
    try:
        if upgrade:
            schema.upgrade(engine)
        yield engine
    finally:
        engine.dispose()


def _require_data(server: embedded.Server) -> None:
    remedy = "Run this as the user and with the DWELL_HOME or DWELL_DATABASE_URL that dwell has"
    try:
        server.data.stat()
    except FileNotFoundError:
        raise NotFoundError(
            f"There is no database in {server.home}. {remedy}, "
            "or start a new one with: dwellctl site add HOST"
        ) from None
    except PermissionError:
        raise DwellError(
            f"There is no database in {server.home} for this user. {remedy}."
        ) from None


@contextlib.contextmanager
def address() -> Iterator[dict[str, object]]:
    """What Postgres's own programs need beside the settings of one of our connections."""
    if settings.database_url():
        yield {}
    else:
        with embedded.Server(settings.home()).address() as found:
            yield found


@contextlib.contextmanager
def open_site(host: str | None) -> Iterator[tuple[Engine, Site]]:
    """The database, and the site with this host or else the only one."""
    with open_database() as engine:
        with engine.connect() as connection:
            site = sites.find(connection, host and urls.host_of(host))
        yield engine, site


def launcher(home: Path | None = None) -> "Launcher":
    """What starts jobs' children, on the configured database or the embedded one in `home`."""
    from ..jobs.children import Launcher

    # With -P, nothing is imported from the working folder.
    command = [sys.executable, "-P", "-m", "dwell.cli", "run-job"]
    elsewhere = {"DWELL_HOME": str(home), "DWELL_DATABASE_URL": ""} if home else {}
    return Launcher(command, os.environ | elsewhere)
