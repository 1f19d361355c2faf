"""Choosing a story's title, authors, section and time from what its page says."""

import functools
import itertools
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec

from . import bylines, headlines, markup, texts

_MOST_CANDIDATES = 4
_MOST_HEADLINES = 6
_HEADLINE_BYTES = 600
_MOST_SPELLED_OUT = 2
_MOST_PARTS_OF_A_NOTICE = 5
_LONGEST_CANDIDATE = 200
_LONGEST_PRINTED = 80
_MOST_PRINTED_WORDS = 16


class Hints(msgspec.Struct, frozen=True, gc=False):
    """What the snippet saw on a page, beyond the beacon's own fields."""

    prev: str | None = None  # the target of rel=prev
    article: bool = False  # the page has its own article markup
    status: int | None = None  # the page's HTTP status
    framed_by: str | None = None  # the other site that shows the page in a frame
    site: str | None = None  # what the site calls itself
    headlines: tuple[str, ...] = ()
    times: tuple[str, ...] = ()  # times of publication, from the markup
    bylines: tuple[str, ...] = ()  # printed near the body, and may be anything
    datelines: tuple[str, ...] = ()  # likewise
    markup: dict[str, tuple[str, ...]] = {}  # raw texts, which `with_markup` reads


class Telling(NamedTuple):
    """What a beacon says about its page."""

    title: str | None
    author: str | Sequence[str] | None
    section: str | None
    published_at: str | None
    hints: Hints


class Description(NamedTuple):
    title: str | None
    author: str | None  # the byline to show
    authors: tuple[str, ...]
    section: str | None
    published_at: datetime | None


def with_markup(given: Telling) -> Telling:
    """With the gaps filled from its markup, whose headline also outranks the document's title."""
    if not given.hints.markup:
        return given
    stated = markup.read(given.hints.markup)
    title = stated.title or given.title
    # Where og:title only names the site, the first of these stands in for it.
    others = [*stated.headlines, given.title] if given.title != title else stated.headlines
    hints = msgspec.structs.replace(
        given.hints,
        article=given.hints.article or stated.is_article,
        site=stated.site,
        headlines=tuple(filter(None, others)),
        times=tuple(stated.times),
        bylines=tuple(stated.bylines),
        datelines=tuple(stated.datelines),
    )
    return Telling(
        title,
        given.author or stated.author,
        given.section or stated.section,
        given.published_at or stated.published_at,
        hints,
    )


def choose(
    *,
    title: str | None,
    author: str | Sequence[str] | None,
    section: str | None,
    published_at: str | None,
    hints: Hints,
    host: str,
    zone: ZoneInfo,
) -> Description:
    """Its texts may still hold addresses, and be up to twice as long as can be stored."""
    section = _decoded(section)
    byline, authors = _credit(author, hints)
    return Description(
        _headline(title, section, hints, host),
        byline,
        authors,
        section,
        _publication(published_at, hints, zone),
    )


def _decoded(text: str | None) -> str | None:
    return (headlines.decoded(text[: 2 * texts.BYLINE]).strip() or None) if text else None


def _headline(title: str | None, section: str | None, hints: Hints, host: str) -> str | None:
    if not hints.headlines and not hints.site:
        return headlines.choose(title, (), None, "")
    others = _headlines(hints)
    if hints.article and title == hints.site:
        # Some sites give every page the same og:title.
        title = next((other for other in others if other != title), title)
    return headlines.choose(title, others, hints.site, host, section)


def _headlines(hints: Hints) -> list[str]:
    """The first few, as far as their bytes allow."""
    given = hints.headlines[:_MOST_HEADLINES]
    sizes = itertools.accumulate(
        len(text[: texts.TITLE].encode(errors="replace")) for text in given
    )
    return [text for text, size in zip(given, sizes, strict=True) if size <= _HEADLINE_BYTES]


def _credit(author: str | Sequence[str] | None, hints: Hints) -> tuple[str | None, tuple[str, ...]]:
    byline = _decoded(author) if isinstance(author, str) else None
    site = _decoded(hints.site)
    authors = [byline] if byline and byline == site else bylines.names(author)
    # Many sites give their own name as every story's author.
    if not authors or authors == [site]:
        candidates = (text[:_LONGEST_PRINTED] for text in hints.bylines[:_MOST_CANDIDATES])
        if printed := next(filter(None, map(_printed_authors, candidates)), None):
            byline, authors = None, printed
    return byline or ", ".join(authors) or None, tuple(authors)


_AFTER_A_BYLINE = re.compile(r" (?:Published|Updated|Posted|Follow|\d{4}-\d\d-|\d\d?[./]\d\d?[./])")
_WORD = re.compile(r"\w+|[^\w\s.]")
_NOT_IN_A_NAME = re.compile(
    r"[\d:@()]|[a-z]{3}[A-Z][a-z]+[A-Z]|(?i:\b(?:about|authors?|follow|share|more|all|posts?"
    r"|published|updated|comments?|subscribe|e-?mail|profile|sign|log)\b)"
)


@functools.lru_cache(maxsize=4096)
def _printed_authors(text: str) -> list[str]:
    """None at all, unless the text reads as nothing but a byline."""
    text = _AFTER_A_BYLINE.split(text, maxsplit=1)[0]
    if len(_WORD.findall(text)) > _MOST_PRINTED_WORDS:
        return []
    fewest = 1 if bylines.is_credit(text) else 2
    found = bylines.names(text)
    for name in found:
        words = name.split()
        capitals = fewest == 1 or not (words[0][0].islower() or words[-1][0].islower())
        if _NOT_IN_A_NAME.search(name) or not capitals or not fewest <= len(words) <= 4:
            return []
    return found


