"""Finding hashed keys in a table."""

import numpy as np


class Lookup:
    def __init__(self, keys: np.ndarray) -> None:
        self._keys, self._order = keys, np.argsort(keys)
        self._sorted = keys[self._order]
        # Most keys have a slot to themselves, which spares them the search.
        self._slots = np.zeros(4 * len(keys) + 1, np.int32)
        self._slots[keys % len(self._slots)] = np.arange(len(keys))

    def __call__(self, wanted: np.ndarray) -> np.ndarray:
        """Each wanted key's position, or -1."""
        if not len(self._keys):
            return np.full(len(wanted), -1)
        found = self._slots.take(wanted % len(self._slots))
        rest = np.flatnonzero(self._keys.take(found) != wanted)
        at = np.searchsorted(self._sorted, wanted[rest]).clip(max=len(self._sorted) - 1)
        found[rest] = np.where(self._sorted[at] == wanted[rest], self._order[at], -1)
        return found
