"""How open views will end: as the past views that got at least as far went on to."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .measures import Floats

ENOUGH_VIEWS = 100

# Every second at first, where the line between a bounce and the rest lies, and then 8% apart.
_STEPS = np.unique(np.append(np.arange(15), np.geomspace(15, 1800, 64).round()))


@dataclass(frozen=True, eq=False)
class Endings:
    mixes: Floats  # (dwell steps, engaged steps, 6): the mean of the views that passed both

    @classmethod
    def of(cls, dwell: ArrayLike, engaged: ArrayLike, posteriors: ArrayLike) -> Self | None:
        """From finished views. None if they are too few."""
        posteriors = np.asarray(posteriors, float)
        if len(posteriors) < ENOUGH_VIEWS:
            return None
        sums = np.zeros((len(_STEPS), len(_STEPS), posteriors.shape[1]))
        np.add.at(sums, (_step(dwell), _step(engaged)), posteriors)
        sums = sums[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1]
        # A view that has outdone every past one ends like those that came nearest.
        passed = sums.sum(axis=2) > 0
        longest = np.minimum(np.arange(len(_STEPS)), passed[:, 0].sum() - 1)[:, None]
        keenest = np.minimum(np.arange(len(_STEPS)), passed.sum(axis=1)[longest] - 1)
        nearest = sums[longest, keenest]
        return cls(nearest / nearest.sum(axis=2, keepdims=True))

    def expected(self, dwell: ArrayLike, engaged: ArrayLike) -> Floats:
        """Each mode's expected count, (6,), among views that have got so far."""
        return self.mixes[_step(dwell), _step(engaged)].sum(axis=0)


def _step(seconds: ArrayLike) -> np.ndarray:
    return np.searchsorted(_STEPS[1:], np.asarray(seconds, float), side="right")
