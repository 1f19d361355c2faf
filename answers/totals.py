"""One article's figures, or the whole site's: in all, and over time."""

from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from ..core import periods
from ..core.periods import GRAIN, Period
from ..store.publishers import articles
from ..store.totals import counters
from ..store.totals.rollups import Totals
from ..store.totals.selections import Selection
from . import figures, projections
from .contexts import Context
from .figures import Figures, Heading, Mix, Range, Scope, absent
from .questions import Question


@dataclass(kw_only=True)
class WithMedians(Figures):
    dwell_median: float | None
    engaged_median: float | None


@dataclass(kw_only=True)
class Before(WithMedians, Range):
    pass


@dataclass(kw_only=True)
class Summary(WithMedians, Scope):
    before: Before | None = field(default_factory=absent)


@dataclass(kw_only=True)
class Headline:
    title: str
    since: str | None


@dataclass(kw_only=True)
class ArticleSummary(WithMedians, Heading, Scope):
    recirculation: float | None
    modes_projected: Mix | None
    before: Before | None = field(default_factory=absent)
    authors: list[str]
    tags: list[str]
    image: str | None
    headlines: list[Headline]


@dataclass(kw_only=True)
class Timed:
    at: str


@dataclass(kw_only=True)
class Point(Figures, Timed):
    pass


@dataclass(kw_only=True)
class Series(Scope):
    interval: str
    points: list[Point]


def summary(context: Context, question: Question, compare: bool = False) -> Summary:
    selection = context.select(question)
    scope, totals = context.scope(selection.period), context.whole(selection)
    answer = Summary(**vars(scope), **vars(_with_medians(totals)))
    if compare:
        answer.before = _before(context, selection)
    return answer


def article(
    context: Context, url: str, question: Question, compare: bool = False
) -> ArticleSummary:
    selection = context.select(question, url)
    ((article_id, heading),) = context.headings([*(selection.articles or ())]).items()
    known = articles.particulars(context.connection, article_id)
    headlines = [
        Headline(
            title=each["title"],
            since=context.local(msgspec.convert(each["since"], datetime | None)),
        )
        for each in known.headlines
    ]
    totals = context.whole(selection)
    answer = ArticleSummary(
        **vars(context.scope(selection.period)),
        **vars(heading),
        **vars(_with_medians(totals)),
        recirculation=figures.recirculation(totals, selection),
        modes_projected=projections.mixes(context, selection, [totals], each=False)[0],
        authors=[name for name in known.authors if name],
        tags=known.tags or [],
        image=known.image,
        headlines=headlines,
    )
    if compare:
        answer.before = _before(context, selection)
    return answer


def series(
    context: Context, question: Question, url: str | None = None, interval: str | None = None
) -> Series:
    """The figures for each interval. A range with an open end stops where the views do."""
    selection = context.select(question, url)
    given, zone = selection.period, context.site.timezone
    extent = given if given.since and given.until else context.extent(selection.articles)
    since, until = given.since or extent.since, given.until or extent.until
    if not (since and until and since < until):
        return Series(**vars(context.scope(given)), interval=interval or "day", points=[])
    finest = context.during(selection, Period(since + GRAIN)).period.since == since + GRAIN
    interval = interval or periods.fitting_interval(since, until)
    if not finest and interval in ("quarter", "hour"):
        interval = "day"
    selection = context.during(selection, Period(since, until))
    edges = periods.edges(*selection.period.bounds, interval, zone)
    found = {totals.key: totals for totals in context.over_time(selection, edges)}
    points = [
        Point(at=context.time(edge), **vars(figures.of(found.get(position, Totals()))))
        for position, edge in enumerate(edges)
    ]
    return Series(**vars(context.scope(selection.period)), interval=interval, points=points)


def _with_medians(totals: Totals) -> WithMedians:
    dwell, engaged = (
        counters.median_seconds(totals.held[n]) for n in ("dwell_bins", "engaged_bins")
    )
    return WithMedians(
        **vars(figures.of(totals)),
        dwell_median=dwell and round(dwell, 1),
        engaged_median=engaged and round(engaged, 1),
    )


def _before(context: Context, selection: Selection) -> Before:
    earlier = context.before(selection)
    return Before(
        **vars(context.range(earlier.period)), **vars(_with_medians(context.whole(earlier)))
    )
