"""Ranked lists: of articles, and of sections, authors, sources and the like."""

from collections.abc import Sequence
from dataclasses import replace

from ..core import periods
from ..core.errors import DwellError
from ..store.totals import selections
from ..store.totals.counters import Tier
from ..store.totals.rollups import Ranking, Totals
from ..store.totals.selections import BY_ARTICLE, Grouping, Selection
from . import asking, figures
from .asking import Answer, Asking
from .questions import Page, Question


def top(ask: Asking, question: Question, page: Page, compare: bool = False) -> Answer:
    selection = ask.select(_last_day_by_default(ask, question), grouping=BY_ARTICLE)
    ranking = asking.ranking(page)
    ranked = ask.grouped(selection, BY_ARTICLE, ranking)
    ids = [totals.key for totals in ranked]
    headings = ask.headings(ids)
    entries = [
        headings[totals.key] | figures.of(totals) | figures.recirculation(totals, selection)
        for totals in ranked
    ]
    answer = ask.scope(selection.period) | _paging(ranking, [t for t in ranked if not t.is_page])
    if compare:
        answer |= _compare(ask, replace(selection, articles=ids), BY_ARTICLE, ranked, entries)
    return answer | apart(ranked, entries)


def breakdown(
    ask: Asking,
    by: str,
    question: Question,
    page: Page,
    url: str | None = None,
    compare: bool = False,
) -> Answer:
    grouping = selections.BREAKDOWNS.get(by)
    if not grouping:
        raise DwellError(f"by is {by[:60]!r}. Choose from {', '.join(selections.BREAKDOWNS)}.")
    selection = ask.select(question if url else _last_day_by_default(ask, question), url, grouping)
    ranking = asking.ranking(page)
    by_article = Tier.ARTICLE in grouping.tier
    if ranking.order == "recirculation" and not by_article:
        raise DwellError("sort is recirculation, which only articles, sections and authors have.")
    ranked = ask.grouped(selection, grouping, ranking)
    entries = [
        {"name": totals.name or None}
        | figures.of(totals)
        | (figures.recirculation(totals, selection) if by_article else {"recirculation": None})
        for totals in ranked
    ]
    answer = ask.scope(selection.period) | {"by": by} | _paging(ranking, ranked)
    if compare:
        answer |= _compare(ask, selection, grouping, ranked, entries)
    return answer | {"groups": entries}


def apart(ranked: Sequence[Totals], entries: Sequence[Answer]) -> Answer:
    """Front pages and section lists have no body, and are listed apart."""
    lists: Answer = {"articles": [], "pages": []}
    for totals, entry in zip(ranked, entries, strict=True):
        lists["pages" if totals.is_page else "articles"].append(entry)
    return lists


def _last_day_by_default(ask: Asking, question: Question) -> Question:
    since = question.since or periods.day_before(question.until, ask.site.timezone, ask.now)
    return replace(question, since=since)


def _paging(ranking: Ranking, ranked: Sequence[Totals]) -> Answer:
    end = ranking.offset + len(ranked)
    more = bool(ranked) and end < ranked[0].listed
    # Past the end, nothing says how long the list is.
    total = ranked[0].listed if ranked else None if ranking.offset else 0
    return {"sort": ranking.order, "total": total, "next_offset": end if more else None}


def _compare(
    ask: Asking,
    selection: Selection,
    grouping: Grouping,
    ranked: Sequence[Totals],
    entries: Sequence[Answer],
) -> Answer:
    """Gives each entry its figures for the period before, and returns that period."""
    earlier = ask.before(selection, grouping)
    found = {totals.key: totals for totals in ask.grouped(earlier, grouping)}
    for totals, entry in zip(ranked, entries, strict=True):
        entry["before"] = figures.of(found.get(totals.key, Totals()))
    return {"before": ask.range(earlier.period)}
