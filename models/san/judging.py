"""What views that a model has not learned from say about it."""

from dataclasses import replace

import numpy as np

from . import scores
from .lookup import Lookup
from .model import COVERAGE, Model, RunNetwork
from .snapshot import Snapshot
from .splits import Split
from .views import Views


def unaided_predictions(live: Model, snapshot: Snapshot, split: Split) -> np.ndarray | None:
    """The live model's predictions for the held-out views, from before it learned from them.

    None if there are views for which neither is to be had.
    """
    held_out, fresh = snapshot.views[split.held_out], snapshot.fresh[split.held_out]
    remembered = Lookup(live.held_out_predictions.ids)(held_out.id)
    if (remembered[~fresh] < 0).any():
        return None
    guesses = np.append(live.held_out_predictions.log_dwell, 0)[remembered]
    if fresh.any():
        guesses[fresh] = live.log_dwell(held_out[fresh], live.effects.estimate(held_out[fresh]))
    return guesses


def trust(
    outputs: np.ndarray, targets: np.ndarray, believed: float, doubt: float
) -> tuple[float, float]:
    """The share of SAN's outputs, from 0 to 1, that best fits the targets, and the error left."""
    if not len(targets) or not np.isfinite(outputs).all():
        return 0.0, np.inf
    pull = (targets.var() + 1e-9) / doubt**2
    share = float(np.clip((outputs @ targets + pull * believed) / (outputs @ outputs + pull), 0, 1))
    return share, float(np.square(targets - share * outputs).mean())


def novelty(article_effects: np.ndarray, appeals: np.ndarray) -> float:
    """The share of the variance between articles that their text does not foretell."""
    return float(
        np.clip((article_effects - appeals).var() / (article_effects.var() + 1e-9), 0.1, 1)
    )


def no_worse(one: scores.Scores, other: scores.Scores) -> bool:
    # The error that a median minimizes, in proportion, so that long views do not decide alone.
    return (one["log_mae"] or 0) <= (other["log_mae"] or 0) + 1e-9


def interval_ends(
    model: Model, held_out: Views, run: RunNetwork, parent: Model | None
) -> np.ndarray:
    """The interval's ends, from the held-out errors without readers' ids and with them."""
    known = model.effects.estimate(held_out).known_reader
    strangers = replace(held_out, reader=np.zeros_like(held_out.reader))
    ends = np.zeros((2, 2))
    for row, views in enumerate([strangers, held_out[known] if known.sum() >= 50 else held_out]):
        parts = model.effects.estimate(views)
        errors = (views.log_dwell - model.log_dwell(views, parts, run)) / model.spread(parts)
        ends[row] = np.quantile(
            errors - np.median(errors), [0.5 - COVERAGE / 2, 0.5 + COVERAGE / 2]
        )
    if parent:  # a small run's few held-out views only nudge the interval
        return np.average([ends, parent.ends], axis=0, weights=[len(held_out), 500])
    return ends
