"""What a rollup row adds up. sql/functions.sql says what one view adds to each.

All are whole numbers, so that sums are exact and taking a view off undoes adding it.
"""

import enum
import math
from collections.abc import Mapping
from typing import Any

from ...core import dimensions
from ...core.dimensions import Kept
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
    """What a rollup row is split by. With none, it is a whole site's quarter of an hour."""

    ARTICLE = 1
    SEGMENT = 2  # a combination of dimensions
    DAY = 4
    ALONE = 8  # one dimension that has many values


# The others would have nearly a row for every view, and are counted from the views instead.
KEPT_TIERS = (
    *(Tier(0), Tier.ARTICLE, Tier.SEGMENT),
    *(Tier.DAY, Tier.DAY | Tier.ARTICLE, Tier.DAY | Tier.SEGMENT, Tier.DAY | Tier.ALONE),
    Tier.DAY | Tier.ARTICLE | Tier.SEGMENT,
)


def rolled_up_alone() -> list[str]:
    return [dimension.name for dimension in dimensions.that_are(Kept.ALONE)]


def is_page(sums: Any) -> Any:
    """Whether they are a front page's or a section list's, which have no body.

    It takes counters or a query's columns, and gives a truth value or a condition.
    """
    return 2 * sums["bodiless"] > sums["views"]


def bins(histogram: int, count: int) -> list[int]:
    base = 10**BIN_DIGITS
    return [histogram // base**position % base for position in range(count)]


def median_seconds(histogram: int) -> float | None:
    """Estimate the median, within the middle view's own bin, which is a tenth either way."""
    counts = bins(histogram, TIME_BINS)
    left = sum(counts) / 2
    for position, count in enumerate(counts):
        if count and left <= count:
            return position and TIME_RATIO ** (position - 0.5 + left / count) - 1
        left -= count
    return None
