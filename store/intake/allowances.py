"""How many new articles and labels beacons may still create today."""

from collections.abc import Collection, Container
from datetime import date

from sqlalchemy import ARRAY, Connection, Text, func, literal, select, update
from sqlalchemy.dialects.postgresql import insert

from ...core import dimensions
from ..postgres.batches import among
from ..tables import allowances, labels

# For each site and UTC day. Imports, feeds and `PUT /articles` have no limit.
LIMITS = {
    "articles": 250_000,
    "trait names": 100,
    "trait values": 5_000,
    "trait combinations": 5_000,
}
LIMITS |= {each.limit.plural: each.limit.a_day for each in dimensions.of_views() if each.limit}
# Past a limit, as many again are kept for names that several views bring. Junk seldom repeats.
_RESERVE = "recurring "


def _take(connection: Connection, site_id: int, kind: str, day: date, wanted: int) -> int:
    """How many of the wanted ones may be created. Others wait until this transaction ends."""
    statement = insert(allowances).values(site_id=site_id, kind=kind, day=day, asked=wanted)
    statement = statement.on_conflict_do_update(
        constraint=allowances.primary_key, set_={"asked": allowances.c.asked + wanted}
    )
    before = connection.execute(statement.returning(allowances.c.asked)).scalar_one() - wanted
    return max(0, min(wanted, LIMITS[kind.removeprefix(_RESERVE)] - before))


def take(
    connection: Connection,
    site_id: int,
    kind: str,
    day: date,
    names: Collection[str],
    recurring: Container[str],
) -> list[str]:
    """Those of these new names that there is room for."""
    ordered = sorted(names, key=lambda name: name not in recurring)
    allowed = _take(connection, site_id, kind, day, len(ordered))
    waiting = [name for name in ordered[allowed:] if name in recurring]
    reserved = _take(connection, site_id, _RESERVE + kind, day, len(waiting)) if waiting else 0
    return ordered[:allowed] + waiting[:reserved]


def admit(
    connection: Connection,
    site_id: int,
    kind: str,
    day: date | None,
    names: Collection[str],
    recurring: Container[str],
) -> set[str]:
    """Those of the labels that the site has had, or has room for that day. None has no limit."""
    query = select(labels.c.name).filter_by(site_id=site_id, kind=kind)
    known = set(connection.scalars(query.where(among(labels.c.name, names))))
    new = sorted(set(names) - known)
    if new and day:
        new = sorted(take(connection, site_id, kind, day, new, recurring))
    if new:
        rows = select(literal(site_id), literal(kind), func.unnest(literal(new, ARRAY(Text))))
        connection.execute(insert(labels).from_select([*labels.c], rows).on_conflict_do_nothing())
    return known | set(new)


def give_back(connection: Connection, site_id: int, kind: str, freed: int) -> None:
    """Make room for as many names as were deleted."""
    if freed and kind in LIMITS:
        left = func.greatest(0, func.least(allowances.c.asked, LIMITS[kind]) - freed)
        own = update(allowances).filter_by(site_id=site_id).values(asked=left)
        connection.execute(own.where(allowances.c.kind.in_([kind, _RESERVE + kind])))


def exceeded(connection: Connection, site_id: int, day: date) -> list[str]:
    query = select(allowances.c.kind, allowances.c.asked).filter_by(site_id=site_id, day=day)
    rows = connection.execute(query)
    return sorted(kind for kind, asked in rows if kind in LIMITS and asked > LIMITS[kind])
