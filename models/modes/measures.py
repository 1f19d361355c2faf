"""What a view measured, and the relative measures that follow from it.

Equation numbers are those of Grinberg, "Identifying Modes of User Engagement with Online News
and Their Relationship to Information Gain in Text", WWW 2018.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

FEATURES = ("depth", "dwell", "engaged", "relative_depth", "speed", "normalized_engagement")
BOUNCE_SECONDS = 10


@dataclass(frozen=True)
class Measures:
    """One entry a view. NaN stands for a measure that was not given or is undefined."""

    dwell: Floats
    engaged: Floats
    depth: Floats
    viewport: Floats
    length: Floats

    @classmethod
    def of(
        cls,
        dwell: ArrayLike,
        engaged: ArrayLike,
        depth: ArrayLike,
        viewport: ArrayLike,
        length: ArrayLike,
    ) -> Self:
        """Take any sequences, with None for a missing value, and hold engaged time to dwell."""
        t, e, d, h, body = (
            np.asarray(values, dtype=np.float64)
            for values in (dwell, engaged, depth, viewport, length)
        )
        return cls(t, np.minimum(e, t), d, h, body)

    @cached_property
    def relative_depth(self) -> Floats:
        """Article lengths covered (equation 1)."""
        return _ratio(self.depth, self.length)

    @cached_property
    def speed(self) -> Floats:
        """Pixels a minute (equation 1)."""
        return _ratio(60 * self.depth, self.dwell)

    @cached_property
    def normalized_engagement(self) -> Floats:
        """Engaged seconds for every ten screens of article (equation 2)."""
        return _ratio(10 * self.engaged * self.viewport, self.length)

    @property
    def complete(self) -> NDArray[np.bool_]:
        given = ~np.isnan(self.dwell + self.engaged + self.depth)
        return given & (self.viewport > 0) & (self.length > 0)

    @property
    def bounced(self) -> NDArray[np.bool_]:
        return (self.dwell < BOUNCE_SECONDS) | (self.engaged == 0)

    def features(self) -> Floats:
        """The mixture's inputs, (views, 6), in the published model's order and units."""
        return to_features(np.column_stack([getattr(self, name) for name in FEATURES]))


# The published model counts depth in hundreds of pixels.
_UNITS = np.array([100, 1, 1, 1, 1, 1])


def to_features(values: Floats) -> Floats:
    return np.log2(1 + values / _UNITS)


def from_features(features: Floats) -> Floats:
    return (2**features - 1) * _UNITS


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)
