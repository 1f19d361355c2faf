"""One article's figures, or the whole site's: in all, over time, and down the page."""

import itertools
from dataclasses import replace

from ..core import periods
from ..core.periods import GRAIN, Period
from ..store.publishers import articles
from ..store.totals import counters, selections
from ..store.totals.rollups import Totals
from ..store.totals.selections import Selection
from . import figures, projections
from .asking import Answer, Asking
from .questions import Question


def summary(ask: Asking, question: Question, compare: bool = False) -> Answer:
    selection = ask.select(question)
    answer = ask.scope(selection.period) | figures.with_medians(ask.whole(selection))
    return answer | (_before(ask, selection) if compare else {})


def article(ask: Asking, url: str, question: Question, compare: bool = False) -> Answer:
    selection = ask.select(question, url)
    (heading,) = ask.headings([*(selection.articles or ())]).values()
    totals = ask.whole(selection)
    return {
        **ask.scope(selection.period),
        **heading,
        **figures.with_medians(totals),
        **figures.recirculation(totals, selection),
        "modes_projected": projections.mixes(ask, selection, [totals], each=False)[0],
        **(_before(ask, selection) if compare else {}),
    }


def series(
    ask: Asking, question: Question, url: str | None = None, interval: str | None = None
) -> Answer:
    """A range with an open end stops where the views do."""
    selection = ask.select(question, url)
    given, zone = selection.period, ask.site.timezone
    extent = given if given.since and given.until else ask.extent(selection.articles)
    since, until = given.since or extent.since, given.until or extent.until
    if not (since and until and since < until):
        return ask.scope(given) | {"interval": interval or "day", "points": []}
    finest = ask.covered(Period(since + GRAIN), selection.tier).since == since + GRAIN
    interval = interval or periods.fitting_interval(since, until)
    if not finest and interval in ("quarter", "hour"):
        interval = "day"
    period = ask.covered(Period(since, until), selection.tier)
    edges = periods.edges(*period.bounds, interval, zone)
    found = {t.key: t for t in ask.over_time(replace(selection, period=period), edges)}
    points = [
        {"at": ask.local(edge)} | figures.of(found.get(position, Totals()))
        for position, edge in enumerate(edges)
    ]
    return ask.scope(period) | {"interval": interval, "points": points}


def drop_off(ask: Asking, url: str, question: Question) -> Answer:
    """The share of closed views that saw at least so much of the body."""
    from ..models.forecast.documents import paragraphs  # numpy, which other answers do without

    selection = ask.select(question, url)
    stopped = counters.bins(ask.whole(selection).closed["reach_bins"], counters.REACH_STEPS + 1)
    views = sum(stopped)
    reached = [views and sum(stopped[step:]) / views for step in range(len(stopped))]
    (content,) = articles.contents(ask.connection, [*(selection.articles or ())])
    texts = paragraphs(content.text or "")
    # Pictures and headings are not known, so a paragraph is placed by the text before it.
    ends = list(itertools.accumulate(map(len, texts)))
    starts = [start / ends[-1] for start in [0, *ends][:-1]]
    return ask.scope(selection.period) | {
        "url": content.url,
        "views": views,
        "curve": [
            {"position": step / counters.REACH_STEPS, "reached": round(share, 4)}
            for step, share in enumerate(reached if views else ())
        ],
        "paragraphs": [
            {
                "position": round(start, 4),
                "reached": round(_between(reached, start), 4) if views else None,
                "text": text,
            }
            for start, text in zip(starts, texts, strict=True)
        ],
    }


def _between(reached: list[float], position: float) -> float:
    step, part = divmod(position * counters.REACH_STEPS, 1)
    return reached[int(step)] * (1 - part) + reached[int(step) + 1] * part


def _before(ask: Asking, selection: Selection) -> Answer:
    earlier = ask.before(selection, selections.WHOLE)
    return {"before": ask.range(earlier.period) | figures.with_medians(ask.whole(earlier))}
