"""Who is reading now."""

from dataclasses import dataclass
from datetime import timedelta

from ..core.periods import EARLIEST, GRAIN, Period
from ..store.totals import readers_now, selections
from ..store.totals.rollups import Totals
from ..store.totals.selections import Selection
from . import contexts, figures, lists, projections
from .contexts import Context
from .figures import Figures, Heading, Mix, Scope
from .questions import DEFAULT_LIMIT

RECENT_QUARTERS = 12


@dataclass(kw_only=True)
class Recent:
    """What the last three hours brought."""

    recent_views: int
    recent_gated: int
    modes_projected: Mix | None
    trend: list[int]


@dataclass(kw_only=True)
class Open(Figures):
    """The figures of open views alone."""

    top_source: str | None


@dataclass(kw_only=True)
class OpenArticle(Recent, Open, Heading):
    pass


@dataclass(kw_only=True)
class Live(Recent, Open, Scope):
    reading_a_week_ago: int | None
    last_view_at: str | None
    articles: list[OpenArticle]
    pages: list[OpenArticle]


def now(context: Context, limit: int = DEFAULT_LIMIT) -> Live:
    """The open views, whenever they started, and what the last three hours brought each page."""
    contexts.checked_limit(limit)
    whole_site, *ranked = readers_now.by_page(context)
    shown = [
        *[totals for totals in ranked if not totals.is_page][:limit],
        *[totals for totals in ranked if totals.is_page][:limit],
    ]
    ids = [totals.key for totals in shown]
    headings, recent = context.headings(ids), _recent(context, ids)
    entries = [
        OpenArticle(**vars(headings[t.key]), **vars(_open(t)), **vars(recent[t.key])) for t in shown
    ]
    articles, pages, _ = lists.apart(shown, entries)
    return Live(
        **vars(context.scope(Period(context.now, context.now))),
        **vars(_open(whole_site)),
        **vars(_recent(context, None)[0]),
        reading_a_week_ago=context.cached_for_a_minute(_a_week_ago),
        last_view_at=context.local(context.now if ranked else context.last_view()),
        articles=articles,
        pages=pages,
    )


def _open(totals: Totals) -> Open:
    return Open(**vars(figures.of(totals)), top_source=totals.name)


def _recent(context: Context, ids: list[int] | None) -> dict[int, Recent]:
    """For each of these articles or, given None, for the whole site under 0."""
    if ids == []:
        return {}
    into_quarter = (context.now - EARLIEST) % GRAIN
    edges = [context.now - into_quarter - n * GRAIN for n in reversed(range(RECENT_QUARTERS))]
    selection = Selection(Period(edges[0], edges[-1] + GRAIN), ids)
    quarters = {key: [Totals()] * RECENT_QUARTERS for key in ids or [0]}
    grouping = selections.BY_ARTICLE_AND_TIME if ids else selections.BY_TIME
    for totals in context.over_time(selection, edges, grouping):
        key, position = totals.key if ids else (0, totals.key)
        quarters[key][position] = totals
    groups = [Totals.sum_of(key, parts) for key, parts in quarters.items()]
    mixes = projections.mixes(context, selection, groups, each=bool(ids))
    return {
        totals.key: Recent(
            recent_views=totals.held["views"],
            recent_gated=totals.held["gated"],
            modes_projected=mix,
            trend=_trend(quarters[totals.key], into_quarter / GRAIN),
        )
        for totals, mix in zip(groups, mixes, strict=True)
    }


def _trend(quarters: list[Totals], elapsed: float) -> list[int]:
    """The last quarter is made whole from the one before, or every line would end in a fall."""
    *whole, last = (totals.held["views"] for totals in quarters)
    return [*whole, last + round((1 - elapsed) * whole[-1])]


def _a_week_ago(context: Context) -> int | None:
    by_the_clock = context.now.astimezone(context.site.timezone) - timedelta(weeks=1)
    return readers_now.count_at(context.connection, context.site.id, by_the_clock)
