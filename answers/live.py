"""Who is reading now."""

from datetime import timedelta

from ..core.periods import EARLIEST, GRAIN, Period
from ..store.totals import readers_now, selections
from ..store.totals.rollups import Totals
from ..store.totals.selections import Selection
from . import asking, figures, lists, projections
from .asking import Answer, Asking
from .questions import DEFAULT_LIMIT

RECENT_QUARTERS = 12


def now(ask: Asking, limit: int = DEFAULT_LIMIT) -> Answer:
    """The open views, whenever they started, and what the last three hours brought each page."""
    asking.checked_limit(limit)
    whole_site, *ranked = readers_now.by_page(ask)
    shown = [
        *[totals for totals in ranked if not totals.is_page][:limit],
        *[totals for totals in ranked if totals.is_page][:limit],
    ]
    ids = [totals.key for totals in shown]
    headings, recent = ask.headings(ids), _recent(ask, ids)
    entries = [headings[t.key] | _open(t) | recent[t.key] for t in shown]
    return {
        **ask.scope(Period(ask.now, ask.now)),
        **_open(whole_site),
        "reading_a_week_ago": ask.lately(_a_week_ago),
        "last_view_at": ask.local(ask.now if ranked else ask.last_view()),
        **_recent(ask, None)[0],
        **lists.apart(shown, entries),
    }


def _open(totals: Totals) -> Answer:
    return figures.of(totals) | {"top_source": totals.name}


def _recent(ask: Asking, ids: list[int] | None) -> dict[int, Answer]:
    """For each of these articles or, given None, for the whole site under 0."""
    if ids == []:
        return {}
    into_quarter = (ask.now - EARLIEST) % GRAIN
    edges = [ask.now - into_quarter - n * GRAIN for n in reversed(range(RECENT_QUARTERS))]
    selection = Selection(Period(edges[0], edges[-1] + GRAIN), ids)
    quarters = {key: [Totals()] * RECENT_QUARTERS for key in ids or [0]}
    grouping = selections.BY_ARTICLE_AND_TIME if ids else selections.BY_TIME
    for totals in ask.over_time(selection, edges, grouping):
        key, position = totals.key if ids else (0, totals.key)
        quarters[key][position] = totals
    groups = [Totals.sum_of(key, parts) for key, parts in quarters.items()]
    mixes = projections.mixes(ask, selection, groups, each=bool(ids))
    return {
        totals.key: {
            "recent_views": totals.held["views"],
            "recent_gated": totals.held["gated"],
            "modes_projected": mix,
            "trend": _trend(quarters[totals.key], into_quarter / GRAIN),
        }
        for totals, mix in zip(groups, mixes, strict=True)
    }


def _trend(quarters: list[Totals], elapsed: float) -> list[int]:
    """The last quarter is made whole from the one before, or every line would end in a fall."""
    *whole, last = (totals.held["views"] for totals in quarters)
    return [*whole, last + round((1 - elapsed) * whole[-1])]


def _a_week_ago(ask: Asking) -> int | None:
    by_the_clock = ask.now.astimezone(ask.site.timezone) - timedelta(weeks=1)
    return readers_now.count_at(ask.connection, ask.site.id, by_the_clock)
