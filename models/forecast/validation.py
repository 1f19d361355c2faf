"""Ten-fold cross-validation. Nothing that saw a fold's engagement helps to predict it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

from ...core.modes import MODES
from ...core.progress import Progress, in_threads, silent, tracked
from ..modes.measures import Floats
from . import feature_sets, regression
from .documents import Integers
from .features import Bags

FOLDS = 10
_STANDARD_ERRORS = 2  # by which a forecast must beat the site's average


@dataclass(frozen=True)
class Validation:
    """Each array is (articles, modes), and each prediction was made without its own fold."""

    sets: dict[str, list[str]]  # each one's groups
    folds: list[Integers]
    observed: Floats
    average: Floats  # the other folds' mean
    by_set: dict[str, Floats]
    # From the set that did best within the other folds. The best of `by_set` is picked with
    # hindsight, so its own score would flatter it.
    chosen: Floats

    def best(self) -> str:
        return min(self.by_set, key=lambda name: self._errors(self.by_set[name]).sum())

    def table(self) -> list[dict[str, Any]]:
        return [{"features": name} | self.scores(mixes) for name, mixes in self.by_set.items()]

    def scores(self, predicted: Floats) -> dict[str, Any]:
        """Score forecasts. `skill` is the share of the average's squared error that is gone."""
        errors, to_beat = self._errors(predicted), self._errors(self.average)
        gains = to_beat - errors
        margin = _STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
        # Fold by fold. Pooled, a useless model scores below zero, since the other folds' mean is
        # low exactly where this fold's is high.
        correlations = [_pearson(predicted[fold], self.observed[fold]) for fold in self.folds]
        return {
            "correlations": dict(
                zip(MODES, np.mean(correlations, 0).round(3).tolist(), strict=True)
            ),
            "skill": round(float(gains.sum() / max(to_beat.sum(), 1e-9)), 4),
            "beats_average": bool(gains.mean() > max(margin, 1e-9)),
        }

    def _errors(self, predicted: Floats) -> Floats:
        return ((predicted - self.observed) ** 2).sum(axis=1)


def run(
    groups: Mapping[str, Floats],
    bags: Bags,
    shares: Floats,
    names: Iterable[str],
    progress: Progress = silent,
) -> Validation:
    """Validate each named set whose groups there are. TUNE's is made afresh for each fold."""
    sets = feature_sets.possible(names, {*groups, "tune"})
    splits = list(KFold(FOLDS, shuffle=True, random_state=0).split(shares))
    tuned = in_threads(
        progress,
        "Learning TUNE for each fold",
        lambda training: bags.tune_features(training, shares[training])[1],
        [training for training, _ in splits],
    )
    by_set = {name: np.empty_like(shares) for name in sets}
    average, chosen = np.empty_like(shares), np.empty_like(shares)
    for fold, (training, held_out) in enumerate(tracked(progress, "Cross-validating", splits)):
        groups, known = {**groups, "tune": tuned[fold]}, shares[training]
        errors: dict[str, float] = {}
        for name, members in sets.items():
            fitted, errors[name] = regression.fit([groups[g][training] for g in members], known)
            by_set[name][held_out] = fitted.predict([groups[g][held_out] for g in members])
        chosen[held_out] = by_set[min(errors, key=errors.__getitem__)][held_out]
        average[held_out] = known.mean(axis=0)
    return Validation(sets, [held_out for _, held_out in splits], shares, average, by_set, chosen)


def _pearson(predicted: Floats, observed: Floats) -> Floats:
    """For each mode; zero where either side does not vary."""
    x, y = predicted - predicted.mean(axis=0), observed - observed.mean(axis=0)
    spreads = np.linalg.norm(x, axis=0) * np.linalg.norm(y, axis=0)
    return (x * y).sum(axis=0) / spreads.clip(min=1e-12)
