"""What the served model learns, on simulated readers."""

import dataclasses
import io
import subprocess
import sys

import numpy as np
import pytest
import torch

from dwell.core.errors import ModelError
from dwell.models.san import retraining, scores
from dwell.models.san.model import CPU, Model
from dwell.models.san.snapshot import Snapshot
from tests.support import tastes


def train(views, live=None, fresh_from=0, full=None, **settings):
    fresh = np.arange(len(views)) >= fresh_from
    content = live.to_bytes() if live else b""
    snapshot = Snapshot(views, fresh, not live if full is None else full, content, {})
    return retraining.run(snapshot, retraining.Settings(**settings), CPU)


def error(model, views):
    return scores.of(views, np.log(model.predict(views).dwell))["log_rmse"]


def coverage(model, views):
    predicted = model.predict(views)
    return ((predicted.low <= views.dwell) & (views.dwell <= predicted.high)).mean()


def on_unseen_articles(site):
    """The cuts of ridge's log RMSE by an oracle and by the served model, and its coverage."""
    corpus = site.corpus()
    past, _ = site.views(corpus, 40_000, (0, 1200), (0, 6))
    test, expected = site.views(corpus, 5000, (1200, 1500), (6, 7))
    ridge = scores.of(test, scores.PLAIN["ridge"](past, test))["log_rmse"]
    model = train(past)
    cuts = 1 - scores.of(test, expected)["log_rmse"] / ridge, 1 - error(model, test) / ridge
    print(f"oracle {cuts[0]:.1%}, served {cuts[1]:.1%}, coverage {coverage(model, test):.1%}")
    return *cuts, coverage(model, test)


def test_planted_tastes_are_learned_from_the_text():
    oracle, served, covered = on_unseen_articles(tastes.Site(taste=0.3, appeal=0.3))
    assert oracle == pytest.approx(0.35, abs=0.02)
    assert served >= 0.25
    assert 0.75 <= covered <= 0.85


def test_with_nothing_planted_it_stays_with_the_ridge():
    _, served, _ = on_unseen_articles(tastes.Site(taste=0))
    assert served > -0.01


@pytest.fixture(scope="module")
def history():
    site = tastes.Site(readers=330, articles=1000)
    corpus = site.corpus()
    old, _ = site.views(corpus, 30_000, (0, 800), (0, 10), readers=300)
    site.drift(0.25)
    new, _ = site.views(corpus, 3000, (700, 900), (10, 11))
    test, _ = site.views(corpus, 8000, (800, 1000), (11, 12))
    return old, new, test, train(old)


def test_an_incremental_run_beats_the_stale_model_and_comes_close_to_a_full_one(history):
    old, new, test, stale = history
    replay = old[::10]
    continued = train(tastes.joined(replay, new), stale, fresh_from=len(replay))
    assert (continued.report["mode"], continued.report["promote"]) == ("incremental", True)
    assert error(continued, test) < 0.95 * error(stale, test)
    assert error(continued, test) < 1.02 * error(train(tastes.joined(old, new)), test)


def test_readers_who_were_away_keep_their_rows_and_adam_goes_on(history):
    _, new, _, stale = history
    continued = train(new[new.reader > 100], stale, epochs=2)
    away = np.arange(1, 101)
    before, after = (model.learner.vocabularies.readers for model in (stale, continued))
    assert len(after) > len(before)
    assert (after.rows(away) == before.rows(away)).all()
    tables = [
        model.learner.network.embed.readers[before.rows(away)] for model in (stale, continued)
    ]
    assert torch.equal(*tables)
    steps = [model.learner.moments["w_q"]["step"] for model in (stale, continued)]
    assert (steps[1] > steps[0], continued.report["epochs"]) == (True, 2)


def test_what_is_served_has_learned_from_the_held_out_views(history):
    old, _, _, model = history
    held_out = old[np.isin(old.id, model.held_out_predictions.ids)]
    assert error(model, held_out) < 0.97 * model.report["metrics"]["candidate"]["log_rmse"]


def test_a_candidate_that_learned_from_bad_views_is_not_promoted(history):
    _, new, _, stale = history
    spoiled = dataclasses.replace(
        new, dwell=np.where(np.arange(len(new)) < 2500, 9 * new.dwell, new.dwell)
    )
    assert not train(spoiled, stale).report["promote"]


def test_a_full_run_with_nothing_new_meets_the_live_model_as_it_was_before_it_saw_them(history):
    old, _, _, live = history
    again = train(old, live, fresh_from=len(old), full=True, epochs=1)
    assert again.report["metrics"]["live"] == live.report["metrics"]["candidate"]
    assert not again.report["promote"]


def test_strangers_get_sound_predictions_and_wider_intervals(history):
    old, _, _, model = history
    known, strangers = old[-3000:], old[-3000:].anonymous()
    assert np.log(model.predict(strangers).dwell / known.dwell).mean() == pytest.approx(0, abs=0.05)
    width = [np.log(p.high / p.low).mean() for p in map(model.predict, (known, strangers))]
    assert width[1] > 1.2 * width[0]
    assert 0.75 <= coverage(model, strangers) <= 0.85


@pytest.fixture(scope="module")
def small_history():
    site = tastes.Site(readers=100, articles=400, typical_words=60, vocabulary=1000)
    corpus = site.corpus()
    old, _ = site.views(corpus, 10_000, (0, 320), (0, 10))
    test, _ = site.views(corpus, 4000, (320, 400), (10, 11))
    return old, test, train(old)


def test_zero_dwells_and_forgotten_tabs_do_not_wreck_it(history):
    old, _, test, clean = history
    luck = np.random.default_rng(0).random(len(old))
    spoiled = np.select([luck < 0.05, luck > 0.97], [0, 40_000], old.dwell)
    assert error(train(dataclasses.replace(old, dwell=spoiled)), test) < 1.04 * error(clean, test)


@pytest.mark.parametrize("strays", [1, 70])
def test_views_dated_years_ahead_do_not_wreck_it(small_history, strays):
    old, test, clean = small_history
    misdated = old.time + 1e9 * (np.arange(len(old)) >= len(old) - strays)
    assert error(train(dataclasses.replace(old, time=misdated)), test) < 1.1 * error(clean, test)


@pytest.mark.parametrize("dwell", [0.0, 30.0])
def test_the_least_data_with_no_text_and_no_variety_still_gives_a_model(dwell):
    site = tastes.Site(readers=1, articles=1)
    views, _ = site.views(tastes.text.Corpus.of(tastes.text.Article("a")), 100, (0, 1), (0, 0))
    predicted = train(dataclasses.replace(views, dwell=np.full(100, dwell))).predict(views[:1])
    assert predicted.dwell[0] == pytest.approx(max(1, dwell), rel=0.01)


def test_a_model_file_cannot_run_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"format": Payload()}, buffer := io.BytesIO())
    for content in buffer.getvalue(), b"junk":
        with pytest.raises(ModelError, match="not a whole dwell model"):
            Model.from_bytes(content)
    assert not (tmp_path / "ran").exists()


def test_the_training_core_imports_nothing_but_torch_numpy_and_scikit_learn():
    code = (
        "import sys, dwell.models.san.__main__, dwell.models.san.evaluation;"
        "print(*{name.split('.')[0] for name in sys.modules})"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"sqlalchemy", "psycopg", "msgspec", "typer", "rich", "fastapi", "httpx"}
