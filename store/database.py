"""Connections, and the two kinds of transaction that dwell uses."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any, cast

import psycopg
import sqlalchemy
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import Connection, Engine, exc

from .errors import DwellError

# Failures that say nothing about the data, so that the same write may succeed later:
# lost connections, deadlocks, timeouts, a full disk, no free connection.
UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, psycopg.OperationalError)
FAILURES = (exc.SQLAlchemyError, psycopg.Error)

_SCORING_LOCK = 0x6477656C6C01
_SESSION = """
    SET timezone = 'UTC';
    SET datestyle = 'ISO';
    -- Compiling a statement costs more than any of ours takes to run.
    SET jit = off;
    -- So that a batch's sums stay in memory.
    SET work_mem = '32MB';
    -- A commit must be on disk before a beacon is answered.
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""


def engine(connect: Callable[[], psycopg.Connection]) -> Engine:
    def configured() -> psycopg.Connection:
        connection = connect()
        connection.execute(_SESSION)
        connection.commit()
        return connection

    return sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=configured,
        isolation_level="READ COMMITTED",
        pool_pre_ping=True,
        hide_parameters=True,
    )


def connector(url: str) -> Callable[[], psycopg.Connection]:
    settings = make_conninfo("", **address(url))
    return lambda: psycopg.connect(settings)


def address(url: str) -> dict[str, Any]:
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
    return defaults | given


def _is_mangled(given: dict[str, Any]) -> bool:
    host, port, name = (given.get(key, "") for key in ("host", "port", "dbname"))
    return bool(re.match("[^/@].*@", host) or re.search(r"[^\d,]", port) or "@" in name)


@contextlib.contextmanager
def snapshot(engine: Engine) -> Iterator[Connection]:
    """Reads that all see the database at one moment."""
    with engine.connect() as connection:
        yield connection.execution_options(isolation_level="REPEATABLE READ")


def hold_scoring_rules(connection: Connection) -> None:
    """Keep the live mixture and the sites' time zones as they are until this transaction ends."""
    # A process that froze in mid-batch would otherwise hold every other up for ever.
    connection.exec_driver_sql(
        f"SELECT pg_advisory_xact_lock_shared({_SCORING_LOCK}), "
        "set_config('idle_in_transaction_session_timeout', '20s', true)"
    )


def pause_scoring(connection: Connection) -> None:
    """Wait for the batches under way, and hold back new ones until this transaction ends."""
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SCORING_LOCK})")


def driver(connection: Connection) -> psycopg.Connection:
    return cast(psycopg.Connection, connection.connection.driver_connection)


def reason(error: BaseException) -> str:
    """The first line of an error, without the statement and values that follow it."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0] or type(error).__name__
