"""Changing the live mixture, and bringing history up to it while ingest goes on."""

from collections.abc import Iterator

from sqlalchemy import Connection, Engine

from ..core.errors import NotFoundError
from ..models.modes import mixture_files
from ..models.modes.mixture import Mixture
from ..store.models import Versions
from ..store.postgres import locks
from ..store.totals.upkeep import Upkeep
from ..store.traffic import views
from . import scoring

STEP = 5_000


def make_live(engine: Engine, mixture: Mixture, origin: str) -> int:
    """Score new views with this mixture from now on, and return its version."""
    with engine.begin() as connection:
        # Once this returns, no batch that read the old version is still to commit.
        locks.pause_scoring(connection)
        current = scoring.live(connection)
        if mixture_files.are_equal(current.mixture, mixture):
            return current.version
        return scoring.add(Versions(connection, "modes"), mixture, origin)


def restore(engine: Engine, version: int) -> int:
    """Make an earlier version's mixture live again, and return its new version."""
    with engine.begin() as connection:
        _, origin, mixture = stored(connection, version)
    return make_live(engine, mixture, f"{origin}, as version {version}")


def stored(connection: Connection, version: int | None = None) -> tuple[int, str, Mixture]:
    """The number, origin and mixture of that version, or else of the live one."""
    versions, live = Versions(connection, "modes"), scoring.live(connection).version
    if found := versions.get(version or live):
        return found.version, found.report["origin"], scoring.stored(versions, found.version)
    latest = versions.listing()[0].version
    raise NotFoundError(f"There is no mode model {version}. Choose one from 1 to {latest}.")


def remaining(engine: Engine) -> int:
    with engine.begin() as connection:
        return views.count_stale(connection, scoring.live(connection).version)


def rescore(engine: Engine, step: int = STEP) -> Iterator[int]:
    """Re-score views that another model scored, yielding each committed step's count.

    It can be stopped at any point and run again.
    """
    after, cache, upkeep = None, scoring.new_cache(), Upkeep(engine)
    while True:
        with engine.begin() as connection:
            scorer = scoring.live(connection, cache)
            # Locked as they are read, or a newer beacon's scores could be overwritten.
            stale = views.lock_stale(connection, scorer.version, after, step)
            if not stale:
                return
            views.set_scores(connection, {**stale, **scorer.score(stale)})
        after = stale["id"][-1]
        upkeep.after(len(stale["id"]))
        yield len(stale["id"])
