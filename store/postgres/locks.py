"""The lock that orders writes to views. Batches share it, and a change of rules takes it alone."""

import time

from psycopg.errors import LockNotAvailable
from sqlalchemy import ColumnElement, Connection, exc, func, select

_SCORING = 0x6477656C6C01
# New batches queue behind whoever waits for the lock, and a beacon is refused after 5 s.
_LONGEST_WAIT_SECONDS = 2
_REST_SECONDS = 1


def _idle_at_most(span: str) -> ColumnElement:
    """A process that froze with the lock would otherwise hold every other up for ever."""
    return func.set_config("idle_in_transaction_session_timeout", span, True)


_HOLD = select(func.pg_advisory_xact_lock_shared(_SCORING), _idle_at_most("20s"))


def hold_scoring_rules(connection: Connection) -> None:
    """Keep the live mixture and the sites' time zones as they are until this transaction ends."""
    connection.execute(_HOLD)


def pause_scoring(connection: Connection) -> None:
    """Wait for the batches under way, and hold back new ones until this transaction ends.

    Every site's beacons wait meanwhile, so do the slow work first and commit at once.
    """
    while not try_to_pause_scoring(connection, _LONGEST_WAIT_SECONDS):
        time.sleep(_REST_SECONDS)


def try_to_pause_scoring(connection: Connection, seconds: float) -> bool:
    try:
        with connection.begin_nested():
            patience = func.set_config("lock_timeout", f"{seconds * 1000:.0f}", True)
            connection.execute(select(patience, _idle_at_most("4s")))
            connection.execute(select(func.pg_advisory_xact_lock(_SCORING)))
    except exc.OperationalError as error:
        if not isinstance(error.orig, LockNotAvailable):
            raise
        return False
    return True
