"""Hidden gems and broken promises."""

from dataclasses import dataclass, replace

from ..store.totals import counters
from ..store.totals.selections import BY_ARTICLE
from . import contexts, figures
from .contexts import Context
from .figures import Figures, Heading, Scope
from .questions import DEFAULT_LIMIT, Question

LEAST_VIEWS = 20
LEAST_ARTICLES = 3
# A busy article can be surely, and yet hardly, off the usual. It must be off by this much of it.
LEAST_GAP = 0.2
_JUDGED_BY = ("views", "scored", "bodiless", "log_screens", "read", "long_read")


@dataclass(kw_only=True)
class Standout(Figures, Heading):
    """The share of reads and long reads: the usual, and an estimate with 90% bounds."""

    screens: float
    read_usual: float
    read_estimate: float
    read_low: float
    read_high: float


@dataclass(kw_only=True)
class Standouts(Scope):
    judged: int
    gems: list[Standout]
    broken_promises: list[Standout]


def of(context: Context, question: Question, limit: int = DEFAULT_LIMIT) -> Standouts:
    """The articles that are read far more, or less, than is usual for their length.

    Filters on articles narrow the lists. What is usual always comes from the whole site.
    """
    import numpy as np  # which other answers do without

    from ..models.modes import standouts

    contexts.checked_limit(limit)
    wanted = context.select(
        replace(question, since=question.since or "last7days"), None, BY_ARTICLE
    )
    everything = replace(wanted, passing=None)
    articles = context.grouped(everything, BY_ARTICLE, summed=_JUDGED_BY)
    judged = [t for t in articles if t.closed["scored"] >= LEAST_VIEWS and not t.is_page]
    scope = vars(context.scope(wanted.period))
    if len(judged) < LEAST_ARTICLES:
        return Standouts(**scope, judged=0, gems=[], broken_promises=[])

    views, reads, log_screens = np.array(
        [
            (
                t.closed["scored"],
                (t.closed["read"] + t.closed["long_read"]) / counters.POSTERIOR_SCALE,
                t.held["log_screens"] / t.held["scored"] / 1000,
            )
            for t in judged
        ]
    ).T
    shares = standouts.shrink(np.minimum(reads, views), views, log_screens)
    listed = np.ones(len(judged), bool)
    if wanted != everything:
        passing = context.grouped(wanted, BY_ARTICLE, summed=_JUDGED_BY)
        listed = np.isin([t.key for t in judged], [t.key for t in passing])

    def ranked(gaps: np.ndarray) -> list[Standout]:
        """The standouts, ranked by the gap that is left at the interval's cautious end."""
        far = listed & (gaps > LEAST_GAP * np.minimum(shares.usual, 1 - shares.usual))
        rows = [row for row in np.argsort(-gaps) if far[row]][:limit]
        if not rows:
            return []
        ids = [judged[row].key for row in rows]
        headings = context.headings(ids)
        in_full = {t.key: t for t in context.grouped(replace(everything, articles=ids), BY_ARTICLE)}
        return [
            Standout(
                **vars(headings[judged[row].key]),
                **vars(figures.of(in_full[judged[row].key])),
                screens=round(float(np.exp(log_screens[row])), 1),
                read_usual=round(float(shares.usual[row]), 4),
                read_estimate=round(float(shares.estimate[row]), 4),
                read_low=round(float(shares.low[row]), 4),
                read_high=round(float(shares.high[row]), 4),
            )
            for row in rows
        ]

    return Standouts(
        **scope,
        judged=int(listed.sum()),
        gems=ranked(shares.low - shares.usual),
        broken_promises=ranked(shares.usual - shares.high),
    )
