"""Views as arrays: who read what, when, and for how long."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from . import text
from .ragged import Ragged

# Zero has no logarithm, and a tab left open for hours says no more than half an hour does.
SHORTEST, LONGEST = 1.0, 1800.0
DAY = 86_400.0


@dataclass(frozen=True)
class Views:
    """Every array has one entry a view. For a prediction, `id`, `time` and `dwell` are zero."""

    corpus: text.Corpus
    contexts: Ragged  # each distinct set of device, source and traits
    article: np.ndarray  # a row of the corpus
    context: np.ndarray  # a row of the contexts; -1 is none
    reader: np.ndarray  # a 64-bit key; 0 is anonymous
    id: np.ndarray  # a 64-bit key
    time: np.ndarray  # seconds since 1970
    dwell: np.ndarray

    ARRAYS = ("article", "context", "reader", "id", "time", "dwell")

    @classmethod
    def asked(
        cls,
        corpus: text.Corpus,
        contexts: Ragged,
        article: np.ndarray,
        context: np.ndarray,
        reader: np.ndarray,
    ) -> Self:
        """Views that have not happened yet."""
        zeros = np.zeros(len(article))
        return cls(corpus, contexts, article, context, reader, zeros, zeros, zeros)

    def __len__(self) -> int:
        return len(self.article)

    def __getitem__(self, chosen: np.ndarray | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[chosen] for name in self.ARRAYS})

    def anonymous(self) -> Self:
        """The same articles, for a reader of whom nothing is known."""
        return replace(self, reader=np.zeros_like(self.reader), context=np.full(len(self), -1))

    @property
    def held_dwell(self) -> np.ndarray:
        return self.dwell.clip(SHORTEST, LONGEST)

    @property
    def log_dwell(self) -> np.ndarray:
        return np.log(self.held_dwell)


def reader_key(reader_hash: str | None) -> int:
    """The first half of a reader's hash."""
    return int.from_bytes(bytes.fromhex(reader_hash[:16]), signed=True) if reader_hash else 0


def context_keys(
    device: str | None, source: str | None, traits: Mapping[str, str] | None
) -> list[int]:
    named = {"device": device, "source": source} | {
        f"trait.{k}": v for k, v in (traits or {}).items()
    }
    return text.keys(sorted(f"{k}={v}".casefold() for k, v in named.items() if v)).tolist()
