"""Which articles are read more, or less, than is usual for their length.

Each article's share of reads is drawn from a beta distribution around a logistic trend in log
length. Both are fitted to the site's own articles, and each article is shrunk towards the trend.
"""

from typing import NamedTuple

import numpy as np

from .measures import Floats

COVERAGE = 0.9
# The trend always counts for at least this many views, however much a site's articles differ.
LEAST_PRIOR_VIEWS = 20
_MOST_PRIOR_VIEWS = 2000
# As a precision. With a handful of articles, one outlier must not pass for a trend.
_FLAT_SLOPE = 10.0


class Shares(NamedTuple):
    usual: Floats
    estimate: Floats
    low: Floats
    high: Floats


def shrink(reads: Floats, views: Floats, log_lengths: Floats) -> Shares:
    from scipy import special  # which a collector never needs

    observed = reads / views
    design = np.column_stack([np.ones(len(views)), log_lengths - log_lengths.mean()])
    precision = np.diag([0.01, _FLAT_SLOPE])
    coefficients, prior_views = np.zeros(2), float(LEAST_PRIOR_VIEWS)
    usual = np.full(len(views), 0.5)
    for _ in range(25):
        # An article says no more about the trend than the spread between articles allows.
        weights = views * (prior_views + 1) / (prior_views + views)
        curvature = design.T * (weights * usual * (1 - usual)) @ design + precision
        slope = design.T @ (weights * (observed - usual)) - precision @ coefficients
        coefficients += np.linalg.solve(curvature, slope).clip(-1, 1)
        usual = special.expit(design @ coefficients).clip(1e-4, 1 - 1e-4)
        prior_views = _prior_views(observed, usual, views, weights)
    a, b = prior_views * usual + reads, prior_views * (1 - usual) + views - reads
    low, high = (special.betaincinv(a, b, (1 + side * COVERAGE) / 2) for side in (-1, 1))
    return Shares(usual, a / (a + b), low, high)


def _prior_views(observed: Floats, usual: Floats, views: Floats, weights: Floats) -> float:
    """By the method of moments: what is left of the spread once sampling is taken off."""
    excess = (observed - usual) ** 2 / (usual * (1 - usual)) - 1 / views
    correlation = max(np.average(excess, weights=weights**2), 1 / (_MOST_PRIOR_VIEWS + 1))
    return max(float(1 / correlation - 1), LEAST_PRIOR_VIEWS)
