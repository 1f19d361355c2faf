"""The parts that answers share, and how they come from counters.

An answer is a dataclass, and is also its own JSON, CSV and OpenAPI schema. One that is made of
several parts has their fields in the order of its bases, from the last to the first.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from ..core.dimensions import REFERRER, SOURCE
from ..core.modes import MODES
from ..store.totals import counters
from ..store.totals.counters import Counters
from ..store.totals.rollups import Totals
from ..store.totals.selections import Selection

if TYPE_CHECKING:
    Mix = dict[str, float]
else:
    Mix = TypedDict("Mix", dict.fromkeys(MODES, float))


def absent() -> Any:
    """Makes the default of a field that only some answers have. It is false, and is not written."""
    return msgspec.UNSET


@dataclass(kw_only=True)
class Range:
    """A range of time, in the site's zone. Null is no bound."""

    since: str | None
    until: str | None


@dataclass(kw_only=True)
class Scope:
    site: str
    since: str | None
    until: str | None


@dataclass(kw_only=True)
class Heading:
    url: str | None
    article_id: str | None
    title: str | None
    author: str | None
    section: str | None
    published_at: str | None


@dataclass(kw_only=True)
class Figures:
    """Times are in seconds and depth in pixels. A figure over no views is null."""

    views: int
    scored: int
    gated: int
    reading_now: int
    dwell_mean: float | None
    engaged_mean: float | None
    depth_mean: float | None
    modes: Mix | None
    modes_now: Mix | None


def of(totals: Totals) -> Figures:
    held, closed = totals.held, totals.closed
    return Figures(
        views=held["views"],
        scored=closed["scored"],
        gated=held["gated"],
        reading_now=totals.open["views"],
        dwell_mean=_mean(held["dwell_ms"] / 1000, held["views"]),
        engaged_mean=_mean(held["engaged_ms"] / 1000, held["engaged_views"]),
        depth_mean=_mean(held["depth_px"], held["depth_views"]),
        modes=mix(closed),
        modes_now=mix(totals.open),
    )


def recirculation(totals: Totals, selection: Selection) -> float | None:
    """The share of views that led on to another article.

    A click onward is known by the view that it led to, whose source is always the site.
    """
    views = totals.held["views"]
    if not views or SOURCE in selection.values or REFERRER in selection.values:
        return None
    return round(min(1, totals.held["led_on"] / views), 4)


def mix(sums: Counters) -> Mix | None:
    whole = sums["scored"] * counters.POSTERIOR_SCALE
    return {mode: round(sums[mode] / whole, 7) for mode in MODES} if whole else None


def _mean(total: float, count: int) -> float | None:
    return round(total / count, 3) if count else None
