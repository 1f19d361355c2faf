"""Reading the rollups."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from . import sql, views
from .sites import Site
from .tables import COUNTERS, MODES

GRAIN = timedelta(minutes=15)
EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)
POSTERIOR_SCALE = 1e9

Counters = Mapping[str, int]
NOTHING: Counters = dict.fromkeys(COUNTERS, 0)

_CLOSED_SCORED = "nullif(held.scored - coalesce(open.scored, 0), 0)"
ORDERS = {
    "views": "held.views",
    "reading_now": "open.views",
    "dwell_mean": "held.dwell_ms::float8 / held.views",
    "engaged_mean": "held.engaged_ms::float8 / nullif(held.engaged_views, 0)",
    "depth_mean": "held.depth_px::float8 / nullif(held.depth_views, 0)",
    **{m: f"(held.{m} - coalesce(open.{m}, 0))::float8 / {_CLOSED_SCORED}" for m in MODES},
}


@dataclass(frozen=True)
class Period:
    """The views that started in [since, until). Both lie on the GRAIN; None is unbounded."""

    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True)
class Totals:
    article_id: int | None = None  # None for a whole site
    held: Counters = field(default_factory=lambda: NOTHING)  # every view, as last seen
    open: Counters = field(default_factory=lambda: NOTHING)  # those of them that are still open


def for_site(connection: Connection, site: Site, period: Period, now: datetime) -> Totals:
    scope = {"rollup_scope": "article_id IS NULL", "view_scope": "true", "view_group": "NULL::int"}
    return next(iter(_totals(connection, site, period, now, scope)), Totals())


def for_article(
    connection: Connection, site: Site, article_id: int, period: Period, now: datetime
) -> Totals:
    scope = _by_article("article_id = :article")
    found = _totals(connection, site, period, now, scope, article=article_id)
    return next(iter(found), Totals(article_id))


def top(
    connection: Connection, site: Site, period: Period, now: datetime, order: str, limit: int
) -> list[Totals]:
    """The first `limit` articles, and the first `limit` pages with no body, by one of ORDERS."""
    scope = _by_article("article_id IS NOT NULL")
    return _totals(connection, site, period, now, scope, order=order, limit=limit)


def open_now(connection: Connection, site: Site, now: datetime) -> list[Totals]:
    """Open views alone: the site's, then each page's from the busiest down."""
    parameters = {"site": site.id, "open_after": now - views.OPEN_FOR}
    totals = []
    for row in connection.execute(sql.statement("open_views"), parameters).mappings():
        counters = {name: row[name] or 0 for name in COUNTERS}
        totals.append(Totals(row["article_id"], counters, counters))
    return totals


def _by_article(condition: str) -> dict[str, str]:
    return {"rollup_scope": condition, "view_scope": condition, "view_group": "article_id"}


def _totals(
    connection: Connection,
    site: Site,
    period: Period,
    now: datetime,
    scope: dict[str, str],
    *,
    order: str = "views",
    limit: int = 1,
    article: int | None = None,
) -> list[Totals]:
    since, until = period.since or EARLIEST, period.until or LATEST
    days_since = min(_midnight(since - GRAIN, site.timezone, days_later=1), until)
    days_until = max(_midnight(until, site.timezone), days_since)
    parameters = {
        "site": site.id,
        "article": article,
        "since": since,
        "until": until,
        "days_since": days_since,
        "days_until": days_until,
        "open_after": now - views.OPEN_FOR,
        "limit": limit,
    }
    statement = sql.statement("totals", rolled_up=False, order=ORDERS[order], **scope)
    rows = connection.execute(statement, parameters)
    return [Totals(row.article_id, row.held, row.open or NOTHING) for row in rows]


def _midnight(moment: datetime, zone: ZoneInfo, days_later: int = 0) -> datetime:
    day = moment.astimezone(zone).date() + timedelta(days=days_later)
    return datetime.combine(day, time(), zone).astimezone(UTC)
