"""Semantic information gain: how near each paragraph brings the reader to the whole article."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import lsq_linear

from ...core.progress import Progress, in_threads, silent
from ..modes.measures import Floats
from .documents import Document, relative_depths
from .embedding import Embedding, unit

_OPENING = 3  # paragraphs whose own gain is a feature
_PARTS = 4
_GRID = np.linspace(0, 1, 101)
# These two bound the work on a very long text.
_MAX_PREFIXES = 32
_MAX_TOKENS = 2_500


@dataclass(frozen=True)
class Curve:
    depths: Floats  # (paragraphs,) the share of the words that are behind each one's end
    gains: Floats  # (paragraphs,) the cosine of the text up to there with the whole

    @cached_property
    def quadratic(self) -> Floats:
        """The a, b and c of ax² + bx + c, with a ≤ 0, c ≤ 1 and the peak at x ≤ 1."""
        # The peak is inside when the slope at the end, s = 2a + b, is not positive. With s in
        # place of b, each of the paper's constraints is a bound on one unknown.
        basis = np.column_stack([_GRID**2 - 2 * _GRID, _GRID, np.ones_like(_GRID)])
        a, s, c = lsq_linear(basis, self._interpolated, (-np.inf, [0, 0, 1]), method="bvls").x
        return np.array([a, s - 2 * a, c])

    @property
    def r_squared(self) -> float | None:
        """How well the quadratic fits the interpolated curve. None where that is flat."""
        errors = self._interpolated - np.polyval(self.quadratic, _GRID)
        variance = self._interpolated.var()
        return float(1 - np.mean(errors**2) / variance) if variance > 1e-12 else None

    @property
    def _interpolated(self) -> Floats:
        return np.interp(_GRID, self.depths, self.gains)


def curve(embedding: Embedding, document: Document) -> Curve | None:
    """A text's curve of information gain, or None if it has no known word."""
    if not len(document.tokens):
        return None
    depths = relative_depths(document.lengths)
    measured = np.arange(len(depths))
    if len(measured) > _MAX_PREFIXES:
        spread = depths.searchsorted(np.linspace(0, 1, _MAX_PREFIXES - _OPENING))
        measured = np.union1d(measured[:_OPENING], spread)
    stride = math.ceil(len(document.tokens) / _MAX_TOKENS)
    prefixes = (document.tokens[:end:stride] for end in document.ends[measured])
    vectors = unit(np.array([embedding.infer(prefix) for prefix in prefixes]))
    return Curve(depths, np.interp(depths, depths[measured], vectors @ vectors[-1]))


def learn(
    documents: Sequence[Document], wanted: int, progress: Progress = silent
) -> tuple[Embedding, list[Curve | None]]:
    """An embedding for drafts, and the curves of the first `wanted` documents.

    Doc2Vec recognises a text that it trained on from its first lines, which lifts the curve. A
    draft is always new to it, so each curve here comes from an embedding trained on other texts.
    """
    frequencies = np.bincount(np.concatenate([document.tokens for document in documents]))

    def without(part: int) -> Embedding:
        embedding = Embedding(frequencies)
        embedding.train([d.tokens for row, d in enumerate(documents) if row % _PARTS != part])
        return embedding

    def unseen(row: int) -> Curve | None:
        return curve(embeddings[row % _PARTS], documents[row])

    embeddings = in_threads(progress, "Learning Doc2Vec", without, range(_PARTS))
    return embeddings[0], in_threads(progress, "Measuring information gain", unseen, range(wanted))


def features(found: Curve | None) -> Floats:
    """The quadratic's terms and the opening paragraphs' gains."""
    if found is None:
        return np.full(3 + _OPENING, np.nan)
    return np.concatenate([found.quadratic, found.gains.take(range(_OPENING), mode="clip")])
