"""Which story a page shows, from its own URL and from what its markup claims.

Every URL here is an article's, as `urls` spells it.
"""

import re
from typing import NamedTuple

# No story has more pages, and ids that count up soon do.
_MOST_PAGES = 50
_PAGE = r"(?:page|paged|pagina|seite|strona|sayfa|pg|pag|pageno|page_?num(?:ber)?)"
_NAMED_PAGES = (
    re.compile(rf"(?P<before>.*[?&]){_PAGE}=(?P<number>\d{{1,3}})(?:&(?P<after>.*))?", re.I),
    re.compile(
        rf"(?P<before>[^?]*)[/_,-]{_PAGE}[/_-]?(?P<number>\d{{1,3}})(?P<after>[.?].*)?", re.I
    ),
)
# These may just as well be ids, of which the one before is another story.
_BARE_NUMBERS = (
    re.compile(r"(?P<before>.*[?&])p=(?P<number>\d\d?)(?:&(?P<after>.*))?"),
    re.compile(r"(?P<before>[^?]*)(?:/p?|,)(?P<number>\d\d?)(?P<after>\?.*)?"),
    re.compile(r"(?P<before>[^?]*)[_,-](?P<number>\d\d?)(?P<after>\.s?html?(?:\?.*)?)"),
)
_HOLDS_IDS = re.compile(
    r"https://[^/]+/?|.*/(p|[a-z]*\d+|news|stories|series|(post|article|story|node|archive|blog|comic|id"
    r"|entry|item|ep|show|season|podcast|lesson|episode|issue|chapter|part|index\.php)s?)"
)
_HOME = re.compile(
    r"https://[^/]+/([a-z]{2}([-_][a-z]{2})?(/|$))?((index|default|home|homepage|start|amp)"
    r"(\.\w+)?|page/\d+)?",
    re.I,
)
_STORY_NAME = re.compile(r"[^/_-][_-][^/_-]+[_-][^/_-]|\d{5}")
_PART_OF_A_STORY = re.compile(
    rf"(({_PAGE}|p|comment-page|photo|slide)?[/_-]?\d{{1,3}}|(amp|print|embed|comments|gallery|photos"
    r"|all|full|komplettansicht|mobile|index)(\.\w+)?|/){1,4}",
    re.IGNORECASE,
)


class _Page(NamedTuple):
    first: str
    number: int
    may_be_an_id: bool


def shown(url: str, canonical: str | None, previous: str | None, *, is_story: bool) -> str:
    """The story's URL. `previous` is the page's rel=prev, and `is_story` what it looks like."""
    if canonical and not (is_story and _is_only_above(canonical, url)):
        url = canonical
    page = _numbered(url) if previous else None
    if not page:
        return url
    if page.number == 2 and previous == page.first:
        return page.first
    before = _numbered(previous or "")
    follows = before and before[:2] == (page.first, page.number - 1)
    is_id = page.may_be_an_id and (page.number > _MOST_PAGES or _HOLDS_IDS.fullmatch(page.first))
    return page.first if follows and not is_id else url


def alias(url: str, story: str) -> str | None:
    """What to remember of a page's own URL, so that a click from it is credited to its story."""
    if url == story:
        return None
    address = url.partition("?")[0]
    # A query that the story's URL does without is often each reader's own.
    return address if address.split("/", 3)[3] == story.split("/", 3)[3] else url


def _is_only_above(canonical: str, url: str) -> bool:
    """Whether it is the home page or the story's section, which a template gives to every page."""
    address, _, query = url.partition("?")
    if _HOME.fullmatch(canonical):
        return not _HOME.fullmatch(address) or bool(re.search(r"(^|&)(p|\w*id)=", query))
    section, path = ("/" + each.split("/", 3)[3] for each in (canonical, address))
    is_plain = not (re.search(r"\d", section) or _STORY_NAME.search(section))
    below = path.removeprefix(section + "/")
    return is_plain and below != path and not _PART_OF_A_STORY.fullmatch(below)


def _numbered(url: str) -> _Page | None:
    for pattern in *_NAMED_PAGES, *_BARE_NUMBERS:
        if found := pattern.fullmatch(url):
            first = (found["before"] + (found["after"] or "")).rstrip("?&")
            first += "/" * (first.count("/") == 2)
            if re.match("https://[^/?]+/", first):
                return _Page(first, int(found["number"]), pattern in _BARE_NUMBERS)
    return None
