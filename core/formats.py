"""Figures as people read them. Each function is also a filter in the dashboard's templates."""

import math
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import unquote

_NOTHING = "–"


def number(value: float | None) -> str:
    return _NOTHING if value is None else f"{value:,.0f}"


def counted(value: int, noun: str) -> str:
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def percent(share: float | None) -> str:
    return _NOTHING if share is None else f"{share:.0%}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return _NOTHING
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def span(seconds: float) -> str:
    """A long time, roughly."""
    for unit, length in ("day", 86_400), ("hour", 3600), ("minute", 60):
        if seconds >= 2 * length:
            return counted(int(seconds // length), unit)
    return counted(round(seconds), "second")


def reads(mix: Mapping[str, float] | None) -> float | None:
    return mix["read"] + mix["long_read"] if mix else None


def name(entry: Any) -> str:
    """The headline, or else the path."""
    path = re.sub(r"^https://([^/]+(?=/.))?", "", entry.url or "")
    return entry.title or unquote(path) or entry.article_id


def moment(text: str | None, interval: str = "") -> str:
    """An answer's time in words, to suit an interval. It is in the site's zone already."""
    if not text:
        return _NOTHING
    at = datetime.fromisoformat(text)
    day = f"{at.day} {at:%b}"
    shown = {
        "clock": f"{at:%H:%M}",
        "quarter": f"{day} {at:%H:%M}",
        "hour": f"{day} {at:%H:%M}",
        "day": day,
        "week": day,
        "month": f"{at:%b %Y}",
        "date": f"{day} {at.year}",
    }
    return shown.get(interval, f"{day} {at.year}, {at:%H:%M}")


def period(answer: Any) -> str:
    since, until = answer.since, answer.until
    if not since:
        return f"up to {moment(until)}" if until else "all time"
    if since[11:16] == until[11:16] == "00:00":
        last = (datetime.fromisoformat(until) - timedelta(days=1)).isoformat()
        return " to ".join(dict.fromkeys([moment(since, "date"), moment(last, "date")]))
    return f"{moment(since)} to {moment(until, 'clock' if since[:10] == until[:10] else '')}"


def ceiling(highest: float) -> int:
    """The top of an axis: a round number whose half is round too."""
    unit = 10 ** math.floor(math.log10(max(highest, 1)))
    steps = (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if unit > 1 else (2, 4, 6, 8, 10)
    return next(round(step * unit) for step in steps if step * unit >= highest)


ALL = (number, counted, percent, duration, reads, name, moment, period, ceiling)
