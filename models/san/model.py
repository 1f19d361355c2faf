"""The served model: simple effects, SAN on what they leave, and an interval around the two."""

import functools
import io
import json
import pickle
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch

from ...core.errors import ModelError
from . import loop
from .batches import Batcher
from .effects import Effects, Parts
from .learner import Learner
from .network import ServedSan
from .views import LONGEST, SHORTEST, Views, reader_key

FORMAT = 1
COVERAGE = 0.8
CPU = torch.device("cpu")

RunNetwork = Callable[[Views], np.ndarray]


class Predictions(NamedTuple):
    dwell: np.ndarray  # the median, in seconds
    low: np.ndarray
    high: np.ndarray
    lift: np.ndarray
    known_reader: np.ndarray
    seen_article: np.ndarray


class HeldOutPredictions(NamedTuple):
    """What a model predicted for its held-out views, before it learned from them."""

    ids: np.ndarray
    log_dwell: np.ndarray


@dataclass
class Model:
    effects: Effects
    learner: Learner
    gain: float = 0.0  # the share of SAN's output that is used
    skew: float = 0.0  # from the mean of log dwell to its median
    # The interval's ends in log dwell at a spread of 1: a row for strangers, one for known readers.
    ends: np.ndarray = field(default_factory=lambda: np.zeros((2, 2)))
    novelty: float = 1.0  # the share of the variance between articles that SAN leaves
    held_out_predictions: HeldOutPredictions = field(
        default_factory=lambda: HeldOutPredictions(np.empty(0, np.int64), np.empty(0))
    )
    report: dict[str, Any] = field(default_factory=dict)  # plain JSON

    def predict(self, views: Views) -> Predictions:
        parts = self.effects.estimate(views)
        centre = self.log_dwell(views, parts)
        below, above = self.ends[parts.known_reader.astype(int)].T * self.spread(parts)

        def seconds(log_dwell: np.ndarray) -> np.ndarray:
            return np.exp(log_dwell).clip(SHORTEST, LONGEST)

        return Predictions(
            dwell=seconds(centre),
            low=seconds(centre + below),
            high=seconds(centre + above),
            lift=seconds(centre) / seconds(parts.usual + self.skew),
            known_reader=parts.known_reader,
            seen_article=parts.familiarity > 0,
        )

    def log_dwell(self, views: Views, parts: Parts, run: RunNetwork | None = None) -> np.ndarray:
        estimate = parts.total + self.skew
        if self.gain:
            run = run or functools.partial(loop.predict, self.learner.network, self.batcher(views))
            estimate += self.gain * text_term(views, parts.familiarity, run)
        return estimate

    def spread(self, parts: Parts) -> np.ndarray:
        """How uncertain each view is, beside one whose every effect is known."""
        return np.sqrt(
            1 + parts.reader_doubt + (self.novelty if self.gain else 1) * parts.article_doubt
        )

    def forget(self, reader_hashes: Sequence[str]) -> bool:
        """Drop all that is these readers' own, and say whether there was any."""
        readers, before = np.array([*map(reader_key, reader_hashes)], np.int64), self.effects
        self.effects = before.without(readers)
        return self.learner.forget(readers) > 0 or len(self.effects.keys) < len(before.keys)

    def batcher(self, views: Views, device: torch.device = CPU) -> Batcher:
        return Batcher(views, self.learner.vocabularies, self.effects, device)

    def to_bytes(self) -> bytes:
        """Tensors, numbers and text, in torch's format."""
        effects = {name: getattr(self.effects, name) for name in Effects.__dataclass_fields__}
        state = {
            "format": FORMAT,
            "effects": {
                k: torch.tensor(v) if isinstance(v, np.ndarray) else v for k, v in effects.items()
            },
            "learner": self.learner.state(),
            "numbers": {name: getattr(self, name) for name in ("gain", "skew", "novelty")},
            "ends": torch.tensor(self.ends),
            "audition": [torch.tensor(array) for array in self.held_out_predictions],
            "report": json.dumps(self.report),
        }
        torch.save(state, buffer := io.BytesIO())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Model":
        """Loading runs no code from the file."""
        try:
            if not zipfile.is_zipfile(io.BytesIO(content)):
                raise ValueError
            state = torch.load(io.BytesIO(content), map_location=CPU, weights_only=True)
            if state["format"] > FORMAT:
                raise ModelError("This model is from a newer dwell. Upgrade dwellctl.")
            effects: dict[str, Any] = {
                k: v.numpy() if torch.is_tensor(v) else v for k, v in state["effects"].items()
            }
            return cls(
                Effects(**effects),
                Learner.from_state(ServedSan(), state["learner"]),
                **state["numbers"],
                ends=state["ends"].numpy(),
                held_out_predictions=HeldOutPredictions(
                    *(tensor.numpy() for tensor in state["audition"])
                ),
                report=json.loads(state["report"]),
            )
        except (pickle.UnpicklingError, RuntimeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(
                "This is not a whole dwell model. Give one that training or `model export` wrote."
            ) from error


def text_term(views: Views, familiarity: np.ndarray, run: RunNetwork) -> np.ndarray:
    """SAN's output, less the part of it that an article's own effect already holds.

    What SAN expects of a stranger is the article's general appeal. As views of the article come in,
    its own effect takes over from that guess.
    """
    familiar = familiarity > 0
    term = run(views)
    if familiar.any():
        _, first, back = np.unique(views.article[familiar], return_index=True, return_inverse=True)
        term[familiar] -= familiarity[familiar] * run(views[familiar][first].anonymous())[back]
    return term * views.corpus.readable[views.article]
