"""One training run, from a snapshot to a model and a verdict on whether it should go live."""

import functools
import itertools
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import torch
from torch import distributed

from . import loop, scores, word_vectors
from .effects import Effects, drawn_in
from .learner import Learner
from .lookup import Lookup
from .loop import Loop, Progress, Schedule
from .model import COVERAGE, Audition, Model, text_term
from .network import D, ServedSan
from .snapshot import Snapshot
from .splits import Split
from .views import Views

_FIRST_SPREADS = {"words": 0.0, "readers": 0.0, "labels": 0.02}
_STARTING = Schedule(patience_steps=40, most_steps=400, most_epochs=20)
_CONTINUING = Schedule(patience_steps=0, most_steps=0, most_epochs=3)


@dataclass(frozen=True)
class Settings:
    epochs: int | None = None  # None stops when the validation error stops falling
    seed: int = 0


def run(
    snapshot: Snapshot, settings: Settings, device: torch.device, progress: Progress = loop.quiet
) -> Model:
    """The model's `report` says, under `promote`, whether it should go live."""
    began = time.monotonic()
    torch.manual_seed(settings.seed)
    views, chance = snapshot.views, np.random.default_rng(settings.seed)
    live = Model.from_bytes(snapshot.live) if snapshot.live else None
    parent = None if snapshot.full else live

    # 1. Hold out recent views, and note what the live model makes of them.
    progress("Fitting the simple effects", 0, 0)
    split = Split.of(snapshot, live.audition.ids if live else None, chance)
    held_out = views[split.held_out]
    rivals = {"live": _unaided_predictions(live, snapshot, split)} if live else {}
    rivals = {name: guesses for name, guesses in rivals.items() if guesses is not None}

    # 2. Fit the simple effects to the other views.
    earlier = views[split.earlier]
    start = parent.effects if parent else Effects.tuned_on(earlier)
    learner = parent.learner if parent else Learner.new(ServedSan())
    model = Model(start.learn(earlier), learner, novelty=parent.novelty if parent else 1.0)
    residuals, article_effects = model.effects.residuals(views)
    model.skew = float(np.median(residuals[np.append(split.earlier, split.replay)]))
    # An article's own effect stays in, or the appeal that it shares with others would be lost.
    targets = drawn_in(residuals) + article_effects

    # 3. Train SAN on what the effects leave, and measure how far it can be trusted.
    progress("Reading the articles", 0, 0)
    learner.make_room(views, _FIRST_SPREADS)
    if not parent:
        first = word_vectors.from_corpus(views.corpus, learner.vocabularies.words, D, settings.seed)
        learner.network.embed.words.data = torch.tensor(first)
    if distributed.is_initialized():
        torch.manual_seed(settings.seed + distributed.get_rank())
    training = Loop(learner, model.batcher(views, device), views, targets, settings.seed, progress)
    believed = (parent.report["trust"], 0.15) if parent else (0.5, 0.5)

    def validate() -> tuple[float, float]:
        rows = split.validation
        return _trust(training.predict(views[rows]), targets[rows], *believed)

    def draw() -> np.ndarray:
        return np.append(split.training, _sample(split.replay, len(split.training) // 2, chance))

    schedule = _CONTINUING if parent else _STARTING
    epochs, epochs_run = training.fit(draw, lambda: validate()[1], schedule, settings.epochs)
    trust = validate()[0]

    # 4. Judge the candidate on the held-out views. SAN is left out where it does harm.
    parts = model.effects.estimate(held_out)
    rivals["baseline"] = parts.total + model.skew
    with_san = rivals["baseline"] + trust * text_term(held_out, parts.familiarity, training.predict)
    if snapshot.full:
        rivals |= {name: plain(earlier, held_out) for name, plain in scores.PLAIN.items()}
    metrics = {name: scores.of(held_out, guesses) for name, guesses in rivals.items()}
    helps = _no_worse(scores.of(held_out, with_san), metrics["baseline"])
    model.gain, guesses = (trust, with_san) if helps else (0.0, rivals["baseline"])
    metrics = {"candidate": scores.of(held_out, guesses)} | metrics
    promote = "live" not in metrics or _no_worse(metrics["candidate"], metrics["live"])
    model.audition = Audition(held_out.id, guesses)
    if model.gain and not parent:
        rows = split.validation
        model.novelty = _novelty(
            article_effects[rows], trust * training.predict(views[rows].anonymous())
        )
    model.ends = _interval_ends(model, held_out, training, parent)

    # 5. Learn from the views that were kept back, which are the most valuable.
    if promote:
        model.effects = start.learn(views[np.append(split.earlier, split.held_out)])
        residuals, article_effects = model.effects.residuals(views)
        training.targets[:] = drawn_in(residuals) + article_effects
        kept_back, known = split.kept_back, np.append(split.training, split.replay)
        # The steps shrink to nothing, so that the last batches leave no mark of their own.
        paces = np.linspace(1, 0, max(1, epochs) + 1)
        for pace in itertools.pairwise(paces):
            rows = np.append(kept_back, _sample(known, len(kept_back), chance))
            training.epoch(rows, "Learning from the held-out views", pace)

    learner.network.cpu()
    model.report = snapshot.about | _describe(snapshot, split) | {
        "promote": promote,
        "metrics": metrics,
        "epochs": epochs_run,
        "best_epoch": epochs,
        "trust": trust,
        "gain": model.gain,
        "half_life_days": model.effects.half_life,
        "settings": vars(settings) | {"device": str(device)},
        "processes": distributed.get_world_size() if distributed.is_initialized() else 1,
        "seconds": round(time.monotonic() - began, 1),
    }  # fmt: skip
    return model


def _unaided_predictions(live: Model, snapshot: Snapshot, split: Split) -> np.ndarray | None:
    """For views that the live model has since learned from, what it predicted before it had.

    None if there are views for which neither is to be had.
    """
    held_out, fresh = snapshot.views[split.held_out], snapshot.fresh[split.held_out]
    remembered = Lookup(live.audition.ids)(held_out.id)
    if (remembered[~fresh] < 0).any():
        return None
    guesses = np.append(live.audition.log_dwell, 0)[remembered]
    if fresh.any():
        guesses[fresh] = live.log_dwell(held_out[fresh], live.effects.estimate(held_out[fresh]))
    return guesses


def _trust(
    outputs: np.ndarray, targets: np.ndarray, believed: float, doubt: float
) -> tuple[float, float]:
    """The share of SAN's outputs, from 0 to 1, that best fits the targets, and the error left."""
    if not len(targets) or not np.isfinite(outputs).all():
        return 0.0, np.inf
    pull = (targets.var() + 1e-9) / doubt**2
    share = float(np.clip((outputs @ targets + pull * believed) / (outputs @ outputs + pull), 0, 1))
    return share, float(np.square(targets - share * outputs).mean())


def _novelty(article_effects: np.ndarray, appeals: np.ndarray) -> float:
    """The share of the variance between articles that their text does not foretell."""
    return float(
        np.clip((article_effects - appeals).var() / (article_effects.var() + 1e-9), 0.1, 1)
    )


def _no_worse(one: scores.Scores, other: scores.Scores) -> bool:
    # The error that a median minimizes, in proportion, so that long views do not decide alone.
    return (one["log_mae"] or 0) <= (other["log_mae"] or 0) + 1e-9


def _interval_ends(
    model: Model, held_out: Views, training: Loop, parent: Model | None
) -> np.ndarray:
    """From the errors on the held-out views, without their readers' ids and with them."""
    known = model.effects.estimate(held_out).known_reader
    strangers = replace(held_out, reader=np.zeros_like(held_out.reader))
    ends = np.zeros((2, 2))
    for row, views in enumerate([strangers, held_out[known] if known.sum() >= 50 else held_out]):
        parts = model.effects.estimate(views)
        errors = (views.log_dwell - model.log_dwell(views, parts, training.predict)) / model.spread(
            parts
        )
        ends[row] = np.quantile(
            errors - np.median(errors), [0.5 - COVERAGE / 2, 0.5 + COVERAGE / 2]
        )
    if parent:  # a small run's few held-out views only nudge the interval
        return np.average([ends, parent.ends], axis=0, weights=[len(held_out), 500])
    return ends


def _sample(rows: np.ndarray, count: int, chance: np.random.Generator) -> np.ndarray:
    return chance.choice(rows, min(count, len(rows)), replace=False)


def _describe(snapshot: Snapshot, split: Split) -> dict[str, Any]:
    learned = snapshot.views[np.append(split.earlier, split.held_out)]
    moment = functools.partial(datetime.fromtimestamp, tz=UTC)
    return {
        "mode": "full" if snapshot.full else "incremental",
        "views": len(learned),
        "views_without_text": int((learned.corpus.lengths[learned.article] == 0).sum()),
        "held_out": len(split.held_out),
        "replayed": len(split.replay),
        "since": moment(learned.time.min()).isoformat(timespec="seconds"),
        "until": moment(learned.time.max()).isoformat(timespec="seconds"),
    }
