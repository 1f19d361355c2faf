"""What a page's markup says about its story, from the texts that the snippet copies out of it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# Texts by the name of a meta tag, by "ld " and a key of the JSON-LD story, or by what they are
# printed as: "h1", "credit", "byline" or "dateline".
Markup = Mapping[str, Sequence[str]]

_MOST_NAMES = 50
_LONGEST_NAME = 60
_MOST_TEXTS = 10
_MOST_HEADINGS = 5
_LONGEST_TEXT = 200

# Before a name, for the texts that the same document showed at an earlier address.
_OLD = "old "
_STORY_TYPE = re.compile("Article|Posting")
_AUTHOR_TAG = re.compile(r"(?:author|^dc.*creator|^byl)$")
_TIME_TAG = re.compile(r"pub.*(?:date|time)|date.*(?:pub|issued)|(?:^|\.)date$")
_OLD_PRINTED = (_OLD + "credit", _OLD + "byline")
_YEAR = re.compile(r"\d{4}")


class Statements(NamedTuple):
    title: str | None
    author: str | list[str] | None
    section: str | None
    published_at: str | None
    site: str | None
    is_article: bool
    headlines: list[str]
    times: list[str]
    bylines: list[str]
    datelines: list[str]


def read(markup: Markup) -> Statements:
    """Each field's best source. Anyone can send markup, so only so much of it is read."""
    found: dict[str, list[str]] = {}
    for name, given in list(markup.items())[:_MOST_NAMES]:
        texts = (" ".join(text[:_LONGEST_TEXT].split()) for text in given[:_MOST_TEXTS])
        name = name[:_LONGEST_NAME].lower().replace("og:article:", "article:")
        found.setdefault(name, []).extend(filter(None, texts))
    fresh = {name: texts for name, texts in found.items() if not name.startswith(_OLD)}
    # Two stories may share an author or a section, and a fresh headline shows that the tags are
    # kept up. Otherwise a router has left them behind.
    title = _first(_texts(fresh, "og:title", "ld headline"))
    shared: dict[str, list[str]] = {}
    for name, texts in found.items():
        if name in fresh or title or (name in _OLD_PRINTED and "h1" in fresh):
            shared.setdefault(name.removeprefix(_OLD), []).extend(texts)

    stated = _texts(fresh, "article:published_time", "ld datepublished", "datepublished")
    sections = _texts(shared, "article:section")[:1] or _texts(shared, "ld articlesection")
    sites = ("og:site_name", "ld publisher")
    return Statements(
        title=title,
        author=_author(shared),
        section=", ".join(sections) or None,
        published_at=_first(stated),
        site=_first(_names(_texts(found, *sites, *(_OLD + name for name in sites)))),
        is_article=_is_article(shared),
        headlines=_texts(fresh, "ld headline", "h1")[:_MOST_HEADINGS],
        times=_texts(fresh, "ld datepublished", *_tags(fresh, _TIME_TAG)),
        bylines=_texts(shared, "byline"),
        datelines=list(filter(_YEAR.search, _texts(fresh, "dateline"))),
    )


def _is_article(markup: Markup) -> bool:
    return (
        "article" in markup.get("og:type", ())
        or any(map(_STORY_TYPE.search, markup.get("ld @type", ())))
        or bool(markup.get("ld headline") and markup.get("ld datepublished"))
    )


def _author(markup: Markup) -> str | list[str] | None:
    """A list where the page names each author, and otherwise a byline that is yet to be parted."""
    for source in (["ld author"], ["author"], _tags(markup, _AUTHOR_TAG), ["credit"]):
        if names := _names(_texts(markup, *source)):
            return names if len(names) > 1 or source == ["ld author"] else names[0]
    return None


def _tags(markup: Markup, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in markup if pattern.search(name)]


def _texts(markup: Markup, *names: str) -> list[str]:
    return list(dict.fromkeys(text for name in names for text in markup.get(name, ())))


def _names(texts: list[str]) -> list[str]:
    """Without the links to profiles that are given in their place."""
    return [text for text in texts if "://" not in text]


def _first(texts: list[str]) -> str | None:
    return texts[0] if texts else None
