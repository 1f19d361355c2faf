"""What a rollup row adds up. sql/facts.sql says what one view adds to each.

All are whole numbers, so that sums are exact and taking a view off undoes adding it.
"""

import enum
import math
from collections.abc import Mapping

from ...core.modes import MODES

POSTERIOR_SCALE = 1e9

SUMS = (
    "views",
    "scored",
    "gated",
    "bodiless",
    "led_on",
    "dwell_ms",
    "engaged_views",
    "engaged_ms",
    "depth_views",
    "depth_px",
    "log_screens",
    *MODES,
)
# Postgres cannot add arrays, but it can add long numbers. So a histogram is one number, in which
# each bin has twelve digits.
HISTOGRAMS = ("dwell_bins", "engaged_bins", "reach_bins")
BIN_DIGITS = 12
ALL = (*SUMS, *HISTOGRAMS)

LONGEST_SECONDS = 1800
# A time's bin is the nearest power of this to one plus its seconds.
TIME_RATIO = 1.2
TIME_BINS = round(math.log(1 + LONGEST_SECONDS, TIME_RATIO)) + 1
REACH_STEPS = 20

Counters = Mapping[str, int]
NOTHING: Counters = dict.fromkeys(ALL, 0)


class Tier(enum.IntFlag):
    """What a rollup row is split by. With none of these, it is a whole site's quarter of an hour.

    Quarters by both article and segment are not kept: there would be nearly one for every view.
    """

    ARTICLE = 1
    SEGMENT = 2
    DAY = 4


def bins(histogram: int, count: int) -> list[int]:
    base = 10**BIN_DIGITS
    return [histogram // base**position % base for position in range(count)]


def median_seconds(histogram: int) -> float | None:
    """Within the middle view's own bin, which is a tenth either way."""
    counts = bins(histogram, TIME_BINS)
    left = sum(counts) / 2
    for position, count in enumerate(counts):
        if count and left <= count:
            return position and TIME_RATIO ** (position - 0.5 + left / count) - 1
        left -= count
    return None
