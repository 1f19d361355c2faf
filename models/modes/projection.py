"""How open views will end: as the past views that got at least as far went on to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .measures import Floats

ENOUGH_VIEWS = 100

# Every second at first, where the line between a bounce and the rest lies, and then 8% apart.
_STEPS = np.unique(np.append(np.arange(15), np.geomspace(15, 1800, 64).round()))
# A minute is further into a short piece than a long one, so past views of articles of about the
# same length count most. Lengths are in half-doublings of screens.
_LENGTH_SPREAD = 0.8
_LEAST_WEIGHT = 0.01


class Progress(NamedTuple):
    """One entry a view."""

    dwell: ArrayLike
    engaged: ArrayLike
    screens: ArrayLike  # the article's length over the viewport's height

    def cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        dwell, engaged, screens = (np.asarray(values, float) for values in self)
        return (
            np.searchsorted(_STEPS[1:], dwell, side="right"),
            np.searchsorted(_STEPS[1:], engaged, side="right"),
            np.round(2 * np.log2(screens.clip(0.5, 64))),
        )


class Endings:
    def __init__(self, finished: Progress, posteriors: ArrayLike) -> None:
        self._dwell, self._engaged, self._lengths = finished.cells()
        self._posteriors = np.asarray(posteriors, float)
        self._by_length: dict[float, Floats] = {}

    def expected(self, so_far: Progress) -> Floats:
        """Each mode's expected count, (6,), among open views."""
        dwell, engaged, lengths = so_far.cells()
        counts = np.zeros(self._posteriors.shape[1])
        for length in np.unique(lengths).tolist():
            if length not in self._by_length:
                self._by_length[length] = self._mixes(length)
            these = lengths == length
            counts += self._by_length[length][dwell[these], engaged[these]].sum(axis=0)
        return counts

    def _mixes(self, length: float) -> Floats:
        """(dwell steps, engaged steps, 6): the mean of the views that passed both."""
        weights = np.exp(-0.5 * ((self._lengths - length) / _LENGTH_SPREAD) ** 2) + _LEAST_WEIGHT
        sums = np.zeros((len(_STEPS), len(_STEPS), self._posteriors.shape[1]))
        np.add.at(sums, (self._dwell, self._engaged), weights[:, None] * self._posteriors)
        sums = sums[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1]
        # A view that has outdone every past one ends like those that came nearest.
        passed = sums.sum(axis=2) > 0
        longest = np.minimum(np.arange(len(_STEPS)), passed[:, 0].sum() - 1)[:, None]
        keenest = np.minimum(np.arange(len(_STEPS)), passed.sum(axis=1)[longest] - 1)
        nearest = sums[longest, keenest]
        return nearest / nearest.sum(axis=2, keepdims=True)
