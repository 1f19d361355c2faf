"""Views simulated from a mixture."""

import numpy as np

from dwell.models.modes.measures import Measures, from_features
from tests.support.samples import READ


def simulate(mixture, count, seed=0):
    """Plausible ones only: no bounces, and a body and a window of sizes that exist."""
    chance = np.random.default_rng(seed)
    sizes = chance.multinomial(2 * count, mixture.weights / mixture.weights.sum())
    parts = map(chance.multivariate_normal, mixture.means, mixture.covariances, sizes)
    drawn = from_features(chance.permutation(np.concatenate(list(parts))))
    depth, dwell, engaged, relative_depth, _, normalized = drawn.T
    length = depth / relative_depth
    viewport = normalized * length / (10 * engaged)
    plausible = (
        (dwell >= 10) & (dwell < 86_400) & (engaged > 0.1) & (engaged <= dwell) & (depth > 0)
    )
    plausible &= (length > 100) & (length < 100_000) & (viewport > 200) & (viewport < 2500)
    return Measures.of(*(v[plausible][:count] for v in (dwell, engaged, depth, viewport, length)))


def rows(views):
    """Each view's five measures, as a file or a beacon has them."""
    for values in zip(*(getattr(views, name).tolist() for name in READ), strict=True):
        yield {name: type(READ[name])(value) for name, value in zip(READ, values, strict=True)}
