"""The statement that adds up a period's views by group, and ranks the groups.

Whole days come from the daily rollups, and the ragged ends from the quarters. Views that are not
yet rolled up come from their rows, as does whatever has no rollups.
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Double,
    FromClause,
    Select,
    Subquery,
    Text,
    any_,
    bindparam,
    cast,
    func,
    select,
    union_all,
)

from ...core.modes import MODES
from ..publishers import articles
from ..tables import views
from . import counters, facts, selections
from .counters import Tier
from .selections import Filters, Grouping

# From the columns of all of a group's views, and of its open ones, to what it is ranked by.
Order = Callable[[Any, Any], ColumnElement[Any]]


def _ratio(part: ColumnElement[Any], whole: ColumnElement[Any]) -> ColumnElement[float]:
    return cast(part, Double).op("/")(func.nullif(whole, 0))


def _share_of(*modes: str) -> Order:
    def order(held: Any, still_open: Any) -> ColumnElement[float]:
        def closed(name: str) -> ColumnElement[int]:
            return held[name] - func.coalesce(still_open[name], 0)

        return _ratio(sum(map(closed, modes[1:]), closed(modes[0])), closed("scored"))

    return order


ORDERS: dict[str, Order] = {
    "views": lambda held, _: held.views,
    "reading_now": lambda _, still_open: still_open.views,
    "dwell_mean": lambda held, _: _ratio(held.dwell_ms, held.views),
    "engaged_mean": lambda held, _: _ratio(held.engaged_ms, held.engaged_views),
    "depth_mean": lambda held, _: _ratio(held.depth_px, held.depth_views),
    "recirculation": lambda held, _: func.least(1, _ratio(held.led_on, held.views)),
    "reads": _share_of("read", "long_read"),
    **{mode: _share_of(mode) for mode in MODES},
}


@functools.lru_cache(maxsize=500)
def statement(filters: Filters, grouping: Grouping, summed: tuple[str, ...], order: str) -> Select:
    """The query for a page of groups: `held` and `open` as JSON, and the list's length."""
    tier = selections.tier(filters, grouping)

    def keyed(rows: FromClause, *more: ColumnElement[Any], many: bool = False) -> Select:
        group = grouping.of(rows)
        columns = group.key.label("key"), group.name.label("name"), *rows.c[summed], *more
        return (
            select(*columns).select_from(group.rows).where(*filters.on(rows, segments_first=many))
        )

    def added_up(rows: Subquery, *keys: str) -> Select:
        name = func.min(rows.c.name).label("name")
        return select(*rows.c[keys], name, *totals(rows, summed)).group_by(*rows.c[keys])

    # 1. What the rollups do not have, with the open views apart.
    counted = facts.of_views(_views_without_rollups(filters, tier))
    counted = keyed(counted, facts.is_open(counted).label("is_open")).subquery()
    unrolled = added_up(counted, "key", "is_open").cte("unrolled")
    still_open = select(unrolled).where(unrolled.c.is_open).subquery("still_open")
    # 2. That and the rollups together.
    parts = [select(*unrolled.c["key", "name", *summed])]
    if tier | Tier.DAY in counters.KEPT_TIERS:
        rolled_up = facts.of_rollups(tier, selections.dimensions_of(filters, grouping))
        many = tier == Tier.ARTICLE | Tier.SEGMENT and not filters.has_articles
        parts.append(keyed(rolled_up, many=many))
    together = union_all(*parts).subquery()
    held = added_up(together, "key").having(func.sum(together.c.views) > 0).subquery("held")
    # 3. One page of each list.
    is_broken = held.c.key.in_(articles.broken_links(bindparam("site")))
    window: dict[str, Any] = {
        "partition_by": (counters.is_page(held.c), is_broken) if grouping.pages_apart else None,
        "order_by": (
            ORDERS[order](held.c, still_open.c).desc().nulls_last(),
            held.c.views.desc(),
            held.c.key,
        ),
        "rows": (None, None),
    }
    ranked = select(
        held.table_valued().label("all_views"),
        still_open.table_valued().label("open_views"),
        func.count().over(**window).label("listed"),
        func.row_number().over(**window).label("rank"),
    )
    ranked = ranked.outerjoin_from(held, still_open, held.c.key == still_open.c.key).subquery().c
    return (
        select(
            cast(func.to_json(ranked.all_views), Text).label("held"),
            cast(func.to_json(ranked.open_views), Text).label("open"),
            ranked.listed,
        )
        .where(ranked.rank > bindparam("offset", type_=BigInteger))
        .where(ranked.rank <= bindparam("end", type_=BigInteger))
        .order_by(ranked.rank)
    )


def totals(rows: FromClause, names: Iterable[str]) -> list[ColumnElement[int]]:
    return [func.sum(rows.c[name]).label(name) for name in names]


def _views_without_rollups(filters: Filters, tier: Tier) -> Subquery:
    visible = facts.visible_views()
    sources = [(visible, facts.between(visible.c.started_at, "since", "until"))]
    if tier not in counters.KEPT_TIERS:
        closed = ~views.c.visible & (views.c.site_id == bindparam("site"))
        sources.append((views, closed & facts.in_ragged_ends(views.c.started_at)))
    queries = [select(rows).where(wanted) for rows, wanted in sources]
    if filters.has_articles:
        ids = any_(bindparam("articles"))
        queries = [
            query.where((rows.c.article_id == ids) | (rows.c.from_article == ids))
            for query, (rows, _) in zip(queries, sources, strict=True)
        ]
    return union_all(*queries).subquery()