_PUBLISHED = re.compile(
    r"^(?:first )?(?:publi\w+|posted|veröffentlicht|pubblicato)(?: on| le| am| el| em| il)?:? ",
    re.IGNORECASE,
)


def _publication(given: str | None, hints: Hints, zone: ZoneInfo) -> datetime | None:
    marked = [given or "", *hints.times[:_MOST_CANDIDATES]]
    datelines = [
        _PUBLISHED.sub("", text[:_LONGEST_CANDIDATE]) for text in hints.datelines[:_MOST_CANDIDATES]
    ]
    too_slow = [*filter(texts.is_spelled_out, dict.fromkeys(marked + datelines))][
        _MOST_SPELLED_OUT:
    ]
    stated = _readable([text for text in marked if text not in too_slow], zone)
    if not any(texts.has_zone(text) for text, _ in stated):
        printed = _readable([text for text in datelines if text not in too_slow], zone)
        # A printed time may be an update's or another story's, so it only refines the first.
        times = stated + printed
        stated += [each for each in printed if abs(each[1] - times[0][1]) < timedelta(days=1)]
    if not stated:
        return None
    return max(stated, key=lambda each: (texts.has_zone(each[0]), ":" in each[0]))[1]


def _readable(candidates: Sequence[str], zone: ZoneInfo) -> list[tuple[str, datetime]]:
    return [(text, moment) for text in candidates if (moment := texts.moment(text, zone))]


def _any_of(phrases: str) -> str:
    """A pattern for any of the comma-separated phrases, as they are once folded."""
    return f"(?:{'|'.join(map(headlines.folded, phrases.split(',')))})"


_APOLOGY = _any_of(
    "404, 410, http, error, erreur, errore, erro, fehler, fout, fel, feil, fejl, hata, chyba, błąd,"
    "ошибка, oops, whoops, ups, oups, sorry, 错误, エラー"
)
_THE = _any_of("the, this, that, the requested, la, cette, esta, a, die, diese")
_PAGE = _any_of(
    "page, article, story, content, file, file or directory, page you requested, seite,"
    "page you are looking for,"
    "page you're looking for, artikel, pagina, sidan, side, siden, strona, stránka, sayfa, halaman,"
    "sivua, страница, сторінку, 页面, 网页, 頁面, ページが, お探しのページは, 페이지를, الصفحة,"
    "הדף, העמוד, η σελίδα, az oldal, पेज"
)
_MISSING = _any_of(
    "not found, was not found, can't be found, cannot be found, could not be found, does not exist,"
    "doesn't exist, nicht gefunden, wurde nicht gefunden, konnte nicht gefunden werden,"
    "introuvable, est introuvable, non trouvée, n'existe pas, no encontrada, no existe,"
    "não encontrada, non trovata, niet gevonden, hittades inte, kunde inte hittas, ikke fundet,"
    "blev ikke fundet, ikke funnet, ble ikke funnet, ei löytynyt, nie znaleziona, nie istnieje,"
    "nie została znaleziona, nenalezena, nebyla nalezena, bulunamadı, tidak ditemukan, не найдена,"
    "не знайдено, 未找到, 不存在, 見つかりません, 見つかりませんでした, 찾을 수 없습니다,"
    "غير موجودة, לא נמצא, δεν βρέθηκε, nem található, nu a fost găsită, नहीं मिला"
)
_OTHER_WORDINGS = _any_of(
    "we can't find that page, no se encontró la página, no se ha encontrado la página,"
    "nie znaleziono strony, không tìm thấy trang, ไม่พบหน้า, 找不到页面, 找不到網頁, 未找到页面"
)
_PAGE_NOT_FOUND = re.compile(f"{_THE}?{_PAGE}{_MISSING}|{_OTHER_WORDINGS}")
_NOT_FOUND = re.compile(
    f"{_PAGE_NOT_FOUND.pattern}|nothingfoundfor.*|(?:nothing|not)found|404|410gone"
)
_NOTICE = re.compile(f"{_APOLOGY}{{0,3}}(?:{_NOT_FOUND.pattern})?{_APOLOGY}{{0,2}}")


def is_not_found(title: str | None, hints: Hints) -> bool:
    """Whether the page stands in for a missing one. Safari gives no status, and some give 200."""
    if hints.status in (404, 410):
        return True
    others = () if hints.article else _headlines(hints)
    site = (hints.site or "")[:_LONGEST_CANDIDATE]
    return any(
        _says_not_found(text, site, hints.article)
        for text in (title, *others)
        if text and len(text) < _LONGEST_CANDIDATE
    )


@functools.lru_cache(maxsize=4096)
def _says_not_found(title: str, site: str, is_article: bool) -> bool:
    title = headlines.decoded(title)
    if not _NOT_FOUND.search(headlines.folded(title)):
        return False
    parts = headlines.parts(title)
    if len(parts) > _MOST_PARTS_OF_A_NOTICE:
        return False
    rest = [part for part in parts if not _NOTICE.fullmatch(headlines.folded(part))]
    said = headlines.folded("".join(part for part in parts if part not in rest))
    others = [part for part in rest if headlines.folded(part) not in headlines.folded(site)]
    if is_article:
        # A story can be called "404" or "Not found".
        return not others and bool(_PAGE_NOT_FOUND.search(said))
    only_a_site = len(others) < 2 and all(map(_could_name_a_site, others))
    return only_a_site and bool(_NOT_FOUND.search(said))


def _could_name_a_site(part: str) -> bool:
    words = part.split()
    lower = sum(word.islower() and len(word) > 3 for word in words)
    return len(words) == 1 or (len(words) <= 5 and lower <= (len(words) == 2))
