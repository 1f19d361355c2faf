"""Changing the live mixture, and bringing history up to it while ingest goes on."""

from collections.abc import Iterator

from sqlalchemy import Connection, Engine, Row

from ..core.errors import NotFoundError
from ..models.modes import mixture_files
from ..models.modes.mixture import Mixture
from ..store import mixtures
from ..store.postgres import locks
from ..store.totals.upkeep import Upkeep
from ..store.traffic import views
from . import scoring

STEP = 5_000


def make_live(engine: Engine, mixture: Mixture, origin: str) -> int:
    """Score new views with this mixture from now on, and return its version."""
    parameters = mixture_files.to_json(mixture)
    with engine.begin() as connection:
        # Once this returns, no batch that read the old version is still to commit.
        locks.pause_scoring(connection)
        current = scoring.live(connection)
        if mixture_files.to_json(current.mixture) == parameters:
            return current.version
        mixtures.add(connection, current.version + 1, origin, parameters)
        return current.version + 1


def restore(engine: Engine, version: int) -> int:
    """Make an earlier version's mixture live again, and return its new version."""
    with engine.begin() as connection:
        earlier = stored(connection, version)
    mixture = mixture_files.from_json(earlier.parameters)
    return make_live(engine, mixture, f"{earlier.origin}, as version {version}")


def stored(connection: Connection, version: int | None = None) -> Row:
    """That version, or else the live one."""
    live = scoring.live(connection).version
    if found := mixtures.get(connection, version or live):
        return found
    raise NotFoundError(f"There is no mode model {version}. Choose one from 1 to {live}.")


def remaining(engine: Engine) -> int:
    with engine.begin() as connection:
        return views.count_stale(connection, scoring.live(connection).version)


def rescore(engine: Engine, step: int = STEP) -> Iterator[int]:
    """Re-score views that another model scored, yielding each committed step's count.

    It can be stopped at any point and run again.
    """
    after, scorer, upkeep = None, None, Upkeep(engine)
    while True:
        with engine.begin() as connection:
            scorer = scoring.live(connection, scorer)
            # Locked as they are read, or a newer beacon's scores could be overwritten.
            stale = views.lock_stale(connection, scorer.version, after, step)
            if not stale:
                return
            views.set_scores(connection, {**stale, **scorer.score(stale)})
        after = stale["id"][-1]
        upkeep.after(len(stale["id"]))
        yield len(stale["id"])
