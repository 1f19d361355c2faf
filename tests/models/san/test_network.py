"""These need only torch, numpy, scikit-learn and pytest, and use a GPU wherever there is one."""

import dataclasses

import numpy as np
import pytest
import torch

from dwell.core.progress import silent
from dwell.models.san import loop, network, retraining, rivals, scores, text
from dwell.models.san.batches import Batcher
from dwell.models.san.effects import Effects
from dwell.models.san.learner import Learner
from dwell.models.san.model import Model
from dwell.models.san.snapshot import Snapshot
from tests.support import plain_san, tastes

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
SPREADS = {"words": 0.5, "readers": 0.5, "labels": 0.5}


@pytest.fixture(scope="module")
def views():
    """Among them an overlong article, one with only a title, and one with nothing."""
    site = tastes.Site(readers=10, articles=40, vocabulary=200)
    long = text.Article("long", "w1", "w1 w2 w3. " * 500, "News", ["tide", "moon"])
    odd = [long, text.Article("title", "w1 w2"), text.Article()]
    articles = odd + [site.article(number) for number in range(3, 40)]
    corpus = text.Corpus.stack([text.Corpus.of(article, characters=True) for article in articles])
    return site.views(corpus, 300, (0, 40), (0, 1))[0]


def prepared(kind, views, device="cpu"):
    torch.manual_seed(0)
    learner = Learner.new(kind())
    learner.make_room(views, SPREADS)
    batcher = Batcher(views, learner.vocabularies, Effects.blank(views), torch.device(device))
    return learner, batcher


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("plain", [plain_san.Padded, plain_san.RaggedAutograd])
def test_the_fast_path_equals_the_plain_equations_in_outputs_and_gradients(views, plain, device):
    def outputs_and_gradients(kind):
        learner, batcher = prepared(kind, views, device)
        model = learner.network.to(device).double().eval()
        batch = batcher.cut(views)
        outputs = model(dataclasses.replace(batch, length=batch.length.double()))
        outputs.square().sum().backward()
        return {"outputs": outputs} | {name: p.grad for name, p in model.named_parameters()}

    fast, expected = outputs_and_gradients(network.ServedSan), outputs_and_gradients(plain)
    assert all(values.abs().max() > 0 for values in expected.values())
    torch.testing.assert_close(fast, expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("kind", [network.ServedSan, *rivals.TABLE_4.values()])
def test_a_prediction_does_not_depend_on_the_rest_of_its_batch(views, kind):
    learner, batcher = prepared(kind, views)
    together = loop.predict(learner.network, batcher, views)
    chosen = np.unique(views.article, return_index=True)[1][:6]
    alone = [loop.predict(learner.network, batcher, views[n : n + 1])[0] for n in chosen]
    assert alone == pytest.approx(together[chosen], abs=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", [network.ServedSan, *rivals.TABLE_4.values()])
def test_one_loop_trains_every_network(views, kind, device):
    learner, batcher = prepared(kind, views, device)
    targets = views.log_dwell - views.log_dwell.mean()
    training = loop.Loop(learner, batcher, views, targets, 0, silent)
    before = np.square(training.predict(views) - targets).mean()
    for _ in range(12):
        training.epoch(np.arange(len(views)), "")
    assert np.square(training.predict(views) - targets).mean() < before


@pytest.mark.parametrize("device", DEVICES)
def test_mixed_precision_stays_close_to_full(views, device):
    learner, batcher = prepared(network.ServedSan, views, device)
    model, batch = learner.network.to(device).eval(), batcher.cut(views)
    with torch.autocast(device, torch.bfloat16):
        mixed = model(batch)
    mixed.sum().backward()
    torch.testing.assert_close(mixed, model(batch), atol=0.1, rtol=0.05)
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize("device", DEVICES)
def test_training_runs_from_a_snapshot_file(tmp_path, device):
    site = tastes.Site(readers=60, articles=300, topics=4, typical_words=80, vocabulary=600)
    corpus = site.corpus()
    past, test = (
        site.views(corpus, *shape)[0]
        for shape in [(9000, (0, 250), (0, 6)), (2000, (250, 300), (6, 7))]
    )
    Snapshot(past, np.ones(len(past), bool), True, b"", {}).save(tmp_path / "snapshot")
    trained = retraining.run(
        Snapshot.load(tmp_path / "snapshot"), retraining.Settings(), torch.device(device)
    )
    predicted = Model.from_bytes(trained.to_bytes()).predict(test)
    ours, ridge = (
        scores.of(test, log) for log in (np.log(predicted.dwell), scores.PLAIN["ridge"](past, test))
    )
    assert ours["log_rmse"] < 0.85 * ridge["log_rmse"]
