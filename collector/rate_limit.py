"""A limit on the beacons that one address may send."""

import math

from .beacons import RefusedError

# A reader sends four a minute, so this leaves room for thousands behind one company's gateway.
BEACONS_A_MINUTE = 12_000
_MAX_ADDRESSES = 200_000


class RateLimit:
    """Counts by the calendar minute. Addresses are held only in memory, and only that long."""

    def __init__(self, beacons_a_minute: int = BEACONS_A_MINUTE) -> None:
        self._limit = beacons_a_minute
        self._minute = 0.0
        self._counts: dict[str, int] = {}

    def spend(self, address: str | None, beacons: int, now: float) -> None:
        """A trusted proxy's own requests have no address, and no limit."""
        if address is None:
            return
        minute, second = divmod(now, 60)
        if minute != self._minute or len(self._counts) > _MAX_ADDRESSES:
            self._minute, self._counts = minute, {}
        spent = self._counts[address] = self._counts.get(address, 0) + beacons
        if spent > self._limit:
            reason = f"One address may send {self._limit:,} beacons a minute."
            raise RefusedError(429, reason, retry_after=math.ceil(60 - second))
