"""The stories that RSS, Atom and news sitemaps list."""

import io
import re
import zlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import feedparser
from lxml import etree, html  # pyright: ignore[reportAttributeAccessIssue]

from ..core import bylines, headlines, private, texts
from .downloads import MAX_BYTES, UnusableError

_SITEMAPS = ("urlset", "sitemapindex")


class Story(NamedTuple):
    url: str | None
    guid: str | None
    description: dict[str, Any]


class Listing(NamedTuple):
    stories: list[Story]
    sitemaps: list[str]  # that an index names, the likeliest to have news first


def parse(document: bytes, url: str, zone: ZoneInfo) -> Listing:
    if url.partition("?")[0].endswith(".gz"):
        try:
            document = zlib.decompressobj(wbits=31).decompress(document, MAX_BYTES)
        except zlib.error:
            raise UnusableError("it is not gzipped, as its name says") from None
    careful = etree.XMLParser(resolve_entities=False, recover=True)
    root = etree.fromstring(document.strip() or b"<empty/>", careful)
    if root is not None and etree.QName(root).localname in _SITEMAPS:
        return _sitemap(root, zone)
    # As a stream, since the parser would take bytes for a file's name.
    feed: Any = feedparser.parse(io.BytesIO(document), response_headers={"content-location": url})
    if not feed.get("version"):
        raise UnusableError("it is not RSS, Atom or a sitemap")
    return Listing([_entry(entry, zone) for entry in feed.entries], [])


def _entry(entry: Any, zone: ZoneInfo) -> Story:
    pictures = [
        each.get("url") or each.get("href")
        for each in (*entry.get("media_content", ()), *entry.get("enclosures", ()))
        if (each.get("medium") or each.get("type") or "image").startswith("image")
    ]
    pictures += [each.get("url") for each in entry.get("media_thumbnail", ())]
    pictures.append(entry.get("image", {}).get("href"))
    pictures = [
        url for url in pictures if url and "avatar" not in url
    ]  # WordPress adds the author's
    people = entry.get("authors", ())
    names = [_plain(person.get("name")) for person in people]
    # RSS gives an address, with the name in brackets. The parser cuts long domains in two.
    if len(people) == 1 and "@" in entry.get("author", "").partition(" ")[0]:
        names = [_plain(entry.author.partition(" ")[2].strip("()"))]
    names = [name for name in names if name and not private.has_address(name)]
    in_utc = entry.get("published_parsed")
    is_html = entry.get("title_detail", {}).get("type") != "text/plain"
    description = {
        "title": texts.tidy(_plain(entry.get("title")) if is_html else entry.title, texts.TITLE),
        **texts.byline(bylines.names(names)),
        "tags": _tags([tag.get("label") or tag.get("term") for tag in entry.get("tags", ())]),
        "image": next(filter(None, map(texts.picture, pictures)), None),
        "published_at": texts.moment(entry.get("published"), zone)
        or (in_utc and texts.moment(datetime(*in_utc[:5], tzinfo=UTC).isoformat(), zone)),
    }
    return Story(
        entry.get("feedburner_origlink") or entry.get("link"), entry.get("id"), description
    )


def _sitemap(root: Any, zone: ZoneInfo) -> Listing:
    def text(element: Any, path: str) -> str:
        return (
            element.findtext("/".join(f"{{*}}{name}" for name in path.split("/"))) or ""
        ).strip()

    stories = [
        Story(
            text(entry, "loc"),
            None,
            {
                "title": texts.tidy(headlines.decoded(text(entry, "news/title")), texts.TITLE),
                "published_at": texts.moment(text(entry, "news/publication_date"), zone),
                "tags": _tags(text(entry, "news/keywords").split(",")),
                "image": texts.picture(text(entry, "image/loc")),
            },
        )
        for entry in root.iterfind("{*}url")
        if entry.find("{*}news") is not None
    ]
    if not stories and root.find("{*}url") is not None:
        raise UnusableError("it is a plain sitemap, with no headlines. Give a news sitemap")
    named = [(text(each, "lastmod"), text(each, "loc")) for each in root.iterfind("{*}sitemap")]
    named.sort(key=lambda each: ("news" in each[1].rpartition("/")[2], each[0]), reverse=True)
    return Listing(stories, [url for _, url in named])


def _tags(given: Sequence[str | None]) -> list[str] | None:
    # Blogger gives the kind of entry as a category that is a URL.
    named = (headlines.decoded(tag).strip() for tag in given if tag and "://" not in tag)
    return texts.tags([*dict.fromkeys(named)]) or None


def _plain(markup: str | None) -> str:
    printable = re.sub(r"[\x00-\x1f]", " ", markup or "")
    return " ".join(html.fragment_fromstring(printable, create_parent=True).text_content().split())
