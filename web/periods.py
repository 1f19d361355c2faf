"""`since` and `until`, as people write them."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from ..store.errors import DwellError
from ..store.rollups import EARLIEST, GRAIN, LATEST, Period

_SPAN = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def parse(since: str | None, until: str | None, zone: ZoneInfo, now: datetime) -> Period:
    """Round out to the rollups' grain. A span counts back from now; `all` has no bound."""
    start = _moment("since", since, zone, now) if since and since != "all" else None
    end = _moment("until", until, zone, now) if until else None
    if start and end and start >= end:
        raise DwellError(
            f"since ({since}) must come before until ({until}), which is not included."
        )
    if start and not end:
        end = max(start, now) + timedelta.resolution
    return Period(
        start and start - (start - EARLIEST) % GRAIN,
        end and end + (EARLIEST - end) % GRAIN,
    )


def day_before(until: str | None, zone: ZoneInfo, now: datetime) -> str:
    """The `since` that gives the 24 hours up to `until`."""
    return ((_moment("until", until, zone, now) if until else now) - timedelta(days=1)).isoformat()


def span(text: str) -> timedelta | None:
    """Such as 90s, 30m, 24h, 7d or 2w. None for anything else."""
    found = _SPAN.fullmatch(text.lower())
    if not found:
        return None
    return timedelta(
        seconds=min(float(found[1]) * _SECONDS[found[2]], (LATEST - EARLIEST).total_seconds())
    )


def _moment(name: str, text: str, zone: ZoneInfo, now: datetime) -> datetime:
    text = text.strip()
    if (ago := span(text)) is not None:
        return max(now - ago, EARLIEST)
    try:
        # An offset's plus sign becomes a space when it is not escaped in a URL.
        moment = datetime.fromisoformat(re.sub(r"(T[\d:.]+) (\d\d:?\d\d)$", r"\1+\2", text))
    except ValueError:
        raise DwellError(
            f"{name} is {text[:60]!r}. Give a time such as 2026-10-25T09:00, or a span such as 24h."
        ) from None
    moment = moment.replace(tzinfo=moment.tzinfo or zone)
    return min(max(moment, EARLIEST), LATEST).astimezone(UTC)
