"""Finding keys in a table."""

import numpy as np


class Lookup:
    def __init__(self, keys: np.ndarray) -> None:
        self._order = np.argsort(keys)
        self._sorted = keys[self._order]

    def __call__(self, wanted: np.ndarray) -> np.ndarray:
        """Each wanted key's position, or -1."""
        if not len(self._sorted):
            return np.full(len(wanted), -1)
        at = np.searchsorted(self._sorted, wanted).clip(max=len(self._sorted) - 1)
        return np.where(self._sorted[at] == wanted, self._order[at], -1)
