"""Hidden gems and broken promises."""

from dataclasses import replace

import numpy as np

from ..models.modes import standouts
from ..store.totals import counters
from ..store.totals.selections import BY_ARTICLE
from . import asking, figures
from .asking import Answer, Asking
from .questions import DEFAULT_LIMIT, Question

LEAST_VIEWS = 20
LEAST_ARTICLES = 3
# A busy article can be surely, and yet hardly, off the usual. It must be off by this much of it.
LEAST_GAP = 0.2
_JUDGED_BY = ("views", "scored", "bodiless", "log_screens", "read", "long_read")


def of(ask: Asking, question: Question, limit: int = DEFAULT_LIMIT) -> Answer:
    """Filters on articles narrow the lists. What is usual always comes from the whole site."""
    asking.checked_limit(limit)
    wanted = ask.select(replace(question, since=question.since or "last7days"), None, BY_ARTICLE)
    everything = replace(wanted, passing=None)
    articles = ask.grouped(everything, BY_ARTICLE, summed=_JUDGED_BY)
    judged = [t for t in articles if t.closed["scored"] >= LEAST_VIEWS and not t.is_page]
    answer = ask.scope(wanted.period) | {"judged": 0, "gems": [], "broken_promises": []}
    if len(judged) < LEAST_ARTICLES:
        return answer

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
        passing = ask.grouped(wanted, BY_ARTICLE, summed=_JUDGED_BY)
        listed = np.isin([t.key for t in judged], [t.key for t in passing])

    def ranked(gaps: np.ndarray) -> list[Answer]:
        """By the gap that is left at the cautious end of the interval."""
        far = listed & (gaps > LEAST_GAP * np.minimum(shares.usual, 1 - shares.usual))
        rows = [row for row in np.argsort(-gaps) if far[row]][:limit]
        if not rows:
            return []
        ids = [judged[row].key for row in rows]
        headings = ask.headings(ids)
        in_full = {t.key: t for t in ask.grouped(replace(everything, articles=ids), BY_ARTICLE)}
        return [
            headings[judged[row].key]
            | figures.of(in_full[judged[row].key])
            | {"screens": round(float(np.exp(log_screens[row])), 1)}
            | {f"read_{n}": round(float(share[row]), 4) for n, share in shares._asdict().items()}
            for row in rows
        ]

    return answer | {
        "judged": int(listed.sum()),
        "gems": ranked(shares.low - shares.usual),
        "broken_promises": ranked(shares.usual - shares.high),
    }
