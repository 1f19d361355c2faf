"""From counters to the figures that answers hold."""

from ..core.modes import MODES
from ..store.totals import counters
from ..store.totals.counters import Counters
from ..store.totals.rollups import Totals
from ..store.totals.selections import Selection
from .asking import Answer

Mix = dict[str, float]


def of(totals: Totals) -> Answer:
    held, closed = totals.held, totals.closed
    return {
        "views": held["views"],
        "scored": closed["scored"],
        "gated": held["gated"],
        "reading_now": totals.open["views"],
        "dwell_mean": _mean(held["dwell_ms"] / 1000, held["views"]),
        "engaged_mean": _mean(held["engaged_ms"] / 1000, held["engaged_views"]),
        "depth_mean": _mean(held["depth_px"], held["depth_views"]),
        "modes": mix(closed),
        "modes_now": mix(totals.open),
    }


def with_medians(totals: Totals) -> Answer:
    medians = {n: counters.median_seconds(totals.held[f"{n}_bins"]) for n in ("dwell", "engaged")}
    return of(totals) | {f"{n}_median": m and round(m, 1) for n, m in medians.items()}


def recirculation(totals: Totals, selection: Selection) -> Answer:
    """A click onward is known by the view that it led to, whose source is always the site."""
    if selection.source is not None or selection.referrer is not None:
        return {"recirculation": None}
    views = totals.held["views"]
    return {"recirculation": round(min(1, totals.held["led_on"] / views), 4) if views else None}


def mix(sums: Counters) -> Mix | None:
    whole = sums["scored"] * counters.POSTERIOR_SCALE
    return {mode: round(sums[mode] / whole, 7) for mode in MODES} if whole else None


def _mean(total: float, count: int) -> float | None:
    return round(total / count, 3) if count else None
