"""Checking the rollups against the views, and mending them, while ingest goes on."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Engine, select, text, update

from ...core.periods import EARLIEST, midnight
from .. import sql
from ..tables import sites

ROLLUPS_A_STEP = 2_000

_NEXT = text("""
    SELECT timezone, least(
        (SELECT min(started_at) FROM views WHERE site_id = :site AND started_at >= :after),
        (
            SELECT min(starts_at) FROM generate_series(0, 7) AS any_tier, LATERAL (
                SELECT min(starts_at) AS starts_at FROM rollups
                WHERE site_id = :site AND tier = any_tier AND starts_at >= :after
            ) AS firsts
        )
    ) AS moment
    FROM sites WHERE id = :site
""")

Day = tuple[datetime, datetime]


def days(connection: Connection, site_id: int) -> Iterator[Day]:
    """The start and end of each of the site's days that has views or rollups."""
    after = EARLIEST
    while day := _next_day(connection, site_id, after):
        after = day[1]
        yield day


def verify(engine: Engine, site_id: int) -> Iterator[int]:
    """For each of the site's days, how many rollups differ from its views."""
    with engine.connect() as connection:
        for day in days(connection, site_id):
            yield connection.execute(
                sql.statement("verify_rollups"), _of(site_id, day)
            ).scalar_one()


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
    differences = reading.execute(
        sql.statement("find_differences"),
        _of(site_id, day),
        execution_options={"yield_per": ROLLUPS_A_STEP},
    )
    wrong = 0
    for rows in differences.scalars().partitions():
        with engine.begin() as connection:
            given = {"differences": f"[{','.join(rows)}]"}
            wrong += connection.execute(sql.statement("mend_rollups"), given).scalar_one()
    with engine.begin() as connection:
        drop_empty(connection, site_id, day)
    return wrong


def _next_day(connection: Connection, site_id: int, after: datetime) -> Day | None:
    found = connection.execute(_NEXT, {"site": site_id, "after": after}).one()
    zone = ZoneInfo(found.timezone)
    return found.moment and (midnight(found.moment, zone), midnight(found.moment, zone, 1))


def _of(site_id: int, day: Day) -> dict[str, object]:
    return {"site": site_id, "since": day[0], "until": day[1]}
