"""Lists of lists as two flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Ragged:
    values: np.ndarray
    sizes: np.ndarray  # one a row

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> Self:
        rows = list(rows)
        values = np.array([value for row in rows for value in row], dtype=np.uint32)
        return cls(values, np.array([len(row) for row in rows], dtype=np.int64))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        parts = parts or [cls.of([])]
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.sizes for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def rows(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def take(self, rows: np.ndarray) -> Self:
        """Row -1 is empty."""
        sizes, ends = np.append(self.sizes, 0)[rows], np.append(self.sizes, 0).cumsum()[rows]
        shifts = np.repeat(ends - sizes.cumsum(), sizes)
        return type(self)(self.values[np.arange(len(shifts)) + shifts], sizes)
