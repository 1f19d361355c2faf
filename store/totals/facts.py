"""Views and rollups as rows of one shape: an article, a start, dimensions and counters."""

from typing import Any

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Integer,
    Select,
    Subquery,
    bindparam,
    cast,
    column,
    func,
    null,
    select,
    true,
    union_all,
)
from sqlalchemy.types import UserDefinedType

from ...core.dimensions import Dimension
from ..tables import rollups, segments, views
from . import counters
from .counters import Tier

_SITE = bindparam("site", type_=Integer)
_DIMENSIONS = ("device", "source", "referrer", "traits", "dimensions")


class _ViewRow(UserDefinedType):
    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return views.name


def visible_views() -> FromClause:
    """The site's views that are not rolled up yet."""
    return func.visible_views(_SITE).table_valued(*(column(c.name, c.type) for c in views.c))


def is_open(rows: FromClause) -> ColumnElement[bool]:
    """Whether a view is open now. The parameters are those of `views.open_window`."""
    heard = (rows.c.seen_at > bindparam("open_after")) & (rows.c.seen_at <= bindparam("future"))
    return rows.c.visible & heard


def between(time: ColumnElement[Any], since: str, until: str) -> ColumnElement[bool]:
    """Whether a time lies from one parameter up to another."""
    return (time >= bindparam(since)) & (time < bindparam(until))


def in_ragged_ends(time: ColumnElement[Any]) -> ColumnElement[bool]:
    """Whether a time is in the period, but outside its whole days."""
    return between(time, "since", "days_since") | between(time, "days_until", "until")


def dimensions_of(rows: FromClause) -> list[ColumnElement[Any]]:
    """Those of views, as segments have them."""
    host = func.referring_host(rows.c.referrer).label("referrer")
    return [host if name == "referrer" else rows.c[name] for name in _DIMENSIONS]


def of_views(rows: Subquery) -> Subquery:
    """What views add to the counters. `rows` has every column of `views`."""
    counted = func.view_counters(cast(rows.table_valued(), _ViewRow()), 1)
    counted = counted.table_valued("article_id", *counters.ALL)
    about = rows.c.started_at.label("starts_at"), *rows.c["seen_at", "visible"]
    return select(counted, *about, *dimensions_of(rows)).join_from(rows, counted, true()).subquery()


def of_rollups(tier: Tier, used: set[Dimension]) -> Subquery:
    """A period's whole days, and the quarters at its ragged ends if those are kept."""
    if tier == Tier.ALONE:
        return _of_lone_dimension(*used)
    wanted = _in_whole_days(tier)
    if tier in counters.KEPT_TIERS:
        wanted |= _is_of(tier) & in_ragged_ends(rollups.c.starts_at)
    return _rollups(wanted, by_segment=Tier.SEGMENT in tier).subquery()


def _of_lone_dimension(dimension: Dimension) -> Subquery:
    """Views without a value have no rollups of their own. They are the site's, less the others."""
    named = _rollups(_in_whole_days(Tier.ALONE), by_segment=True)
    named = named.where(segments.c.dimensions.has_key(dimension.name))
    place, sums = rollups.c["article_id", "starts_at"], rollups.c[counters.ALL]
    return union_all(
        named.with_only_columns(*place, segments.c.dimensions, *sums),
        named.with_only_columns(*place, null(), *(-counter for counter in sums)),
        _rollups(_in_whole_days(Tier(0)), by_segment=False).with_only_columns(
            *place, null(), *sums
        ),
    ).subquery()


def _rollups(wanted: ColumnElement[bool], *, by_segment: bool) -> Select:
    query = select(rollups).where(rollups.c.site_id == _SITE, wanted)
    if not by_segment:
        return query
    same = (segments.c.site_id == _SITE) & (segments.c.id == rollups.c.segment)
    # With an inner join, the planner expects far too few rows from a filter, and sorts them.
    return query.add_columns(*segments.c[_DIMENSIONS]).outerjoin_from(rollups, segments, same)


def _in_whole_days(tier: Tier) -> ColumnElement[bool]:
    return _is_of(tier | Tier.DAY) & between(rollups.c.starts_at, "days_since", "days_until")


def _is_of(tier: Tier) -> ColumnElement[bool]:
    return rollups.c.tier == int(tier)
