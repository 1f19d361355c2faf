"""One training run, from a snapshot to a model and a verdict on whether it should go live."""

import functools
import itertools
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import torch
from torch import distributed

from ...core.progress import Progress, silent
from . import judging, scores, word_vectors
from .effects import Effects, drawn_in
from .learner import Learner
from .loop import Loop, Schedule
from .model import HeldOutPredictions, Model, text_term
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
    snapshot: Snapshot, settings: Settings, device: torch.device, progress: Progress = silent
) -> Model:
    """The model's `report` says, under `promote`, whether it should go live."""
    began = time.monotonic()
    torch.manual_seed(settings.seed)
    chance = np.random.default_rng(settings.seed)
    live = Model.from_bytes(snapshot.live) if snapshot.live else None

    # 1. Hold out recent views, and note what the live model makes of them.
    split = Split.of(snapshot, live.held_out_predictions.ids if live else None, chance)
    incumbent = judging.unaided_predictions(live, snapshot, split) if live else None
    # 2. Fit the simple effects to the other views, and SAN to what they leave.
    parent = None if snapshot.full else live
    candidate = _Candidate(snapshot.views, split, parent, settings, device, chance, progress)
    best_epoch, epochs = candidate.train()
    # 3. Judge it on the held-out views.
    guesses = candidate.predict_held_out()
    guesses |= {} if incumbent is None else {"live": incumbent}
    held_out, earlier = snapshot.views[split.held_out], snapshot.views[split.earlier]
    if snapshot.full:
        guesses |= {name: plain(earlier, held_out) for name, plain in scores.PLAIN.items()}
    metrics = {name: scores.of(held_out, log_dwell) for name, log_dwell in guesses.items()}
    to_beat = (metrics[name] for name in ("baseline", "live") if name in metrics)
    promote = all(judging.no_worse(metrics["candidate"], rival) for rival in to_beat)
    # 4. Learn from the views that were kept back, which are the most valuable.
    if promote:
        candidate.finish(max(1, best_epoch))

    model = candidate.model
    model.learner.network.cpu()
    model.report = {
        **snapshot.about,
        **_describe(snapshot, split),
        "promote": promote,
        "metrics": metrics,
        "epochs": epochs,
        "best_epoch": best_epoch,
        "trust": candidate.trust,
        "gain": model.gain,
        "half_life_days": model.effects.half_life,
        "settings": vars(settings) | {"device": str(device)},
        "processes": distributed.get_world_size() if distributed.is_initialized() else 1,
        "seconds": round(time.monotonic() - began, 1),
    }
    return model


class _Candidate:
    def __init__(
        self,
        views: Views,
        split: Split,
        parent: Model | None,
        settings: Settings,
        device: torch.device,
        chance: np.random.Generator,
        progress: Progress,
    ) -> None:
        self._views, self._split, self._parent = views, split, parent
        self._epochs, self._chance = settings.epochs, chance
        self.trust = 0.0

        progress("Fitting the simple effects", 0, 0)
        self._start = parent.effects if parent else Effects.tuned_on(views[split.earlier])
        learner = parent.learner if parent else Learner.new(ServedSan())
        self.model = Model(self._start, learner, novelty=parent.novelty if parent else 1.0)
        residuals, targets = self._fit_effects(split.earlier)
        self.model.skew = float(np.median(residuals[np.append(split.earlier, split.replay)]))

        progress("Reading the articles", 0, 0)
        learner.make_room(views, _FIRST_SPREADS)
        if not parent:
            first = word_vectors.from_corpus(
                views.corpus, learner.vocabularies.words, D, settings.seed
            )
            learner.network.embed.words.data = torch.tensor(first)
        if distributed.is_initialized():  # so that each process drops out units of its own
            torch.manual_seed(settings.seed + distributed.get_rank())
        batcher = self.model.batcher(views, device)
        self._loop = Loop(learner, batcher, views, targets, settings.seed, progress)

    def train(self) -> tuple[int, int]:
        """Train the network, and return the epochs kept and the epochs run."""
        split = self._split
        if not len(split.training):
            return 0, self._epochs or 0

        def draw() -> np.ndarray:
            return np.append(split.training, self._sample(split.replay, len(split.training) // 2))

        schedule = _CONTINUING if self._parent else _STARTING
        epochs = self._loop.fit(draw, lambda: self._validate()[1], schedule, self._epochs)
        self.trust = self._validate()[0]
        return epochs

    def predict_held_out(self) -> dict[str, np.ndarray]:
        """Its log dwells for the held-out views, and its baseline's. They also settle how much of
        SAN is used, which is none where it does harm, and the intervals."""
        model, run, held_out = self.model, self._loop.predict, self._views[self._split.held_out]
        parts = model.effects.estimate(held_out)
        baseline = parts.total + model.skew
        with_san = baseline + self.trust * text_term(held_out, parts.familiarity, run)
        helps = judging.no_worse(scores.of(held_out, with_san), scores.of(held_out, baseline))
        model.gain, guesses = (self.trust, with_san) if helps else (0.0, baseline)
        model.held_out_predictions = HeldOutPredictions(held_out.id, guesses)
        if model.gain and not self._parent:
            unseen = self._views[self._split.validation].anonymous()
            model.novelty = judging.novelty(
                model.effects.estimate(unseen).article, model.gain * run(unseen)
            )
        model.ends = judging.interval_ends(model, held_out, run, self._parent)
        return {"candidate": guesses, "baseline": baseline}

    def finish(self, epochs: int) -> None:
        split = self._split
        self._loop.targets[:] = self._fit_effects(np.append(split.earlier, split.held_out))[1]
        known = np.append(split.training, split.replay)
        # The steps shrink to nothing, so that the last batches leave no mark of their own.
        for pace in itertools.pairwise(np.linspace(1, 0, epochs + 1)):
            rows = np.append(split.kept_back, self._sample(known, len(split.kept_back)))
            self._loop.epoch(rows, "Learning from the held-out views", pace)

    def _fit_effects(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns every view's residual, and SAN's target for it."""
        self.model.effects = self._start.learn(self._views[rows])
        residuals, article_effects = self.model.effects.residuals(self._views)
        # An article's own effect stays in, or the appeal that it shares with others would be lost.
        return residuals, drawn_in(residuals) + article_effects

    def _validate(self) -> tuple[float, float]:
        rows = self._split.validation
        believed, doubt = (self._parent.report["trust"], 0.15) if self._parent else (0.5, 0.5)
        outputs = self._loop.predict(self._views[rows])
        return judging.trust(outputs, self._loop.targets[rows], believed, doubt)

    def _sample(self, rows: np.ndarray, count: int) -> np.ndarray:
        return self._chance.choice(rows, min(count, len(rows)), replace=False)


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
