"""Limits on the short texts that describe a view or an article, from beacons and files alike."""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from msgspec import Meta

from . import private
from .dimensions import Dimension, Values

TITLE = 500
BYLINE = 300
LABEL = 64  # a source, a device, or a trait's name or value
IDENTIFIER = 500
TRAITS = 10
TAGS = 50
AUTHORS = 20
BODY = 1_000_000

Trait = str | int | float | bool | None
Traits = Annotated[dict[str, Trait], Meta(max_length=TRAITS)]

# An escaped backslash and a whole pair are matched too, so that neither is read from its middle.
_ESCAPE = re.compile(rb"\\(?i:(\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|ud[89a-f][0-9a-f]{2})")


def whole_characters(json: bytes | bytearray) -> bytes | bytearray:
    """JSON with U+FFFD for each lone surrogate, which JavaScript writes for half an emoji."""
    if b"\\" not in json:
        return json
    return _ESCAPE.sub(lambda found: found[0] if found[1] else rb"\ufffd", json)


def tidy(text: str | None, limit: int) -> str | None:
    """Cut to the limit, and drop the NULs that Postgres cannot store."""
    return (text.replace("\0", "").strip()[:limit] or None) if text else None


def label(text: str | None) -> str | None:
    """A name to group by: in lower case, and with nothing unprintable."""
    return tidy("".join(filter(str.isprintable, text.lower())), LABEL) if text else None


def tags(given: Sequence[str]) -> list[str]:
    return [tag for tag in (tidy(tag, LABEL) for tag in given[:TAGS]) if tag]


def picture(url: str | None) -> str | None:
    """A picture's URL, if it is a whole one on the web."""
    return url.strip() if url and re.fullmatch(r"\s*https?://[^\s\0]{1,2000}\s*", url) else None


def byline(given: str | Sequence[str] | None) -> dict[str, Any]:
    """An article's `author` and `authors`, from the publisher's byline or its list of names."""
    if given is None or isinstance(given, str):
        return {"author": tidy(given, BYLINE), "authors": None}
    names = [*dict.fromkeys(filter(None, (tidy(name, BYLINE) for name in given[:AUTHORS])))]
    return {"author": tidy(", ".join(names), BYLINE), "authors": names}


def body(text: str | None) -> str | None:
    return tidy(text and text.replace("\r\n", "\n").replace("\r", "\n"), BODY)


def traits(given: Mapping[str, object] | None) -> dict[str, str] | None:
    """The first few that are text, numbers or truth values, without any e-mail address."""
    if not given:
        return None
    pairs = (
        (_trait(name), _trait(str(value).lower() if type(value) is bool else str(value)))
        for name, value in given.items()
        if isinstance(value, str | int | float)
    )
    return dict(itertools.islice(((n, v) for n, v in pairs if n and v), TRAITS)) or None


def _trait(text: str) -> str | None:
    return tidy(private.without_addresses(text[:BYLINE]), LABEL)


def dimension_values(given: Iterable[tuple[Dimension, str | None]]) -> Values:
    """What `views.dimensions` keeps of the texts that a beacon or a file gives."""
    names = (
        (each, text and label(private.without_addresses(text[:BYLINE]))) for each, text in given
    )
    return {each.name: name for each, name in names if name and name != each.default} or None


def moment(text: str | None, zone: ZoneInfo) -> datetime | None:
    """An ISO, Unix or spelled-out time, in the site's zone unless it has its own.

    None if it cannot be read, or if its day and month could be either way round.
    """
    return _moment(text[:_LONGEST_TIME], zone) if text else None


def has_zone(text: str) -> bool:
    """Whether the time is the same moment wherever it is read."""
    given = _written_time(text[:_LONGEST_TIME])
    return bool(given and given.tzinfo)


def is_spelled_out(text: str) -> bool:
    """Whether it may be a time in words, which takes a hundred times longer to read than ISO."""
    text = text[:_LONGEST_TIME].strip()
    with contextlib.suppress(ValueError):
        return not datetime.fromisoformat(text)
    return bool(_YEAR_FIRST.match(text) or (_YEAR.search(text) and _MONTH.search(text)))


_LONGEST_TIME = 80
_MOST_TOKENS = 24
_TOKEN = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)
_UNIX_TIME = re.compile(r"([1-9]\d{8,9})(?:\d{3}|\.\d+)?", re.ASCII)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)[.日일]?")
_YEAR = re.compile(r"(?<![\d+])\d{4}\b")
_DAY = re.compile(r"(?<![\d:+])\d\d?(?![\d:])")
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
# dateutil would take "GMT+1" as POSIX does, for an hour behind.
_NAME_OF_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)|\(.*")
# Those of RFC 2822, and a few more that have one meaning in the news.
_HOURS_AHEAD = {
    **{"UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8},
    **{"PDT": -7, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9},
    **{"KST": 9, "AEST": 10, "AEDT": 11},
}
_ZONES = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}


@functools.lru_cache(maxsize=20_000)
def _moment(text: str, zone: ZoneInfo) -> datetime | None:
    given = _written_time(text)
    try:
        given = given and given.replace(tzinfo=given.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    return given if given and 1600 < given.year < 2200 else None


@functools.lru_cache(maxsize=20_000)
def _written_time(text: str) -> datetime | None:
    text = text.strip()
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(unix[1]), UTC)
    for read in (datetime.fromisoformat, _spelled_out):
        with contextlib.suppress(ValueError, ArithmeticError):
            return read(text)
    return None


def _spelled_out(text: str) -> datetime | None:
    from dateutil import parser  # here, since most processes never need it

    text = _NAME_OF_OFFSET.sub("", text)
    if date := _YEAR_FIRST.match(text):
        day = datetime.fromisoformat(f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}")
        text = f"{day:%d %b} {date[1]} {text[date.end() :].removeprefix('T')}"
    if not (_YEAR.search(text) and _MONTH.search(text)) or len(_TOKEN.findall(text)) > _MOST_TOKENS:
        return None
    # What the text leaves out is taken from the default, whose day is no hour of the clock.
    found = parser.parse(text, default=datetime.fromisoformat("1000-01-28"), tzinfos=_zone_named)
    return found if found.year > 1000 and found.day in map(int, _DAY.findall(text)) else None


def _zone_named(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name in _HOURS_AHEAD:
        return timezone(timedelta(hours=_HOURS_AHEAD[name]))
    return ZoneInfo(_ZONES[name]) if name in _ZONES else None
