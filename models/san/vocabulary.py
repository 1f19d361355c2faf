"""Which row of an embedding table each word, reader or label has."""

import functools
from dataclasses import dataclass, field

import numpy as np

from .lookup import Lookup


@dataclass(frozen=True)
class Vocabulary:
    """Row 0 is for whatever has no row, and `keys[n]` has row n + 1."""

    capacity: int
    keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    # How much each has been used. It halves with every run, so that the unused make way.
    usage: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.keys) + 1

    def rows(self, keys: np.ndarray) -> np.ndarray:
        # In pieces, since a corpus has tens of millions of words.
        pieces = np.array_split(keys, len(keys) // 1_000_000 + 1)
        return np.concatenate([(self._lookup(piece) + 1).astype(np.int32) for piece in pieces])

    def grown(self, seen: np.ndarray, at_least: int) -> tuple["Vocabulary", np.ndarray]:
        """A vocabulary with rows for the keys seen so many times, and the rows that those got.

        No key's row ever moves. In a full table, a newcomer takes the row of a less used key.
        """
        keys, counts = np.unique(seen[seen != 0], return_counts=True)
        found = self._lookup(keys)
        usage = self.usage / 2
        usage[found[found >= 0]] += counts[found >= 0]
        new = (found < 0) & (counts >= at_least)
        keys, usage = np.append(self.keys, keys[new]), np.append(usage, counts[new])

        stays = np.zeros(len(keys), bool)
        stays[np.argsort(-usage, kind="stable")[: self.capacity]] = True
        old, size = len(self.keys), int(stays.sum())
        newcomers = old + np.flatnonzero(stays[old:])
        free = np.append(np.flatnonzero(~stays[:old]), np.arange(old, size))
        keys[free], usage[free] = keys[newcomers], usage[newcomers]
        return Vocabulary(self.capacity, keys[:size], usage[:size]), free + 1

    @functools.cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.keys)
