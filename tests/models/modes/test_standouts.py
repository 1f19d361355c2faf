import numpy as np
import pytest
from scipy import special

from dwell.models.modes import standouts


def simulated(prior_views, articles=600):
    chance = np.random.default_rng(0)
    lengths = chance.normal(1.3, 0.6, articles)
    usual = special.expit(-0.2 - 0.7 * lengths)
    true = chance.beta(prior_views * usual, prior_views * (1 - usual))
    views = chance.lognormal(4.5, 1.2, articles).round() + 5
    return (
        usual,
        true,
        views,
        standouts.shrink(chance.binomial(views.astype(int), true), views, lengths),
    )


@pytest.mark.parametrize("prior_views", [25, 200])
def test_the_trend_is_found_and_the_intervals_hold_the_true_shares(prior_views):
    usual, true, _, shares = simulated(prior_views)
    assert shares.usual == pytest.approx(usual, abs=0.04)
    assert ((shares.low < true) & (true < shares.high)).mean() == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("share", [0, 1])
def test_a_site_where_all_is_alike_has_no_standout(share):
    views = np.array([30.0, 500, 9000])
    shares = standouts.shrink(share * views, views, np.ones(3))
    assert np.abs(np.array(shares) - share).max() < 0.01
