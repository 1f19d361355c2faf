import csv
import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from dwell.core.errors import ModelError
from dwell.core.modes import MODES
from dwell.models.modes import mixture_files, starter
from dwell.models.modes.measures import Measures
from dwell.models.modes.mixture import COMPONENTS
from dwell.store.totals import counters
from tests.support.samples import READ

STARTER = starter.mixture()


def one_view(**changes):
    return Measures.of(**{name: [value] for name, value in (READ | changes).items()})


def likeliest(measures):
    return MODES[STARTER.posteriors(measures)[0].argmax()]


def test_the_store_has_a_column_for_each_mode():
    assert counters.MODES == MODES


def test_features_have_the_published_order_and_units():
    view = Measures.of([60], [20], [3000], [800], [4000])
    assert 2 ** view.features()[0] - 1 == pytest.approx([30, 60, 20, 0.75, 3000, 40])


@pytest.mark.parametrize(("mode", "row"), list(zip(COMPONENTS, starter.TABLE_2, strict=True)))
def test_each_typical_view_of_table_2_gets_its_own_mode(mode, row):
    depth, dwell, engaged, relative_depth, _, normalized = row
    length = depth / relative_depth
    viewport = normalized * length / (10 * engaged)
    assert likeliest(Measures.of([dwell], [engaged], [depth], [viewport], [length])) == mode


@pytest.mark.parametrize("changes", [{"dwell": 9.99}, {"dwell": 0}, {"engaged": 0}])
def test_a_short_or_untouched_view_is_certainly_a_bounce(changes):
    assert STARTER.posteriors(one_view(**changes)).tolist() == [[1, 0, 0, 0, 0, 0]]


def test_ten_seconds_is_no_bounce():
    assert STARTER.posteriors(one_view(dwell=10))[0, 0] == 0


@pytest.mark.parametrize(
    "changes",
    [{name: None} for name in ("engaged", "depth", "viewport", "length")]
    + [{"viewport": 0}, {"length": 0}],
)
def test_a_view_without_its_measures_is_not_even_a_bounce(changes):
    assert np.isnan(STARTER.posteriors(one_view(dwell=2, **changes))).all()


def test_a_gated_view_is_unscored():
    assert np.isnan(STARTER.posteriors(one_view(), gated=[True])).all()


@given(st.floats(0, 2.6e6), st.floats(0, 2.6e6), *[st.integers(1, 10**7)] * 3)
def test_posteriors_of_any_view_add_up_to_one(dwell, engaged, depth, viewport, length):
    view = Measures.of([round(dwell, 6)], [engaged], [depth], [viewport], [length])
    assert STARTER.posteriors(view).sum() == pytest.approx(1)


def test_responsibilities_follow_bayes_rule():
    features = np.random.default_rng(0).multivariate_normal(STARTER.means[3], np.eye(6) / 500, 50)
    parts = zip(STARTER.weights, STARTER.means, STARTER.covariances, strict=True)
    joint = np.array([w * multivariate_normal(m, c).pdf(features) for w, m, c in parts])
    assert STARTER.responsibilities(features) == pytest.approx((joint / joint.sum(axis=0)).T)


def test_json_may_list_the_modes_in_any_order():
    document = mixture_files.to_json(STARTER)
    backwards = {key: values[::-1] for key, values in document.items()}
    assert mixture_files.to_json(mixture_files.from_json(backwards)) == document


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"modes": ["a", "b", "c", "d", "e"]}, "modes must be"),
        ({"weights": [1, 1, 1, 1, 1]}, "add up to 1"),
        ({"means": [[0] * 5] * 5}, "shape"),
        ({"means": [[math.nan] * 6] * 5}, "finite"),
        ({"covariances": np.zeros((5, 6, 6)).tolist()}, "positive definite"),
    ],
)
def test_a_faulty_mixture_is_refused_with_the_cause(tmp_path, changes, cause):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(mixture_files.to_json(STARTER) | changes))
    with pytest.raises(ModelError, match=cause):
        mixture_files.read(path)


def test_a_pickle_cannot_run_code(tmp_path):
    marker = tmp_path / "ran"

    class Payload:
        def __reduce__(self):
            return marker.touch, ()

    path = tmp_path / "model.pickle"
    path.write_bytes(pickle.dumps(Payload()))
    with pytest.raises(ModelError, match="allow-list"):
        mixture_files.read(path)
    assert not marker.exists()


def test_the_published_pickle_gives_the_published_parameters(real_data):
    folder = real_data / "published-modes"
    published = json.loads((folder / "parameters.json").read_text())
    read = mixture_files.read(folder / "reads_balanced_gmm.pickle")
    assert mixture_files.to_json(read).items() <= published.items()


def test_the_starter_agrees_with_the_published_mixture(real_data):
    def agreement(path):
        with path.open() as file:
            rows = list(csv.DictReader(file))
        views = Measures.of(**{name: [row[name] for row in rows] for name in READ})
        features = views.features()[views.complete & ~views.bounced]
        ours, theirs = (m.responsibilities(features).argmax(axis=1) for m in (STARTER, published))
        return (ours == theirs).mean()

    published = mixture_files.read(real_data / "published-modes/reads_balanced_gmm.pickle")
    simulated = agreement(real_data / "published-modes/simulated-views.csv")
    real = agreement(real_data / "site-2022/views.csv")
    print(f"agreement: simulated {simulated:.3f}, real {real:.3f}")
    assert simulated >= 0.88
    assert real >= 0.8
