"""TUNE (Lagun and Lalmas): LDA in which each topic also has a Dirichlet over mode shares.

The Gibbs sampler draws the documents' and the topics' distributions rather than integrating them
out. Tokens are then independent of each other, so a sweep is a few operations on arrays.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from ..modes.measures import Floats
from .documents import Integers
from .topics import ALPHA_SUM, BETA, Topics, tally

SWEEPS = 30
_SHARE_FLOOR = 0.005  # a Dirichlet has no density where a share is zero
_MAX_PRECISION = 1_000
_BLOCK = 4_096  # tokens at a time, so that their weights stay in the cache


@dataclass(frozen=True)
class Tune:
    topics: Topics
    means: Floats  # (topics, modes)

    def features(self, tokens: Integers, assigned: Integers | None = None) -> Floats:
        """A document's topic proportions, and then the mode shares that they predict."""
        proportions = self.topics.proportions(tokens, assigned)
        return np.concatenate([proportions, proportions @ self.means])


def fit(
    documents: Sequence[Integers],
    shares: Floats,
    start: Sequence[Integers],
    shape: tuple[int, int],
) -> tuple[Tune, list[Integers]]:
    """The model, and each token's topic. It starts from LDA's, and so needs few sweeps.

    `shape` is the number of words and of topics.
    """
    chance = np.random.default_rng(0)
    sizes = [len(tokens) for tokens in documents]
    words, assigned = np.concatenate(documents), np.concatenate(start)
    owners = np.repeat(np.arange(len(documents)), sizes)
    shares = (shares + _SHARE_FLOOR) / (shares + _SHARE_FLOOR).sum(axis=1, keepdims=True)
    by_document = tally(owners, assigned, (len(documents), shape[1]))
    for _ in range(SWEEPS):
        # Gamma draws are a Dirichlet's before scaling, which a document's weights do not need.
        document_weights = chance.standard_gamma(by_document + ALPHA_SUM / shape[1])
        document_weights *= _densities(dirichlets(by_document, shares), shares)
        word_weights = chance.standard_gamma(tally(words, assigned, shape) + BETA)
        word_weights /= word_weights.sum(axis=0)
        for first in range(0, len(words), _BLOCK):
            block = slice(first, first + _BLOCK)
            assigned[block] = _draw(
                document_weights[owners[block]] * word_weights[words[block]], chance
            )
        by_document = tally(owners, assigned, by_document.shape)
    concentrations = dirichlets(by_document, shares)
    means = concentrations / concentrations.sum(axis=1, keepdims=True)
    model = Tune(Topics(tally(words, assigned, shape)), means)
    return model, np.split(assigned, np.cumsum(sizes)[:-1])


def dirichlets(by_document: Integers, shares: Floats) -> Floats:
    """Each topic's parameters, (topics, modes), from the moments of its tokens' articles."""
    # One average article more, spread over all, or a topic could shrink onto a single one.
    weights = by_document + (1 + by_document.sum()) / len(by_document) ** 2
    weights = (weights / weights.sum(axis=0)).T
    means = weights @ shares
    variances = (weights @ shares**2 - means**2).sum(axis=1)
    precisions = (means * (1 - means)).sum(axis=1) / variances.clip(min=1e-12) - 1
    return means * precisions.clip(max=_MAX_PRECISION)[:, None]


def _densities(concentrations: Floats, shares: Floats) -> Floats:
    """Each topic's density at each article's shares, over that article's highest."""
    log_scales = gammaln(concentrations.sum(axis=1)) - gammaln(concentrations).sum(axis=1)
    logs = np.log(shares) @ (concentrations - 1).T + log_scales  # (articles, topics)
    return np.exp(logs - logs.max(axis=1, keepdims=True))


def _draw(weights: Floats, chance: np.random.Generator) -> Integers:
    """A column for each row, with a probability in proportion to its weight."""
    cumulative = weights.cumsum(axis=1)
    return (cumulative > cumulative[:, -1:] * chance.random((len(weights), 1))).argmax(axis=1)
