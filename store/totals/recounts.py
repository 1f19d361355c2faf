"""Checking the rollups against the views, and mending them, while ingest goes on."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Engine, select, update

from ...core.periods import EARLIEST, midnight
from .. import sql
from ..tables import sites
from . import counters

ROLLUPS_A_STEP = 2_000

Day = tuple[datetime, datetime]


def days(connection: Connection, site_id: int, after: datetime = EARLIEST) -> Iterator[Day]:
    """The start and end of each of the site's days that has views or rollups."""
    while day := _next_day(connection, site_id, after):
        after = day[1]
        yield day


def verify(engine: Engine, site_id: int) -> Iterator[int]:
    """For each of the site's days, how many rollups differ from its views."""
    with engine.connect() as connection:
        for day in days(connection, site_id):
            yield sum(map(len, _differences(connection, site_id, day)))


def mend(engine: Engine, site_id: int) -> Iterator[int]:
    """Make the site's rollups equal its views, yielding for each day how many did not.

    That also completes a change of zone. It can be stopped at any point and run again.
    """
    changed_at = select(sites.c.zone_changed_at).where(sites.c.id == site_id)
    with engine.connect() as connection:
        zone_change = connection.scalar(changed_at)
    after = EARLIEST
    while True:
        with engine.begin() as reading:
            # This holds the zone still, and keeps a second recount from adding the same difference.
            reading.execute(changed_at.with_for_update(key_share=True))
            if not (day := _next_day(reading, site_id, after)):
                done = update(sites).filter_by(id=site_id, zone_changed_at=zone_change)
                reading.execute(done.values(zone_changed_at=None))
                return
            wrong = _mend_day(engine, reading, site_id, day)
        after = day[1]
        yield wrong


def drop_empty(connection: Connection, site_id: int, day: Day) -> None:
    connection.execute(sql.statement("drop_empty_rollups"), _of(site_id, day))


def _mend_day(engine: Engine, reading: Connection, site_id: int, day: Day) -> int:
    """Finding the difference is slow and locks nothing. Adding it is done in short steps."""
    with engine.begin() as connection:
        connection.execute(sql.statement("name_segments"), _of(site_id, day))
    wrong = 0
    for rows in _differences(reading, site_id, day):
        with engine.begin() as connection:
            given = {"differences": f"[{','.join(rows)}]"}
            wrong += connection.execute(sql.statement("mend_rollups"), given).scalar_one()
    with engine.begin() as connection:
        drop_empty(connection, site_id, day)
    return wrong


def _differences(connection: Connection, site_id: int, day: Day) -> Iterator[Sequence[str]]:
    in_steps = {"yield_per": ROLLUPS_A_STEP}
    statement = sql.statement("find_differences")
    return connection.scalars(statement, _of(site_id, day), execution_options=in_steps).partitions()


def _next_day(connection: Connection, site_id: int, after: datetime) -> Day | None:
    given = {"site": site_id, "after": after, "tiers": [*map(int, counters.KEPT_TIERS)]}
    found = connection.execute(sql.statement("find_next_day"), given).one()
    zone = ZoneInfo(found.timezone)
    return found.moment and (midnight(found.moment, zone), midnight(found.moment, zone, 1))


def _of(site_id: int, day: Day) -> dict[str, object]:
    return {"site": site_id, "since": day[0], "until": day[1], "alone": counters.rolled_up_alone()}
