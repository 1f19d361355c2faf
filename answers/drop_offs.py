"""How far down an article its readers got."""

import itertools
from dataclasses import dataclass

from ..store.publishers import articles
from ..store.totals import counters
from ..store.totals.counters import REACH_STEPS
from .contexts import Context
from .figures import Scope
from .questions import Question


@dataclass
class Reach:
    """The share of closed views that saw at least so much of the body."""

    position: float
    reached: float | None


@dataclass
class ReachedParagraph(Reach):
    text: str


@dataclass(kw_only=True)
class DropOff(Scope):
    url: str | None
    views: int
    curve: list[Reach]
    paragraphs: list[ReachedParagraph]


def of(context: Context, url: str, question: Question) -> DropOff:
    from ..models.forecast.documents import paragraphs  # numpy, which other answers do without

    selection = context.select(question, url)
    stopped = counters.bins(context.whole(selection).closed["reach_bins"], REACH_STEPS + 1)
    views = sum(stopped)
    reached = [sum(stopped[step:]) / views for step in range(len(stopped)) if views]
    (content,) = articles.contents(context.connection, [*(selection.articles or ())])
    texts = paragraphs(content.text or "")
    # Pictures and headings are not known, so a paragraph is placed by the text before it.
    ends = list(itertools.accumulate(map(len, texts)))
    starts = [start / ends[-1] for start in [0, *ends][:-1]]
    return DropOff(
        **vars(context.scope(selection.period)),
        url=content.url,
        views=views,
        curve=[Reach(step / REACH_STEPS, round(share, 4)) for step, share in enumerate(reached)],
        paragraphs=[
            ReachedParagraph(round(start, 4), _between(reached, start) if views else None, text)
            for start, text in zip(starts, texts, strict=True)
        ],
    )


def _between(reached: list[float], position: float) -> float:
    step, part = divmod(position * REACH_STEPS, 1)
    return round(reached[int(step)] * (1 - part) + reached[int(step) + 1] * part, 4)
