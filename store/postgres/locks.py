"""The lock that orders writes to views. Batches share it, and a change of rules takes it alone."""

import time

from psycopg.errors import LockNotAvailable
from sqlalchemy import Connection, exc

_SCORING = 0x6477656C6C01
# New batches queue behind whoever waits for the lock, and a beacon is refused after 5 s.
_LONGEST_WAIT_SECONDS = 2
_REST_SECONDS = 1


def hold_scoring_rules(connection: Connection) -> None:
    """Keep the live mixture and the sites' time zones as they are until this transaction ends."""
    # A process that froze in mid-batch would otherwise hold every other up for ever.
    connection.exec_driver_sql(
        f"SELECT pg_advisory_xact_lock_shared({_SCORING}), "
        "set_config('idle_in_transaction_session_timeout', '20s', true)"
    )


def pause_scoring(connection: Connection) -> None:
    """Wait for the batches under way, and hold back new ones until this transaction ends.

    Every site's beacons wait meanwhile, so do the slow work first and commit at once.
    """
    while not try_to_pause_scoring(connection, _LONGEST_WAIT_SECONDS):
        time.sleep(_REST_SECONDS)


def try_to_pause_scoring(connection: Connection, seconds: float) -> bool:
    try:
        with connection.begin_nested():
            connection.exec_driver_sql(
                f"SELECT set_config('lock_timeout', '{seconds * 1000:.0f}', true), "
                "set_config('idle_in_transaction_session_timeout', '4s', true)"
            )
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SCORING})")
    except exc.OperationalError as error:
        if not isinstance(error.orig, LockNotAvailable):
            raise
        return False
    return True
