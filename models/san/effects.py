"""The simple part of the model: a ridge regression of log dwell that can be continued.

Every effect keeps its mean and its precision, which is its prior's plus the weight of the views
behind it. Old views fade by a half-life, and new ones are fitted with the old effects as prior.
"""

import functools
import math
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from .lookup import Lookup
from .views import DAY, Views

HALF_LIVES = (0.5, 1, 2, 4, 8, 16, 64)  # days
MAX_EFFECTS = 2_000_000

_DAY_SPREAD = 0.05  # how far log dwell usually moves from one day to the next
_FAINTEST = 0.01
_OUTLIER = 2.5  # standard deviations


class Kind(IntEnum):
    FIXED = 0  # the intercept, log length and a lack of text
    READER = 1
    READER_SLOPE = 2  # on log length
    CONTEXT = 3
    LABEL = 4
    ARTICLE = 5


_INTERCEPT, _LENGTH, _NO_TEXT = 1, 2, 3


class Parts(NamedTuple):
    """An estimate of log dwell, by what it rests on."""

    usual: np.ndarray  # this reader, in this context, on any article of this length
    labels: np.ndarray
    article: np.ndarray
    familiarity: np.ndarray  # from 0 for an unseen article to 1 for one with many views
    known_reader: np.ndarray
    # The variances of these estimates, as multiples of the noise:
    reader_doubt: np.ndarray
    article_doubt: np.ndarray

    @property
    def total(self) -> np.ndarray:
        return self.usual + self.labels + self.article


class _Terms(NamedTuple):
    """The non-zero entries of a design matrix."""

    view: np.ndarray
    key: np.ndarray  # with its kind in the lowest three bits
    value: np.ndarray


