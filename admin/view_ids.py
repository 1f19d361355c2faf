"""Ids for imported rows that have none, so that importing a file twice changes nothing.

Any change to how they are made would have old files import twice.
"""

import hashlib
from collections import Counter

import msgspec
import numpy as np

from ..store.postgres.batches import Columns

_CONTENT = (
    *("name", "started_at", "dwell", "engaged", "depth", "top", "viewport", "length"),
    *("device", "source", "gated", "reader", "traits"),
)


def digests(batch: Columns, site_name: str) -> np.ndarray:
    encode, prefix = msgspec.msgpack.Encoder(order="sorted").encode, site_name.encode()
    each = (
        hashlib.blake2b(prefix + encode(row), digest_size=8).digest()
        for row in zip(*(batch[name] for name in _CONTENT), strict=True)
    )
    return np.frombuffer(b"".join(each), dtype="<u8")


class FileIds:
    """Identical rows in one file are distinct views, told apart by their order."""

    def __init__(self, all_digests: list[np.ndarray]) -> None:
        everything = np.concatenate([np.empty(0, "<u8"), *all_digests])
        everything.sort()
        self._repeated = np.unique(everything[1:][everything[1:] == everything[:-1]])
        self._seen: Counter[int] = Counter()

    def of_next(self, batch: Columns, its_digests: np.ndarray) -> list[str]:
        tails = its_digests.tolist()
        for row in np.flatnonzero(np.isin(its_digests, self._repeated)).tolist():
            self._seen[tails[row]] += 1
            tails[row] += self._seen[tails[row]] - 1
        # A UUID of version 8 that starts with the time, which keeps the index compact.
        return [
            given or f"{int(start * 1000):012x}80008{tail % 2**60:015x}"
            for given, start, tail in zip(batch["view"], batch["started_at"], tails, strict=True)
        ]
