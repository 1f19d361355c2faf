"""The queue of jobs.

A job is wanted, a job is running and a trainer is up for as long as a `holder` has an advisory
lock. A process that dies gives all that up with its connection, so nothing needs a heartbeat.
A holder is a connection whose transaction stays open and does nothing else. Unlike a session's
locks, that works through a pooler, and with no snapshot it does not hold up vacuuming.
"""

import socket
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Integer,
    Row,
    Select,
    cast,
    column,
    delete,
    func,
    insert,
    select,
    table,
    update,
)

from . import sql
from .tables import jobs

# Of each kind, for each site.
KEPT_JOBS = 100
ABANDONED = {"status": "cancelled", "reason": "Whoever asked for it ended, or lost the database."}

_TRAINERS, _WANTED, _SCHEDULE = 0x64770001, 0x64770002, 0x64770003
_LOCKS = table("pg_locks", *map(column, ("locktype", "database", "classid", "objid")))
_DATABASES = table("pg_database", column("oid"), column("datname"))


def _held(lock_class: int) -> Select:
    """The keys of the advisory locks of one class that any connection to this database has."""
    return (
        select(cast(_LOCKS.c.objid, BigInteger))
        .join_from(_LOCKS, _DATABASES, _LOCKS.c.database == _DATABASES.c.oid)
        .where(_DATABASES.c.datname == func.current_database())
        .where(_LOCKS.c.locktype == "advisory", cast(_LOCKS.c.classid, BigInteger) == lock_class)
    )


_OPEN = jobs.c.outcome.is_(None)
_IS_WANTED = jobs.c.id.in_(_held(_WANTED))


def announce_trainer(holder: Connection) -> None:
    _hold(holder, func.pg_advisory_xact_lock_shared(_TRAINERS, 0))


def has_trainer(connection: Connection) -> bool:
    return connection.execute(_held(_TRAINERS)).first() is not None


def hold_schedule(connection: Connection) -> None:
    """So that of several processes that find a job due, only one queues it."""
    connection.execute(select(func.pg_advisory_xact_lock(_SCHEDULE, 0)))


def add(
    connection: Connection,
    holder: Connection,
    kind: str,
    site_id: int,
    request: dict[str, Any],
    *,
    scheduled: bool = False,
) -> int:
    """Queue a job, which is wanted until the holder is closed."""
    earlier = select(jobs.c.id).filter_by(kind=kind, site_id=site_id).order_by(jobs.c.id.desc())
    connection.execute(delete(jobs).where(jobs.c.id.in_(earlier.offset(KEPT_JOBS)), ~_OPEN))
    row = {"kind": kind, "site_id": site_id, "request": request, "scheduled": scheduled}
    job_id = connection.execute(insert(jobs).values(row).returning(jobs.c.id)).scalar_one()
    _hold(holder, func.pg_advisory_xact_lock_shared(_WANTED, cast(job_id, Integer)))
    return job_id


def get(connection: Connection, job_id: int) -> Row:
    return connection.execute(select(jobs).where(jobs.c.id == job_id)).one()


def unfinished(connection: Connection) -> Sequence[Row]:
    """The jobs that are waiting or running, the oldest first."""
    return connection.execute(select(jobs).where(_OPEN, _IS_WANTED).order_by(jobs.c.id)).all()


def latest(connection: Connection, kind: str | None = None) -> Sequence[Row]:
    """Each site's last job of this kind or of each, with the time since it ended as `age`."""
    last = select(func.max(jobs.c.id)).group_by(*jobs.c["site_id", "kind"])
    last = last.filter_by(kind=kind) if kind else last
    query = select(jobs, (func.now() - jobs.c.ended_at).label("age")).order_by(jobs.c.id)
    return connection.execute(query.where(jobs.c.id.in_(last.correlate(None)))).all()


def claim(connection: Connection, holder: Connection, suits: Callable[[Row], bool]) -> Row | None:
    """Take the oldest job that suits, until the holder is closed. A site runs one of a kind."""
    for job in filter(suits, unfinished(connection)):
        turn = func.pg_try_advisory_xact_lock(func.hashtext(f"job {job.kind}"), job.site_id)
        if _hold(holder, turn):
            take = update(jobs).where(jobs.c.id == job.id, _OPEN)
            take = take.values(attempts=jobs.c.attempts + 1, host=socket.gethostname())
            return connection.execute(take.returning(jobs)).first()
    return None


def record_progress(connection: Connection, job: Row, progress: Sequence[object]) -> bool:
    """Note a job's progress. False if it has ended, is unwanted, or was taken by another since."""
    return _change(connection, _still_claimed(job), progress=progress)


def finish(connection: Connection, job: Row, outcome: dict[str, Any]) -> bool:
    """End a job that was claimed. False on the same terms as `record_progress`."""
    return _change(connection, _still_claimed(job), outcome=outcome, ended_at=func.now())


def end(connection: Connection, job_id: int, outcome: dict[str, Any]) -> None:
    """End a job from outside, if it is still open. Its runner stops at its next step."""
    _change(connection, jobs.c.id == job_id, outcome=outcome, ended_at=func.now())


def end_abandoned(connection: Connection) -> None:
    _change(connection, ~_IS_WANTED, outcome=ABANDONED, ended_at=func.now())


def _still_claimed(job: Row) -> ColumnElement[bool]:
    return (jobs.c.id == job.id) & (jobs.c.attempts == job.attempts) & _IS_WANTED


def _change(connection: Connection, which: ColumnElement[bool], **values: Any) -> bool:
    return connection.execute(update(jobs).where(_OPEN, which).values(values)).rowcount > 0


def _hold(holder: Connection, lock: ColumnElement[Any]) -> Any:
    taken = holder.scalar(select(lock))
    holder.execute(sql.statement("keep_transaction_open"))
    return taken
