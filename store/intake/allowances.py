"""How many new articles and labels beacons may still create today."""

from collections.abc import Collection
from datetime import date

from sqlalchemy import ARRAY, Connection, Text, any_, literal, select
from sqlalchemy.dialects.postgresql import insert

from ...core import dimensions
from ..tables import allowances, labels

# For each site and UTC day. Imports and `PUT /articles` have no limit.
LIMITS = {"articles": 250_000, "trait names": 100, "trait values": 5_000}
LIMITS |= {each.limit.plural: each.limit.a_day for each in dimensions.of_views() if each.limit}


def take(connection: Connection, site_id: int, kind: str, day: date, wanted: int) -> int:
    """How many of the wanted ones may be created. Others wait until this transaction ends."""
    statement = insert(allowances).values(site_id=site_id, kind=kind, day=day, asked=wanted)
    statement = statement.on_conflict_do_update(
        constraint=allowances.primary_key, set_={"asked": allowances.c.asked + wanted}
    )
    before = connection.execute(statement.returning(allowances.c.asked)).scalar_one() - wanted
    return max(0, min(wanted, LIMITS[kind] - before))


def admit(
    connection: Connection, site_id: int, kind: str, day: date | None, names: Collection[str]
) -> set[str]:
    """Those of the names that the site has had, or has room for that day. None has no limit."""
    named = labels.c.name == any_(literal(list(names), ARRAY(Text)))
    query = select(labels.c.name).filter_by(site_id=site_id, kind=kind).where(named)
    known = set(connection.scalars(query))
    new = sorted(set(names) - known)
    if new and day:
        new = new[: take(connection, site_id, kind, day, len(new))]
    if new:
        rows = [{"site_id": site_id, "kind": kind, "name": name} for name in new]
        connection.execute(insert(labels).on_conflict_do_nothing(), rows)
    return known | set(new)


def exceeded(connection: Connection, site_id: int, day: date) -> list[str]:
    query = select(allowances.c.kind, allowances.c.asked).filter_by(site_id=site_id, day=day)
    return sorted(kind for kind, asked in connection.execute(query) if asked > LIMITS[kind])
