"""Checking the rollups against the views, and mending them."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, func, select, text

from . import database, sql
from .selections import EARLIEST, midnight

_ONE_AT_A_TIME = 0x6477656C6C03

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
    while (found := connection.execute(_NEXT, {"site": site_id, "after": after}).one()).moment:
        zone = ZoneInfo(found.timezone)
        after = midnight(found.moment, zone, 1)
        yield midnight(found.moment, zone), after


def verify(connection: Connection, site_id: int, day: Day) -> int:
    """How many of the day's rollups differ from its views."""
    return connection.execute(sql.statement("verify_rollups"), _of(site_id, day)).scalar_one()


def mend(connection: Connection, site_id: int, day: Day) -> int:
    """Make the day's rollups equal its views, and return how many did not."""
    database.hold_scoring_rules(connection)
    # Two at once would each add the difference.
    connection.execute(select(func.pg_advisory_xact_lock(_ONE_AT_A_TIME)))
    wrong = connection.execute(sql.statement("mend_rollups"), _of(site_id, day)).scalar_one()
    drop_empty(connection, site_id, day)
    return wrong


def mend_all(connection: Connection, site_id: int) -> None:
    for day in days(connection, site_id):
        mend(connection, site_id, day)


def drop_empty(connection: Connection, site_id: int, day: Day) -> None:
    connection.execute(sql.statement("drop_empty_rollups"), _of(site_id, day))


def _of(site_id: int, day: Day) -> dict[str, object]:
    return {"site": site_id, "since": day[0], "until": day[1]}
