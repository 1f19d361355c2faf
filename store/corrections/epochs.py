"""Writers keep articles' ids and labels in memory. A correction begins a new epoch, and a write
that was prepared in an earlier one is prepared again."""

from sqlalchemy import Connection, select, update

from ..postgres import locks
from ..tables import installation

_CURRENT = select(installation.c.epoch)


class OutdatedError(Exception):
    """Nothing was written. Forget what is known, and try again."""


def current(connection: Connection) -> int:
    return connection.execute(_CURRENT).scalar_one()


def require(connection: Connection, epoch: int) -> None:
    """Call this with the scoring rules held, which keeps the epoch until the transaction ends."""
    if current(connection) != epoch:
        raise OutdatedError


def advance(connection: Connection) -> None:
    """Every site's beacons wait until this transaction ends, so call it first and commit soon."""
    locks.pause_scoring(connection)
    connection.execute(update(installation).values(epoch=installation.c.epoch + 1))
