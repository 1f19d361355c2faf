"""Connections to Postgres: direct, through a pooler, or to the primary among several hosts."""

import contextlib
import os
import re
import ssl
from collections.abc import Callable, Iterator
from typing import Any, cast

import psycopg
import sqlalchemy
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.errors import DeadlockDetected, ReadOnlySqlTransaction
from sqlalchemy import Connection, Engine, event, exc, func, select
from sqlalchemy.engine import ExceptionContext

from ...core.errors import DwellError

# Failures that say nothing about the data, so that the same write may succeed later:
# lost connections, deadlocks, timeouts, a full disk, no free connection.
UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, psycopg.OperationalError)
FAILURES = (exc.SQLAlchemyError, psycopg.Error)

_SETTINGS = """
    SET {scope} timezone = 'UTC';
    SET {scope} datestyle = 'ISO';
    -- Compiling a statement costs more than any of ours takes to run.
    SET {scope} jit = off;
    -- So that a batch's sums stay in memory.
    SET {scope} work_mem = '32MB';
    -- A commit must be on disk before a beacon is answered.
    SELECT set_config('synchronous_commit', 'on', '{scope}' = 'LOCAL')
    WHERE current_setting('synchronous_commit') = 'off'
"""
_FOR_A_SESSION = _SETTINGS.format(scope="SESSION")
# pg_dump leaves an empty search path on a pooler's connection.
_FOR_A_TRANSACTION = "SET LOCAL search_path TO DEFAULT;" + _SETTINGS.format(scope="LOCAL")


def engine(connect: Callable[[], psycopg.Connection]) -> Engine:
    made = sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=lambda: _configured(connect()),
        isolation_level="READ COMMITTED",
        pool_pre_ping=True,
        hide_parameters=True,
    )
    event.listen(made, "begin", _configure_transaction)
    event.listen(made, "handle_error", _leave_a_standby)
    return made


def _configured(connection: psycopg.Connection) -> psycopg.Connection:
    # A pooler gives out process ids of its own. Behind one, each transaction may get another
    # session, so nothing can be prepared or set for longer than that.
    if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
        connection.execute(_FOR_A_SESSION.encode())
    else:
        connection.prepare_threshold = None
    connection.commit()
    return connection


def _configure_transaction(connection: Connection) -> None:
    session = driver(connection)
    if session.prepare_threshold is None and not session.autocommit:
        session.execute(_FOR_A_TRANSACTION.encode())


def _leave_a_standby(context: ExceptionContext) -> None:
    """The pool's connections were made before a failover, or during one. It makes new ones."""
    if isinstance(context.original_exception, ReadOnlySqlTransaction):
        context.is_disconnect = True


def is_fleeting(error: Exception) -> bool:
    """Whether the same write is likely to succeed at once."""
    return isinstance(error, exc.DBAPIError) and (
        error.connection_invalidated or isinstance(error.orig, DeadlockDetected)
    )


def connector(url: str) -> Callable[[], psycopg.Connection]:
    settings = make_conninfo("", **_address(url))
    # For sslrootcert=system. The driver's own OpenSSL would look where it was built.
    trusted = ssl.get_default_verify_paths()
    for name, path in ("SSL_CERT_FILE", trusted.cafile), ("SSL_CERT_DIR", trusted.capath):
        if path:
            os.environ.setdefault(name, path)
    return lambda: psycopg.connect(settings)


def _address(url: str) -> dict[str, Any]:
    """From any URL that libpq understands, with settings that notice a server going silent."""
    url = url.replace("postgresql+psycopg://", "postgresql://", 1)
    defaults = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 60_000}
    try:
        given = conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        given = None
    # libpq's own messages would repeat the password, or the part of it that it took for a host.
    if given is None or _is_mangled(given):
        raise DwellError(
            "DWELL_DATABASE_URL is not a Postgres URL. Use postgresql://USER:PASSWORD@HOST/DATABASE"
            ", with any @, / or % in the password written as %40, %2F or %25."
        )
    several = "," in f"{given.get('host')}{given.get('hostaddr')}"
    primary = {"target_session_attrs": "read-write"} if several else {}
    return defaults | primary | given | {"client_encoding": "UTF8"}


def _is_mangled(given: dict[str, Any]) -> bool:
    host, port, name = (given.get(key, "") for key in ("host", "port", "dbname"))
    return bool(re.match("[^/@].*@", host) or re.search(r"[^\d,]", port) or "@" in name)


@contextlib.contextmanager
def snapshot(engine: Engine) -> Iterator[Connection]:
    """Reads that all see the database at one moment."""
    with engine.connect() as connection:
        connection.execution_options(isolation_level="REPEATABLE READ").begin()
        yield connection


def claim_disk_space(connection: Connection) -> None:
    """Fail on a full disk, where a small write may still find room in a page that exists."""
    # With so little memory, the series goes to a temporary file of about 300 kB.
    connection.execute(select(func.set_config("work_mem", "64kB", True)))
    connection.execute(select(func.count()).select_from(func.generate_series(1, 20_000)))


def driver(connection: Connection) -> psycopg.Connection:
    """psycopg's own connection, for use inside a transaction that has begun."""
    return cast(psycopg.Connection, connection.connection.dbapi_connection)


def reason(error: BaseException) -> str:
    """The first line of an error, without the statement and values that follow it."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0] or type(error).__name__
