"""Topics as counts of the words assigned to them, and LDA, which assigns them from text alone."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...core.progress import Progress, silent, tracked
from ..modes.measures import Floats
from .documents import Integers

PAPER_TOPICS = 50
ALPHA_SUM = 50  # the paper's priors: 50 / T for a document's topics,
BETA = 0.1  # and this for a topic's words

_LDA_ROUNDS, _SWEEPS_A_ROUND = 20, 10
_FOLD_IN_STEPS = 20


@dataclass(frozen=True)
class Topics:
    counts: Integers  # (words, topics)

    @classmethod
    def counted(
        cls, documents: Sequence[Integers], assigned: Sequence[Integers], shape: tuple[int, int]
    ) -> Self:
        return cls(tally(np.concatenate(documents), np.concatenate(assigned), shape))

    def proportions(self, tokens: Integers, assigned: Integers | None = None) -> Floats:
        """A document's expected topic proportions, found by EM so that they never vary.

        For a document that is in the counts, `assigned` gives its tokens' topics. They are taken
        out, so that it is read as a draft would be.
        """
        words, rows, repeats = np.unique(tokens, return_inverse=True, return_counts=True)
        counts, totals = self.counts[words], self._totals
        if assigned is not None:
            mine = tally(rows, assigned, counts.shape)
            counts, totals = counts - mine, totals - mine.sum(axis=0)
        likelihoods = (counts + BETA) / (totals + BETA * len(self.counts))  # (words, topics)
        weights = np.ones(len(totals))
        for _ in range(_FOLD_IN_STEPS):
            expected = weights * ((repeats / (likelihoods @ weights)) @ likelihoods)
            weights = expected + ALPHA_SUM / len(totals)
        return weights / weights.sum()

    @cached_property
    def _totals(self) -> Integers:
        return self.counts.sum(axis=0)


def count_for(articles: int) -> int:
    """The paper's number from a thousand articles up, and fewer for fewer."""
    return min(PAPER_TOPICS, max(5, articles // 20))


def lda(documents: Sequence[Integers], topics: int, progress: Progress = silent) -> list[Integers]:
    """Each token's topic, after collapsed Gibbs sampling."""
    # Its extension warns as it loads, and does not load where warnings are errors.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        import tomotopy

    model = tomotopy.LDAModel(k=topics, alpha=ALPHA_SUM / topics, eta=BETA, seed=0)
    model.optim_interval = 0  # keeps the priors as they are
    for tokens in filter(len, documents):
        model.add_doc(list(map(str, tokens.tolist())))
    for _ in tracked(progress, "Learning topics", range(_LDA_ROUNDS)):
        model.train(_SWEEPS_A_ROUND, workers=1)
    sampled = iter(model.docs)
    return [np.array(next(sampled).topics if len(tokens) else [], np.intp) for tokens in documents]


def tally(rows: Integers, columns: Integers, shape: tuple[int, ...]) -> Integers:
    """How often each pair of a row and a column occurs."""
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)
