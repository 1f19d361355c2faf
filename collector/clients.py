"""What a user agent says about its sender. The string itself goes no further."""

import functools
import re

from crawleruseragents import CRAWLER_USER_AGENTS_DATA

CRAWLER = "crawler"

# Apps and scripts post beacons through plain HTTP libraries, which the list also holds.
_CRAWLERS = re.compile(
    "|".join(
        entry["pattern"]
        for entry in CRAWLER_USER_AGENTS_DATA
        if "http-library" not in entry["tags"]
    )
)
_DEVICES = (
    ("other", re.compile(r"Smart-?TV|HbbTV|CrKey|Xbox|PlayStation|Nintendo", re.I)),
    ("tablet", re.compile(r"iPad|Tablet|Kindle|^Mozilla(?!.*Mobi).*Android")),
    ("mobile", re.compile(r"Mobi|iPhone|Android|okhttp|CFNetwork")),
    ("desktop", re.compile(r"Windows|Macintosh|X11|CrOS|Linux")),
)


def classify(user_agent: bytes) -> str:
    """CRAWLER, or the kind of device."""
    return _classify(user_agent[:500])


@functools.lru_cache(maxsize=10_000)
def _classify(user_agent: bytes) -> str:
    text = user_agent.decode("latin-1")
    if _CRAWLERS.search(text):
        return CRAWLER
    return next((device for device, pattern in _DEVICES if pattern.search(text)), "other")
