"""`dwellctl prune`: old views go, a few thousand at a time, and their counts stay."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import Engine

from ..core import periods
from ..core.errors import DwellError
from ..core.periods import midnight
from ..core.sites import Site
from ..store.totals import recounts
from ..store.totals.upkeep import Upkeep
from ..store.traffic import erasure
from ..stream.kafka import backlog
from ..stream.kafka.broker import Broker

STEP = 5_000


def check_age(older_than: str) -> None:
    # 6m would be six minutes, where six months may be meant, and nothing can be unpruned.
    if not re.fullmatch(r"\d+ ?[dw]|\d{4}-\d\d-\d\d(T.*)?", older_than, re.I):
        raise DwellError(
            f"--older-than is {older_than!r}. Give days, weeks or a date: 400d, 26w, 2025-01-31"
        )


def latest_cutoff(now: datetime, broker: Broker | None, engine: Engine) -> datetime:
    """Beacons still on the topic would be taken for a replay, and dropped."""
    return now - timedelta(
        hours=1, seconds=backlog.measure(broker, engine).seconds if broker else 0
    )


def cutoff(older_than: str, site: Site, now: datetime) -> datetime:
    wanted = periods.moment("--older-than", older_than, site.timezone, now)
    if wanted > now - timedelta(days=1):
        raise DwellError(f"--older-than is {older_than}, which is under a day ago.")
    return wanted


def plan(engine: Engine, site: Site, before: datetime) -> tuple[datetime, int]:
    """The midnight before which views would go, and how many would."""
    horizon = midnight(before, site.timezone)
    with engine.connect() as connection:
        return horizon, erasure.count_prunable(connection, site.id, horizon)


def run(engine: Engine, site: Site, horizon: datetime, step: int = STEP) -> Iterator[int]:
    """Prune a site, yielding each committed step's count. It can be stopped and run again."""
    with engine.begin() as connection:
        erasure.close_before(connection, site, horizon)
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