@dataclass(frozen=True)
class Effects:
    typical_log_length: float
    half_life: float = HALF_LIVES[-1]
    priors: np.ndarray = field(default_factory=lambda: np.array([0.01, 3, 30, 30, 30, 10]))
    noise: float = 1.0  # the variance of what no effect explains
    as_of: float = 0.0
    keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    means: np.ndarray = field(default_factory=lambda: np.empty(0))
    precisions: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def blank(cls, views: Views) -> "Effects":
        lengths = views.corpus.lengths[views.article]
        return cls(float(np.log(lengths[lengths > 0]).mean()) if lengths.any() else 0.0)

    @classmethod
    def tuned_on(cls, views: Views) -> "Effects":
        """Effects that have learned nothing, with priors and a half-life to suit these views."""
        blank = _with_priors_for(cls.blank(views), views)
        earlier = views.time <= np.quantile(views.time, 0.8)
        if earlier.all():
            return blank
        problem, later = _Problem(blank, views[earlier]), views[~earlier]

        def error(half_life: float) -> float:
            fitted = problem.solve(replace(blank, half_life=half_life))
            return float(np.abs(fitted.estimate(later).total - later.log_dwell).mean())

        # Of those that do about as well, the longest, which remembers the most readers.
        errors = {half_life: error(half_life) for half_life in HALF_LIVES}
        half_life = max(h for h in errors if errors[h] <= 1.001 * min(errors.values()))
        # Effects that drift look small over a long time, so size them over the time that counts.
        recent = views.time >= min(_present(views) - 4 * half_life * DAY, later.time.min())
        return replace(
            blank if recent.all() else _with_priors_for(blank, views[recent]), half_life=half_life
        )

    def learn(self, views: Views) -> "Effects":
        """These effects, continued on views that they have not seen."""
        return _Problem(self, views).solve(self)

    def without(self, readers: np.ndarray) -> "Effects":
        of_readers = [readers << 3 | kind for kind in (Kind.READER, Kind.READER_SLOPE)]
        kept = ~np.isin(self.keys, of_readers)
        return replace(
            self, keys=self.keys[kept], means=self.means[kept], precisions=self.precisions[kept]
        )

    def residuals(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        """What is left of each log dwell, less its day's level, and its article's effect."""
        parts = self.estimate(views)
        left = views.log_dwell - parts.total
        day = np.unique((self.as_of - views.time).clip(0) // DAY, return_inverse=True)[1]
        levels = np.bincount(day, drawn_in(left)) / (np.bincount(day) + self.noise / _DAY_SPREAD**2)
        return left - levels[day], parts.article

    def estimate(self, views: Views) -> Parts:
        terms = self._terms(views)
        kinds, found = terms.key & 7, self._lookup(terms.key)
        known = found >= 0
        means = np.append(self.means, 0)[found]
        precisions = np.where(known, np.append(self.precisions, 0)[found], self.priors[kinds])

        def total(values: np.ndarray, *wanted: Kind) -> np.ndarray:
            return np.bincount(terms.view, values * np.isin(kinds, wanted), len(views))

        effects = means * terms.value
        doubts = terms.value**2 / precisions
        nameless = views.corpus.keys[views.article] == 0
        return Parts(
            usual=total(effects, Kind.FIXED, Kind.READER, Kind.READER_SLOPE, Kind.CONTEXT),
            labels=total(effects, Kind.LABEL),
            article=total(effects, Kind.ARTICLE),
            familiarity=total(1 - self.priors[kinds] / precisions, Kind.ARTICLE),
            known_reader=total(known, Kind.READER) > 0,
            reader_doubt=total(doubts, Kind.READER, Kind.READER_SLOPE, Kind.CONTEXT)
            + (views.reader == 0) / self.priors[Kind.READER],
            article_doubt=total(doubts, Kind.LABEL, Kind.ARTICLE)
            + nameless / self.priors[Kind.ARTICLE],
        )

    def log_lengths(self, lengths: np.ndarray) -> np.ndarray:
        """Relative to the typical article, which one with no text is taken to be."""
        return np.where(lengths > 0, np.log(lengths.clip(1)) - self.typical_log_length, 0)

    @functools.cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.keys)

    def _terms(self, views: Views) -> _Terms:
        every, lengths = np.arange(len(views)), views.corpus.lengths[views.article]
        log_length = self.log_lengths(lengths)
        contexts, labels = (
            views.contexts.take(views.context),
            views.corpus.labels.take(views.article),
        )
        columns = [
            (Kind.FIXED, every, _INTERCEPT, 1.0),
            (Kind.FIXED, every, _LENGTH, log_length),
            (Kind.FIXED, every, _NO_TEXT, lengths == 0),
            (Kind.READER, every, views.reader, 1.0),
            (Kind.READER_SLOPE, every, views.reader, log_length),
            (Kind.CONTEXT, contexts.rows, contexts.values, 1.0),
            (Kind.LABEL, labels.rows, labels.values, 1 / np.sqrt(labels.sizes[labels.rows])),
            (Kind.ARTICLE, every, views.corpus.keys[views.article], 1.0),
        ]
        kept = []
        for kind, *entries in columns:
            view, key, value = np.broadcast_arrays(*entries)
            given = (key != 0) & (value != 0)
            kept.append((view[given], key[given].astype(np.int64) << 3 | kind, value[given]))
        return _Terms(*map(np.concatenate, zip(*kept, strict=True)))


class _Problem:
    """One set of views as a sparse matrix, to be solved under several settings."""

    def __init__(self, start: Effects, views: Views) -> None:
        self.views, terms = views, start._terms(views)
        self.keys, columns = np.unique(terms.key, return_inverse=True)
        self.target, self.as_of = views.log_dwell, max(start.as_of, _present(views))
        self.age = (self.as_of - views.time).clip(0) / DAY
        design = sparse.csr_array(
            (terms.value, (terms.view, columns)), (len(views), len(self.keys))
        )
        # Each day has a level of its own, so that a drift does not blur the other effects.
        days, day = np.unique(self.age.astype(int), return_inverse=True)
        self.today = days == 0
        levels = sparse.csr_array((np.ones(len(views)), (np.arange(len(views)), day)))
        self.matrix = sparse.csr_array(sparse.hstack([design, levels]))
        self.squares = self.matrix.power(2)
        self._last: np.ndarray | None = None

    def solve(self, start: Effects) -> Effects:
        # 1. Fade what is known, and make room for what is new.
        keys = np.union1d(start.keys, self.keys)
        priors = start.priors[keys & 7]
        means, precisions = np.zeros(len(keys)), priors.astype(float)
        old = np.searchsorted(keys, start.keys)
        fade = _weight((self.as_of - start.as_of) / DAY, start.half_life)
        precisions[old] += (start.precisions - priors[old]) * fade
        shrunk = start.means * start.precisions * fade / precisions[old]
        means[old] = np.where(start.keys & 7 == Kind.FIXED, start.means, shrunk)

        # 2. Fit, draw outliers in to the fit, and fit again.
        here, count = np.searchsorted(keys, self.keys), len(self.keys)
        weights = _weight(self.age, start.half_life)
        centre = np.append(means[here], np.zeros(len(self.today)))
        pull = np.append(precisions[here], np.full(len(self.today), start.noise / _DAY_SPREAD**2))
        solution = self._ridge(self.target, weights, centre, pull)
        target = self.matrix @ solution
        target += drawn_in(self.target - target)
        solution = self._ridge(target, weights, centre, pull)

        # 3. The future starts at the latest day's level.
        means[here] = solution[:count]
        means[keys == _INTERCEPT << 3] += solution[count:][self.today].sum()
        precisions[here] += (weights @ self.squares)[:count]
        evidence = np.where(keys & 7 == Kind.FIXED, np.inf, precisions - priors)
        kept = np.sort(np.argsort(-evidence)[:MAX_EFFECTS])
        learned = {"keys": keys[kept], "means": means[kept], "precisions": precisions[kept]}
        return replace(start, as_of=self.as_of, **learned)

    def reestimated(self, blank: Effects) -> Effects:
        """One step of empirical Bayes (MacKay's) for the noise and for each kind's prior."""
        fitted = self.solve(replace(blank, half_life=math.inf))
        residuals = drawn_in(fitted.residuals(self.views)[0])
        kinds = fitted.keys & 7
        freedom = np.bincount(kinds, 1 - blank.priors[kinds] / fitted.precisions, len(Kind))
        size = np.bincount(kinds, fitted.means**2, len(Kind))
        noise = max(
            1e-4, residuals @ residuals / max(len(residuals) / 4, len(residuals) - freedom.sum())
        )
        # One imagined effect of the present size steadies a kind that has few.
        priors = (noise * (freedom + 1) / (size + noise / blank.priors)).clip(0.2, 1e4)
        priors[Kind.FIXED] = blank.priors[Kind.FIXED]
        return replace(blank, noise=float(noise), priors=priors)

    def _ridge(
        self, target: np.ndarray, weights: np.ndarray, centre: np.ndarray, pull: np.ndarray
    ) -> np.ndarray:
        matrix, diagonal = self.matrix, weights @ self.squares + pull
        normal = (
            linalg.aslinearoperator(matrix.T) @ _diagonal(weights) @ linalg.aslinearoperator(matrix)
        )
        gradient = matrix.T @ (weights * (target - matrix @ centre))
        self._last, _ = linalg.cg(
            normal + _diagonal(pull),
            gradient,
            self._last,
            rtol=1e-6,
            maxiter=200,
            M=_diagonal(1 / diagonal),
        )
        return centre + self._last


def _present(views: Views) -> float:
    """The time of the latest views, which a few with stray dates cannot move."""
    return float(np.sort(views.time)[-1 - min(50, len(views) // 20)])


def _weight(age: np.ndarray | float, half_life: float) -> np.ndarray:
    """Never quite nothing, so that a quiet spell does not erase what came before it."""
    return np.maximum(0.5 ** (age / half_life), _FAINTEST)


def _with_priors_for(blank: Effects, views: Views) -> Effects:
    problem = _Problem(blank, views)
    for _ in range(4):
        blank = problem.reestimated(blank)
    return blank


def _diagonal(values: np.ndarray) -> linalg.LinearOperator:
    return linalg.aslinearoperator(sparse.diags_array(values))


def drawn_in(residuals: np.ndarray) -> np.ndarray:
    """Winsorized, so that zero dwells and forgotten tabs pull no harder than other odd views."""
    middle = np.median(residuals)
    reach = _OUTLIER * 1.4826 * np.median(np.abs(residuals - middle)) + 0.05
    return residuals.clip(middle - reach, middle + reach)
