import csv
import dataclasses

import numpy as np
import pytest

from dwell.core.errors import ModelError
from dwell.models.modes import mixture_files, mixture_fitting, starter
from dwell.models.modes.measures import Measures, from_features
from tests.support import mixture_views
from tests.support.samples import READ

STARTER = starter.mixture()


def slower(doublings):
    """The starter, with readers who stay longer for the same depth."""
    means = STARTER.means + doublings * np.array([0, 1, 0, 0, -1, 0])
    return dataclasses.replace(STARTER, means=means)


def agreement(one, other, features):
    ours, theirs = (m.responsibilities(features).argmax(axis=1) for m in (one, other))
    return (ours == theirs).mean()


def test_a_fit_moves_towards_the_readers_and_keeps_the_names():
    truth = slower(0.7)
    features = mixture_views.simulate(truth, 8000).features()
    fitted = mixture_fitting.fit(features, STARTER, starts=3)
    assert agreement(fitted, truth, features) > agreement(STARTER, truth, features)
    assert (fitted.means - STARTER.means)[1:, 1].mean() == pytest.approx(0.7, abs=0.2)
    assert fitted.means[1:] == pytest.approx(truth.means[1:], abs=0.7)


def test_the_same_views_give_the_same_fit():
    features = mixture_views.simulate(STARTER, 2000).features()
    one, other = (mixture_fitting.fit(features, STARTER, starts=2) for _ in range(2))
    assert mixture_files.to_json(one) == mixture_files.to_json(other)


def test_a_mode_that_no_view_has_stays_rare_and_keeps_its_dwell():
    truth = dataclasses.replace(STARTER, weights=np.array([1e-9, 0.25, 0.25, 0.25, 0.25]))
    fitted = mixture_fitting.fit(mixture_views.simulate(truth, 3000).features(), STARTER, 1)
    assert fitted.weights[0] < 0.04
    assert fitted.means[0, 1] == pytest.approx(STARTER.means[0, 1], abs=1)


def test_too_few_views_are_declined():
    with pytest.raises(ModelError, match=r"too few views.*1,999"):
        mixture_fitting.fit(mixture_views.simulate(STARTER, 1999).features(), STARTER, 1)


def test_a_mode_that_would_become_forgotten_tabs_is_declined():
    views = mixture_views.simulate(STARTER, 4000)
    dwell = np.where(np.arange(4000) % 4, views.dwell, 36_000 + 10 * views.dwell)
    with pytest.raises(ModelError, match=r"declined.*typical (dwell|speed) of"):
        mixture_fitting.fit(dataclasses.replace(views, dwell=dwell).features(), STARTER, 2)


def test_a_fit_in_which_two_modes_trade_views_is_declined():
    current = dataclasses.replace(STARTER, weights=np.array([0.02, 0.245, 0.245, 0.489, 0.001]))
    truth = dataclasses.replace(STARTER, weights=np.array([0.02, 0.2, 0.2, 0.02, 0.56]))
    with pytest.raises(ModelError, match="more read views would become long_read than stay"):
        mixture_fitting.fit(mixture_views.simulate(truth, 6000).features(), current, 1)


def test_bic_prefers_full_covariances_and_the_components_that_are_there(monkeypatch):
    monkeypatch.setattr(mixture_fitting, "COMPONENT_COUNTS", [1, 5])
    scores = mixture_fitting.compare(mixture_views.simulate(STARTER, 2000).features(), starts=1)
    assert min(scores, key=lambda kind: scores[kind][1]) == "full"
    assert all(five < one for one, five in scores.values())


@pytest.fixture
def published(real_data):
    return mixture_files.read(real_data / "published-modes/reads_balanced_gmm.pickle")


def test_a_fit_from_the_starter_comes_nearer_the_published_mixture(published):
    features = mixture_views.simulate(published, 60_000).features()
    fitted = mixture_fitting.fit(features, STARTER, starts=3)
    before, after = (agreement(mixture, published, features) for mixture in (STARTER, fitted))
    print(f"agreement: starter {before:.3f}, fitted {after:.3f}")
    assert after > max(before, 0.9)


def test_a_real_sites_forgotten_tabs_do_not_become_a_mode(real_data, published, monkeypatch):
    with (real_data / "site-2022/views.csv").open() as file:
        rows = list(csv.DictReader(file))
    views = Measures.of(**{name: [row[name] for row in rows] for name in READ})
    features = views.features()[views.complete & ~views.bounced]
    with pytest.raises(ModelError, match=r"too few views.*838"):
        mixture_fitting.fit(features, STARTER, starts=3)
    monkeypatch.setattr(mixture_fitting, "MIN_VIEWS", 0)
    fitted = mixture_fitting.fit(features, STARTER, starts=3)
    before, after = (agreement(mixture, published, features) for mixture in (STARTER, fitted))
    print(f"agreement: starter {before:.3f}, fitted {after:.3f}")
    assert after > before
    assert from_features(fitted.means)[:, 1].max() < 3600
