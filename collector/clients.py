"""What a user agent says about its sender. The string itself goes no further."""

import functools
import re

from crawleruseragents import CRAWLER_USER_AGENTS_DATA

CRAWLER = "crawler"

# What automation says of itself. An app that people read in says none of this. Cubot makes phones.
_AUTOMATION = re.compile(
    r"(?<!cu)bot(\b|[_\d])|crawl|spider|scrap(er|ing)|headless|synthetic|preview|https?://"
    r"|compatible; (?!MSIE)|lighthouse|page ?speed|PTST/|gtmetrix|pingdom|dareboost|hotjar|adbeat"
    r"|-optimizer|prerender|phantomjs|playwright|puppeteer|selenium|\bGoogle-|-Google\b|GoogleOther",
    re.IGNORECASE,
)
# Apps and scripts post beacons through plain HTTP libraries, which the list also holds.
_LISTED = re.compile(
    "|".join(
        entry["pattern"]
        for entry in CRAWLER_USER_AGENTS_DATA
        if "http-library" not in entry["tags"]
    )
)
# The list has the names of apps that fetch link previews, and of phones that crawlers pose as.
# So it has no say on phones, tablets, or the desktop browsers and apps that share a listed name.
_PEOPLES_BROWSERS = re.compile(
    r"^Mozilla/5\.0 \([^)]*(Android|iPhone|iPad|iPod|Mobile|Phone)|^Dalvik/|CFNetwork/"
    r"|^Mozilla/5\.0 .*(Electron/|Valve.Steam|Fluid/|Sogou|coc_?coc|MetaIAB|WhatsApp|Viber)"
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
    if _is_crawler(text):
        return CRAWLER
    return next((device for device, pattern in _DEVICES if pattern.search(text)), "other")


def _is_crawler(user_agent: str) -> bool:
    if user_agent.startswith("Mozilla/") and _AUTOMATION.search(user_agent):
        return True
    judge = _AUTOMATION if _PEOPLES_BROWSERS.search(user_agent) else _LISTED
    return bool(judge.search(user_agent))
