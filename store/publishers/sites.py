"""Sites: their hosts and time zones. Hosts arrive here without port or `www.`."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from sqlalchemy import Connection, column, func, insert, select, table, update

from ...core.errors import DwellError, NotFoundError
from ...core.sites import Site
from ..postgres import locks
from ..tables import hosts, sites

_ADDING = 0x6477656C6C03
_ZONES = table("pg_timezone_names", column("name"))


_EVERY = (
    select(*sites.c["id", "name", "timezone", "excluded_paths"])
    .add_columns(*sites.c["ignored_parameters", "excluded_networks"])
    .add_columns(func.array_agg(hosts.c.host).label("hosts"))
    .join(hosts)
    .group_by(sites.c.id)
    .order_by(sites.c.name)
)


def every(connection: Connection) -> list[Site]:
    """All the sites, in the order of their names."""
    return [
        Site(
            row.id,
            row.name,
            ZoneInfo(row.timezone),
            frozenset(row.hosts),
            tuple(row.excluded_paths),
            tuple(row.ignored_parameters),
            tuple(row.excluded_networks),
        )
        for row in connection.execute(_EVERY)
    ]


def get(connection: Connection, site_id: int) -> Site:
    return next(site for site in every(connection) if site.id == site_id)


def by_host(connection: Connection) -> dict[str, Site]:
    return {host: site for site in every(connection) for host in site.hosts}


def unknown_host(host: str) -> str:
    return f"{host} is not a site. Add it with: dwellctl site add {host}"


def find(connection: Connection, host: str | None) -> Site:
    """The site with this host or, given none, the only site."""
    known = by_host(connection)
    if host:
        if host not in known:
            raise NotFoundError(unknown_host(host))
        return known[host]
    names = sorted({site.name for site in known.values()})
    if not names:
        raise NotFoundError("There is no site yet. Add one with: dwellctl site add HOST")
    if len(names) > 1:
        raise DwellError(f"There are several sites. Choose one with --site: {', '.join(names)}")
    return known[names[0]]


def add(
    connection: Connection, host: str, aliases: Sequence[str] = (), timezone: str | None = None
) -> Site:
    """Register a site. For one that exists, add the aliases and change the zone if given.

    After a change of zone, commit at once and then run `recounts.mend`.
    """
    zone = _known_zone(connection, timezone) if timezone else None
    connection.execute(select(func.pg_advisory_xact_lock(_ADDING)))
    known = by_host(connection)
    if host in known:
        site_id = known[host].id
    else:
        new_site = insert(sites).values(name=host, timezone=zone or "UTC").returning(sites.c.id)
        site_id = connection.execute(new_site).scalar_one()
    for name in dict.fromkeys([host, *aliases]):
        if name not in known:
            connection.execute(insert(hosts).values(host=name, site_id=site_id))
        elif known[name].id != site_id:
            raise DwellError(f"{name} already belongs to {known[name].name}. Leave that alias out.")
    if zone and host in known and zone != known[host].timezone.key:
        _change_zone(connection, site_id, zone)
    return find(connection, host)


def zone_of(connection: Connection, site_id: int) -> ZoneInfo:
    return ZoneInfo(connection.scalars(select(sites.c.timezone).filter_by(id=site_id)).one())


def blurred_days(connection: Connection, site_id: int) -> list[datetime]:
    return connection.scalars(select(sites.c.blurred_days).filter_by(id=site_id)).one()


def pruned_before(connection: Connection, site_id: int) -> datetime | None:
    return connection.scalar(select(sites.c.pruned_before).where(sites.c.id == site_id))


def has_its_days(connection: Connection, site: Site) -> bool:
    """Whether the daily rollups are those of this zone, which is not so during a change of zone."""
    settled = select(sites.c.zone_changed_at.is_(None) & (sites.c.timezone == site.timezone.key))
    return bool(connection.scalar(settled.where(sites.c.id == site.id)))


def changing_zone(connection: Connection, longer_than: timedelta) -> Sequence[int]:
    """The ids of the sites whose days have waited so long for their recount."""
    waiting = sites.c.zone_changed_at < func.now() - longer_than
    return connection.scalars(select(sites.c.id).where(waiting)).all()


def require_its_days(connection: Connection, site: Site) -> None:
    if not has_its_days(connection, site):
        raise DwellError(
            f"{site.name}'s days are not yet recounted in its new time zone. "
            f"If that was cut short, finish it with: dwellctl site add {site.name}"
        )


def set_fetch_origin(connection: Connection, host: str, origin: str | None) -> None:
    connection.execute(update(hosts).where(hosts.c.host == host).values(fetch_origin=origin))


def _known_zone(connection: Connection, name: str) -> str:
    # Postgres reads a name such as CET as a fixed offset, so only places will do.
    places = {zone.lower(): zone for zone in available_timezones() if "/" in zone}
    zone = {**places, "utc": "UTC"}.get(name.lower())
    in_postgres = select(_ZONES).where(_ZONES.c.name == zone)
    if not zone or not connection.scalar(in_postgres):
        raise DwellError(f"{name} is not a time zone. Give UTC or a name such as Europe/Berlin.")
    return zone


def _change_zone(connection: Connection, site_id: int, zone: str) -> None:
    unpruned = update(sites).where(sites.c.id == site_id, sites.c.pruned_before.is_(None))
    if not connection.execute(unpruned.values(timezone=zone, zone_changed_at=func.now())).rowcount:
        raise DwellError(
            "This site's pruned views are kept only as totals by its days, "
            "so its time zone cannot change."
        )
    locks.pause_scoring(connection)
