"""Ranges of time, as people write them, compare them and divide them."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from .errors import DwellError

GRAIN = timedelta(minutes=15)
EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)
INTERVALS = {
    "quarter": GRAIN,
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=30),
}
MAX_POINTS = 3000
_POINTS_TO_SHOW = 92

_SPAN = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_CALENDAR_DAYS = re.compile(r"last([1-9]\d{0,3})days")


@dataclass(frozen=True)
class Period:
    """The time from `since` up to, but without, `until`. Both lie on the GRAIN, or are None."""

    since: datetime | None = None
    until: datetime | None = None

    @property
    def bounds(self) -> tuple[datetime, datetime]:
        return self.since or EARLIEST, self.until or LATEST


def midnight(moment: datetime, zone: ZoneInfo, days_later: int = 0) -> datetime:
    day = moment.astimezone(zone).date() + timedelta(days=days_later)
    return datetime.combine(day, time(), zone).astimezone(UTC)


def parse(since: str | None, until: str | None, zone: ZoneInfo, now: datetime) -> Period:
    """Round out to the rollups' grain. A span counts back from now; `all` has no bound."""
    start = moment("since", since, zone, now) if since and since != "all" else None
    end = moment("until", until, zone, now) if until else None
    if start and end and start >= end:
        raise DwellError(
            f"since ({since}) must come before until ({until}), which is not included."
        )
    if start and not end:
        end = max(start, now) + timedelta.resolution
    return Period(start and _round_down(start), end and end + (EARLIEST - end) % GRAIN)


def day_before(until: str | None, zone: ZoneInfo, now: datetime) -> str:
    """The `since` that gives the 24 hours up to `until`."""
    return ((moment("until", until, zone, now) if until else now) - timedelta(days=1)).isoformat()


def before(period: Period, zone: ZoneInfo, now: datetime) -> Period:
    """The period to compare with. One that starts at midnight moves back by whole days of the
    calendar, so that this morning meets yesterday morning."""
    if not (period.since and period.until):
        raise DwellError("A comparison needs a range with a start. Give since.")
    since = period.since
    until = min(period.until, max(since, _round_down(now)) + GRAIN)
    if since - (until - since) < EARLIEST:
        return Period(EARLIEST, max(since, EARLIEST + GRAIN))
    if since != midnight(since, zone):
        return Period(since - (until - since), since)
    first, last = since.astimezone(zone), (until - GRAIN).astimezone(zone)
    days = last.date() - first.date() + timedelta(days=1)
    return Period(
        midnight(since, zone, -days.days), (until.astimezone(zone) - days).astimezone(UTC)
    )


def fitting_interval(since: datetime, until: datetime) -> str:
    fitting = (name for name, size in INTERVALS.items() if until - since <= size * _POINTS_TO_SHOW)
    interval = next(fitting, "month")
    return "hour" if interval == "quarter" and until - since > timedelta(hours=6) else interval


def edges(since: datetime, until: datetime, interval: str, zone: ZoneInfo) -> list[datetime]:
    """Where a period's intervals start: at `since`, and then at the site's hours or the like."""
    if interval not in INTERVALS:
        raise DwellError(f"interval is {interval[:60]!r}. Choose from {', '.join(INTERVALS)}.")
    if math.ceil((until - since) / INTERVALS[interval]) > MAX_POINTS:
        raise DwellError(f"That is over {MAX_POINTS:,} points. Choose a longer interval.")
    return [since, *itertools.takewhile(until.__gt__, _starts(since, interval, zone))]


def span(text: str) -> timedelta | None:
    """Such as 90s, 30m, 24h, 7d or 2w. None for anything else."""
    found = _SPAN.fullmatch(text.lower())
    if not found:
        return None
    return timedelta(
        seconds=min(float(found[1]) * _SECONDS[found[2]], (LATEST - EARLIEST).total_seconds())
    )


def moment(name: str, text: str, zone: ZoneInfo, now: datetime) -> datetime:
    text = text.strip()
    if (ago := span(text)) is not None:
        return max(now - ago, EARLIEST)
    named = {"today": "last1days", "yesterday": "last2days"}.get(text.lower(), text.lower())
    if days := _CALENDAR_DAYS.fullmatch(named):
        return midnight(now, zone, 1 - int(days[1]))
    try:
        # An offset's plus sign becomes a space when it is not escaped in a URL.
        given = datetime.fromisoformat(re.sub(r"(T[\d:.]+) (\d\d:?\d\d)$", r"\1+\2", text))
    except ValueError:
        raise DwellError(
            f"{name} is {text[:60]!r}. Give a time such as 2026-10-25T09:00, a span such as 24h, "
            "or today."
        ) from None
    given = given.replace(tzinfo=given.tzinfo or zone)
    return min(max(given, EARLIEST), LATEST).astimezone(UTC)


def _starts(after: datetime, interval: str, zone: ZoneInfo) -> Iterator[datetime]:
    for step in itertools.count(1):
        within_day = interval in ("quarter", "hour")
        start = after + step * GRAIN if within_day else midnight(after, zone, step)
        local = start.astimezone(zone)
        if not {"hour": local.minute, "week": local.weekday(), "month": local.day - 1}.get(
            interval
        ):
            yield start


def _round_down(given: datetime) -> datetime:
    return given - (given - EARLIEST) % GRAIN
