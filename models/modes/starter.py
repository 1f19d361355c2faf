"""The mixture that scores views until an installation imports another.

The paper gives each component's mean (its Table 2) but no covariances. These come from round
log-normal spreads of the five raw measures, pushed through the feature formulas to first order.
"""

import numpy as np

from .measures import Floats, to_features
from .mixture import Mixture

# Depth (px), dwell (s), engaged (s), relative depth, speed (px/min), normalized engagement (s).
TABLE_2 = np.array(
    [
        [656, 647, 8, 0.37, 50, 9],  # shallow
        [2305, 24, 13, 1.06, 5671, 37],  # scan
        [1824, 398, 15, 0.94, 273, 43],  # idle
        [2385, 87, 30, 1.10, 1622, 86],  # read
        [6038, 226, 79, 1.68, 1596, 134],  # long_read
    ]
)

# The paper says only that shallow views are under 2%.
_WEIGHTS = np.array([0.02, 0.245, 0.245, 0.245, 0.245])

# Standard deviations, in doublings, of depth, dwell, engaged, length and viewport.
_SPREADS = np.array(
    [
        [1.0, 1.5, 1.0, 0.75, 0.5],
        [0.5, 1.0, 1.5, 0.75, 0.5],
        [0.75, 2.0, 2.0, 0.75, 0.5],
        [0.5, 1.0, 1.5, 0.75, 0.5],
        [0.5, 1.0, 1.25, 0.75, 0.5],
    ]
)
# Dwell goes with engaged time and depth only while someone is at the page.
_ATTENDED = (False, True, False, True, True)

# Each feature is a product of the five raw measures, raised to these powers.
_POWERS = np.array(
    [
        [1, 0, 0, 0, 0],
        [0, 1, 0, 0, 0],
        [0, 0, 1, 0, 0],
        [1, 0, 0, -1, 0],
        [1, -1, 0, 0, 0],
        [0, 0, 1, -1, 1],
    ]
)
# Six features of five measures lie on a surface; this gives it some thickness. Shallow needs
# more, since its means lie off the surface: 656 px in 647 s is 61 px/min, not 50.
_THICKNESS = (0.3, 0.02, 0.02, 0.02, 0.02)


def mixture() -> Mixture:
    means = to_features(TABLE_2)
    covariances = [
        _covariance(*parts) for parts in zip(means, _SPREADS, _ATTENDED, _THICKNESS, strict=True)
    ]
    return Mixture(_WEIGHTS, means, np.array(covariances))


def _covariance(mean: Floats, spreads: Floats, attended: bool, thickness: float) -> Floats:
    depth, dwell, engaged, length = range(4)
    upper = np.zeros((5, 5))
    upper[depth, length] = 0.5
    upper[depth, engaged] = 0.25
    if attended:
        upper[depth, dwell] = 0.25
        upper[dwell, engaged] = 0.5
    raw = (np.eye(5) + upper + upper.T) * np.outer(spreads, spreads)
    jacobian = _POWERS * (1 - 2**-mean)[:, None]  # d log(1 + x) / d log x = x / (1 + x)
    return jacobian @ raw @ jacobian.T + thickness**2 * np.eye(6)
