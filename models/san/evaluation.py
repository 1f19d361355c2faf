"""The paper's Table 4, on any views."""

from collections.abc import Sequence

import numpy as np
import torch

from ...core.errors import ModelError
from ...core.progress import Progress, silent
from . import retraining, rivals, scores
from .batches import Batcher
from .effects import Effects
from .learner import Learner
from .loop import Loop, Schedule
from .snapshot import MIN_VIEWS, Snapshot
from .views import Views

SERVED = "served"
MODELS = (*scores.PLAIN, *rivals.TABLE_4, SERVED)

# The paper's networks can sit still for many epochs before they start to learn.
_SCHEDULE = Schedule(patience_steps=200, most_steps=1500, most_epochs=20)
_FIRST_SPREADS = {"words": 0.3, "readers": 0.1, "labels": 0.1}


def last_day(views: Views, midnight: float, *, unseen_articles: bool) -> tuple[Views, Views]:
    """The views before and after midnight. A fifth of the articles can be kept for after alone."""
    before, after = views.time < midnight, views.time >= midnight
    if unseen_articles:
        kept_out = views.corpus.keys[views.article] % 5 == 0
        before, after = before & ~kept_out, after & kept_out
    if before.sum() < MIN_VIEWS or not after.any():
        raise ModelError(
            f"Evaluation needs {MIN_VIEWS} views before the last day, and some on it. "
            f"There are {before.sum():,} and {after.sum():,}. Wait for more, or import history."
        )
    return views[before], views[after]


def table(
    past: Views,
    test: Views,
    names: Sequence[str],
    runs: Sequence[retraining.Settings],
    device: torch.device,
    progress: Progress = silent,
) -> dict[str, scores.Scores]:
    """Each model's mean scores over the runs, and their standard deviations as `…_sd`."""
    results = {}
    for name in names:

        def labelled(stage: str, done: int, total: int, name: str = name) -> None:
            progress(f"{name}: {stage}", done, total)

        if name in scores.PLAIN:
            outcomes = [scores.of(test, scores.PLAIN[name](past, test))]
        elif name == SERVED:
            outcomes = [_served(past, test, run, device, labelled) for run in runs]
        else:
            outcomes = [_network(name, past, test, run, device, labelled) for run in runs]
        results[name] = _summarize(outcomes)
    return results


def _served(
    past: Views,
    test: Views,
    settings: retraining.Settings,
    device: torch.device,
    progress: Progress,
) -> scores.Scores:
    snapshot = Snapshot(past, np.ones(len(past), bool), full=True, live=b"", about={})
    predicted = retraining.run(snapshot, settings, device, progress).predict(test)
    covered = (predicted.low <= test.held_dwell) & (test.held_dwell <= predicted.high)
    return scores.of(test, np.log(predicted.dwell)) | {"coverage": float(covered.mean())}


def _network(
    name: str,
    past: Views,
    test: Views,
    settings: retraining.Settings,
    device: torch.device,
    progress: Progress,
) -> scores.Scores:
    """As in the paper: alone, on log dwell itself."""
    torch.manual_seed(settings.seed)
    learner = Learner.new(rivals.TABLE_4[name]())
    learner.make_room(past, _FIRST_SPREADS)
    batcher = Batcher(past, learner.vocabularies, Effects.blank(past), device)
    mean = past.log_dwell.mean()
    training = Loop(learner, batcher, past, past.log_dwell - mean, settings.seed, progress)
    shuffled = np.random.default_rng(settings.seed).permutation(len(past))
    checked, trained = np.split(shuffled, [len(past) // 10])

    def error() -> float:
        return float(np.square(training.predict(past[checked]) - training.targets[checked]).mean())

    training.fit(lambda: trained, error, _SCHEDULE, settings.epochs)
    return scores.of(test, mean + training.predict(test))


def _summarize(outcomes: list[scores.Scores]) -> scores.Scores:
    summary: scores.Scores = {}
    for key in outcomes[0]:
        values = [value for outcome in outcomes if (value := outcome[key]) is not None]
        summary[key] = float(np.mean(values)) if values else None
        if len(values) > 1:
            summary[f"{key}_sd"] = float(np.std(values, ddof=1))
    return summary
