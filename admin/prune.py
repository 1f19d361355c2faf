"""`dwellctl prune`: old views go, a few thousand at a time, and their counts stay."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Engine

from ..store import erasure, recounts
from ..store.selections import midnight
from ..store.sites import Site
from ..store.upkeep import Upkeep

STEP = 5_000


def plan(engine: Engine, site: Site, before: datetime) -> tuple[datetime, int]:
    """The midnight before which views would go, and how many would."""
    horizon = midnight(before, site.timezone)
    with engine.connect() as connection:
        return horizon, erasure.count_prunable(connection, site.id, horizon)


def run(engine: Engine, site: Site, horizon: datetime, step: int = STEP) -> Iterator[int]:
    """Yields each committed step's count. It can be stopped at any point and run again."""
    with engine.begin() as connection:
        erasure.close_before(connection, site.id, horizon)
    with engine.connect() as connection:
        days = [day for day in recounts.days(connection, site.id) if day[0] < horizon]
    upkeep = Upkeep(engine)
    for day in days:
        gone, any_gone = step, False
        while gone == step:
            with engine.begin() as connection:
                gone = erasure.prune(connection, site.id, day, horizon, step)
                any_gone |= gone > 0
                if any_gone and gone < step:
                    recounts.drop_empty(connection, site.id, day)
            upkeep.after(gone)
            yield gone
