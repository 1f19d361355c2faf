"""A ridge regression for each mode, on groups of features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..modes.measures import Floats

_PENALTIES = np.logspace(-2, 6, 17)


@dataclass(frozen=True)
class Regression:
    # Each feature's lowest, mean and highest in training, (3, features). A missing value is taken
    # as the mean, and no line is followed past the articles that it was drawn through.
    seen: Floats
    slopes: Floats  # (features, modes)
    usual: Floats  # (modes,) the mean mix

    def predict(self, groups: Sequence[Floats]) -> Floats:
        """Mixes that add up to 1, (articles, modes)."""
        shares = (self.usual + _centred(np.hstack(groups), self.seen) @ self.slopes).clip(min=0)
        return shares / shares.sum(axis=1, keepdims=True)


def fit(groups: Sequence[Floats], shares: Floats) -> tuple[Regression, float]:
    """The regression, and its leave-one-out squared error, by which each mode's penalty is set."""
    from sklearn.linear_model import RidgeCV

    features = np.hstack(groups)
    given = np.ma.masked_invalid(features)
    seen = np.array([part(axis=0).filled(0) for part in (given.min, given.mean, given.max)])
    centred = _centred(features, seen)
    # Each group weighs the same, or the penalty that fifty topics need would flatten length.
    widths = np.concatenate([np.full(group.shape[1], group.shape[1]) for group in groups])
    deviations = centred.std(axis=0)
    scales = np.where(deviations > 1e-9, deviations, np.inf) * np.sqrt(widths)
    ridge = RidgeCV(_PENALTIES, alpha_per_target=True).fit(centred / scales, shares)
    slopes = (ridge.coef_ / scales).T
    return Regression(seen, slopes, shares.mean(axis=0)), -float(
        np.asarray(ridge.best_score_).sum()
    )


def _centred(features: Floats, seen: Floats) -> Floats:
    lowest, mean, highest = seen
    return np.nan_to_num(features.clip(lowest, highest) - mean)
