import dataclasses
import io
import json

import numpy as np
import pytest

from dwell.core.errors import ModelError
from dwell.models.forecast import feature_sets, features, fitting, regression, validation
from dwell.models.forecast.model import Model
from tests.support import planted

ARTICLES = 150
SETS = ("length", "length+lda", "length+tune", "length+sig")


@pytest.fixture(scope="module")
def site():
    return planted.Site(ARTICLES + 100)


@pytest.fixture(scope="module")
def corpus(site):
    return features.read(site.texts[:ARTICLES])


@pytest.fixture(scope="module")
def fitted(site):
    return fitting.fit(site.articles(ARTICLES))


@pytest.mark.parametrize(
    ("effect", "mode", "finders"),
    [
        ("length", "long_read", SETS),
        ("topic", "bounce", ("length+lda", "length+tune")),
        ("gain", "read", ("length+sig",)),
    ],
)
def test_a_planted_effect_is_found_by_its_own_features_alone(corpus, effect, mode, finders):
    shares = planted.Site(ARTICLES + 100, [effect]).articles(ARTICLES).shares
    tried = validation.run(corpus.groups, corpus.bags, shares, SETS)
    for name in SETS:
        correlation = tried.scores(tried.by_set[name])["correlations"][mode]
        assert correlation > 0.7 if name in finders else correlation < 0.3, name


def test_shuffled_outcomes_give_every_set_about_zero(site, corpus):
    shares = np.random.default_rng(0).permutation(site.articles(ARTICLES).shares)
    tried = validation.run(corpus.groups, corpus.bags, shares, feature_sets.SERVABLE)
    for predicted in *tried.by_set.values(), tried.chosen:
        scores = tried.scores(predicted)
        assert abs(np.mean(list(scores["correlations"].values()))) < 0.12
        assert scores["skill"] < 0.02
        assert not scores["beats_average"]


def test_a_folds_engagement_has_no_bearing_on_its_predictions(site, corpus):
    shares = site.articles(ARTICLES).shares
    before = validation.run(corpus.groups, corpus.bags, shares, SETS)
    fold, changed = before.folds[3], shares.copy()
    changed[fold] = np.eye(6)[1]
    after = validation.run(corpus.groups, corpus.bags, changed, SETS)
    for name in SETS:
        assert (after.by_set[name][fold] == before.by_set[name][fold]).all()
        assert (after.by_set[name] != before.by_set[name]).any()
    assert (after.chosen[fold] == before.chosen[fold]).all()


def test_new_articles_are_forecast_as_well_as_the_report_says(site, fitted):
    model, report = fitted
    forecasts = [model.forecast(text) for text in site.texts[ARTICLES:]]
    mix, low, high = (np.array([getattr(f, n) for f in forecasts]) for n in ("mix", "low", "high"))
    observed = site.articles().shares[ARTICLES:]
    skill = 1 - ((mix - observed) ** 2).sum() / ((model.regression.usual - observed) ** 2).sum()

    assert "sig" in model.groups
    assert report["beats_average"]
    assert skill == pytest.approx(report["skill"], abs=0.08)
    assert mix.sum(axis=1) == pytest.approx(1)
    assert ((low <= observed) & (observed <= high)).mean() == pytest.approx(0.8, abs=0.06)


def test_an_article_that_was_learned_from_gets_its_held_out_forecast(site, fitted):
    model, _ = fitted
    as_a_draft, published, later = (model.forecast(site.texts[7], n).mix for n in (None, 7, 999))
    assert (published == model.held_out[7]).all()
    assert (published != as_a_draft).any()
    assert (later == as_a_draft).all()


def test_a_draft_unlike_the_sites_articles_is_forecast_with_cautions(site, fitted):
    model, _ = fitted
    strange = model.forecast("Zwölf Boxkämpfer")
    assert strange.mix.sum() == pytest.approx(1)
    assert strange.curve is None
    assert "This has 2," in strange.cautions[0]
    assert "knows 0% of these words" in strange.cautions[1]
    assert model.forecast(site.texts[0]).cautions == []


def test_a_stored_model_forecasts_the_same_and_an_unknown_format_is_refused(site, fitted):
    model, _ = fitted
    content = model.to_bytes()
    loaded = Model.from_bytes(content)
    for article in None, 3:
        ours, theirs = (m.forecast(site.texts[3], article) for m in (model, loaded))
        assert (ours.high == theirs.high).all()
        assert (ours.curve.gains == theirs.curve.gains).all()
    np.savez(later := io.BytesIO(), header=json.dumps({"format": 2}))
    with pytest.raises(ModelError, match="dwellctl forecast fit"):
        Model.from_bytes(later.getvalue())


def test_too_few_articles_are_refused(site):
    with pytest.raises(ModelError, match=r"takes 50 articles.*there are 49"):
        site.articles(49)


def test_a_site_where_everyone_bounces_has_nothing_to_forecast(site):
    bounces = dataclasses.replace(site.articles(50), shares=np.tile(np.eye(6)[0], (50, 1)))
    _, report = fitting.fit(bounces)
    assert not report["beats_average"]
    assert set(report["correlations"].values()) == {0}


def test_a_regression_takes_a_missing_value_as_usual_and_does_not_extrapolate():
    x = np.linspace(0, 1, 50)[:, None]
    shares = np.hstack([0.2 + 0.4 * x, 0.8 - 0.4 * x])
    fitted, _ = regression.fit([x, np.full_like(x, np.nan)], shares)
    predicted = fitted.predict([np.array([[np.nan], [1], [50]]), np.ones((3, 1))])
    assert predicted[:, 0] == pytest.approx([0.4, 0.6, 0.6], abs=1e-3)
