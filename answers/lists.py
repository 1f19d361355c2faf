"""Ranked lists: of articles, and of sections, authors, sources and the like."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ..core import dimensions, periods, urls
from ..core.errors import DwellError
from ..store.totals import selections
from ..store.totals.rollups import Ranking, Totals
from ..store.totals.selections import BY_ARTICLE, Grouping, Selection
from . import contexts, figures
from .contexts import Context
from .figures import Figures, Heading, Range, Scope, absent
from .questions import Page, Question

T = TypeVar("T", bound=Heading)


@dataclass(kw_only=True)
class Entry(Figures):
    recirculation: float | None
    before: Figures | None = field(default_factory=absent)


@dataclass(kw_only=True)
class ListedArticle(Entry, Heading):
    pass


@dataclass(kw_only=True)
class Named:
    name: str | None


@dataclass(kw_only=True)
class Group(Entry, Named):
    pass


@dataclass(kw_only=True)
class Paged(Scope):
    sort: str
    total: int | None
    next_offset: int | None
    before: Range | None = field(default_factory=absent)


@dataclass(kw_only=True)
class Articles(Paged):
    articles: list[ListedArticle]
    pages: list[ListedArticle]
    broken_links: list[ListedArticle]


@dataclass(kw_only=True)
class Breakdown(Paged):
    by: str
    groups: list[Group]


def top(context: Context, question: Question, page: Page, compare: bool = False) -> Articles:
    selection = context.select(_last_day_by_default(context, question), grouping=BY_ARTICLE)
    ranking = contexts.ranking(page)
    ranked = context.grouped(selection, BY_ARTICLE, ranking)
    ids = [totals.key for totals in ranked]
    headings = context.headings(ids)
    entries = [
        ListedArticle(
            **vars(headings[totals.key]),
            **vars(figures.of(totals)),
            recirculation=figures.recirculation(totals, selection),
        )
        for totals in ranked
    ]
    paged = _paged(context, selection, ranking, [t for t in ranked if not t.is_page])
    if compare:
        listed = replace(selection, articles=ids)
        paged.before = _compare(context, listed, BY_ARTICLE, ranked, entries)
    articles, pages, broken = apart(ranked, entries)
    return Articles(**vars(paged), articles=articles, pages=pages, broken_links=broken)


def breakdown(
    context: Context,
    by: str,
    question: Question,
    page: Page,
    url: str | None = None,
    compare: bool = False,
) -> Breakdown:
    if by not in dimensions.ALL:
        raise DwellError(f"by is {by[:60]!r}. Choose from {', '.join(dimensions.ALL)}.")
    grouping = selections.by(dimensions.ALL[by])
    question = question if url else _last_day_by_default(context, question)
    selection, ranking = context.select(question, url, grouping), contexts.ranking(page)
    if ranking.order == "recirculation" and not grouping.by_article:
        raise DwellError("sort is recirculation, which only articles, sections and authors have.")
    ranked = context.grouped(selection, grouping, ranking)
    groups = [
        Group(
            name=totals.name or None,
            **vars(figures.of(totals)),
            recirculation=figures.recirculation(totals, selection) if grouping.by_article else None,
        )
        for totals in ranked
    ]
    paged = _paged(context, selection, ranking, ranked)
    if compare:
        paged.before = _compare(context, selection, grouping, ranked, groups)
    return Breakdown(**vars(paged), by=by, groups=groups)


def apart(ranked: Sequence[Totals], entries: Sequence[T]) -> tuple[list[T], list[T], list[T]]:
    """The entries of articles, of front pages and section lists, and of pages not found."""
    articles, pages, broken = [], [], []
    for totals, entry in zip(ranked, entries, strict=True):
        if entry.url and entry.url.endswith(urls.BROKEN):
            broken.append(replace(entry, url=entry.url.removesuffix(urls.BROKEN)))
        else:
            (pages if totals.is_page else articles).append(entry)
    return articles, pages, broken


def _last_day_by_default(context: Context, question: Question) -> Question:
    since = question.since or periods.day_before(question.until, context.site.timezone, context.now)
    return replace(question, since=since)


def _paged(
    context: Context, selection: Selection, ranking: Ranking, ranked: Sequence[Totals]
) -> Paged:
    end = ranking.offset + len(ranked)
    return Paged(
        **vars(context.scope(selection.period)),
        sort=ranking.order,
        # Past the end, nothing says how long the list is.
        total=ranked[0].listed if ranked else None if ranking.offset else 0,
        next_offset=end if ranked and end < ranked[0].listed else None,
    )


def _compare(
    context: Context,
    selection: Selection,
    grouping: Grouping,
    ranked: Sequence[Totals],
    entries: Sequence[Entry],
) -> Range:
    """Give each entry its figures for the period before, and return that period."""
    earlier = context.before(selection, grouping)
    found = {totals.key: totals for totals in context.grouped(earlier, grouping)}
    for totals, entry in zip(ranked, entries, strict=True):
        entry.before = figures.of(found.get(totals.key, Totals()))
    return context.range(earlier.period)
