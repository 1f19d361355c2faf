"""The queue of training jobs.

A trainer is up, and a site is being trained, for as long as a session holds an advisory lock. So
a process that dies gives up its job with its connection, and nothing needs a heartbeat.
"""

import contextlib
import socket
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Engine, Row, exists, func, insert, literal, select, text, update
from sqlalchemy.dialects.postgresql import JSONB

from .tables import sites, training_jobs

_TRAINERS, _SITES, _SCHEDULE = 0x64770001, 0x64770002, 0x64770003
_OPEN = training_jobs.c.outcome.is_(None)


@contextlib.contextmanager
def session(engine: Engine, *, as_trainer: bool) -> Iterator[Connection]:
    """A connection of its own, whose locks end with the block."""
    with engine.connect() as connection:
        connection.detach()
        # So that Postgres notices within a minute when this host is gone.
        connection.execute(text("SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 3"))
        if as_trainer:
            connection.execute(select(func.pg_advisory_lock_shared(_TRAINERS, 0)))
        connection.commit()
        yield connection


def trainers(connection: Connection) -> int:
    query = text(
        "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database "
        "WHERE datname = current_database() AND locktype = 'advisory' AND classid = :trainers"
    )
    return connection.execute(query, {"trainers": _TRAINERS}).scalar_one()


def add(connection: Connection, site_id: int, request: dict[str, Any]) -> int:
    statement = insert(training_jobs).values(site_id=site_id, request=request)
    return connection.execute(statement.returning(training_jobs.c.id)).scalar_one()


def add_where_due(connection: Connection, every: timedelta, request: dict[str, Any]) -> None:
    """Queue a job for each site that has none open, and has had none for so long."""
    connection.execute(select(func.pg_advisory_xact_lock(_SCHEDULE, 0)))
    recent = _OPEN | (training_jobs.c.created_at > func.now() - every)
    due = select(sites.c.id, literal(request, JSONB)).where(
        ~exists().where(training_jobs.c.site_id == sites.c.id, recent)
    )
    connection.execute(insert(training_jobs).from_select(["site_id", "request"], due))


def end_others(session: Connection, job: Row, outcome: dict[str, Any]) -> None:
    """End the site's jobs that were started and abandoned. The caller holds the site."""
    abandoned = (training_jobs.c.attempts > 0) & (training_jobs.c.id != job.id) & _OPEN
    mine = training_jobs.c.site_id == job.site_id
    session.execute(update(training_jobs).where(mine, abandoned).values(outcome=outcome))


def get(connection: Connection, job_id: int) -> Row:
    return connection.execute(select(training_jobs).where(training_jobs.c.id == job_id)).one()


def unfinished(connection: Connection) -> Sequence[Row]:
    return connection.execute(select(training_jobs).where(_OPEN).order_by(training_jobs.c.id)).all()


def claim(session: Connection, only: int | None = None) -> Row | None:
    """The oldest open job of a site that nobody is training. `release` unlocks the site."""
    for job in unfinished(session):
        if only in (None, job.id) and session.scalar(
            select(func.pg_try_advisory_lock(_SITES, job.site_id))
        ):
            take = update(training_jobs).where(training_jobs.c.id == job.id, _OPEN)
            take = take.values(attempts=training_jobs.c.attempts + 1, trainer=socket.gethostname())
            if taken := session.execute(take.returning(training_jobs)).first():
                return taken
            release(session, job)
    return None


def release(session: Connection, job: Row) -> None:
    session.execute(select(func.pg_advisory_unlock(_SITES, job.site_id)))


def record(connection: Connection, job_id: int, **progress_or_outcome: Any) -> bool:
    """False if the job has already ended, as when it was cancelled."""
    statement = update(training_jobs).where(training_jobs.c.id == job_id, _OPEN)
    return connection.execute(statement.values(progress_or_outcome)).rowcount == 1
