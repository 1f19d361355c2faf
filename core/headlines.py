"""A story's headline, from a title that may also name its site, its section or its page."""

import functools
import html
import html.entities
import itertools
import re
import sys
import unicodedata
from collections.abc import Sequence

from . import texts

_LONGEST = 2 * texts.TITLE
_MOST_OTHERS = 8
_MOST_PARTS = 12
_MOST_ENTITIES = 150

_ENTITY = re.compile(
    r"&(?:#(\d{1,7});|#x([\da-f]{1,6});|([a-z][a-z\d]{1,30};))", re.ASCII | re.IGNORECASE
)
# HTML reads some of these as Windows does, and leaves others out.
_FIRST_CHARACTERS = [html.unescape(f"&#{code};") for code in range(160)]
# Chinese and Japanese put no spaces around a separator.
_SEPARATOR = re.compile(
    r"([|｜]|(?<=\s)(?:[-–—−·•»«›/~:_>]|::|--|//)(?=\s)"
    r"|(?<=[\u3000-\ud7ff])(?:_|-(?!\d))|_(?=[\u3000-\ud7ff]))"
)
# A dash can be a headline's own, but these seldom are.
_BARS = {"|", "｜", "_", "::", "»"}
_PAGE = (
    r"(?:page|seite|p[aá]gina|pagina|strona|strana|sida|side|sayfa|halaman|страница|стр\.)"
    r" ?\d{1,3}(?: ?(?:of|von|de|sur|di|van|av|z|из|/) ?\d{1,3})?|第\d{1,3}[页頁]|\d{1,3}ページ目?"
)
_PAGE_PART = re.compile(_PAGE, re.IGNORECASE)
_PAGE_SUFFIX = re.compile(
    rf"(?:, (?:{_PAGE})|[(\[（](?:{_PAGE}|\d/\d ?ページ)[)\]）])$", re.IGNORECASE
)
_NOT_A_NAME = {"www", "m", "amp", "mobile", "co", "com", "org", "net"}


def choose(
    title: str | None,
    others: Sequence[str],
    site_name: str | None,
    host: str,
    section: str | None = None,
) -> str | None:
    """The title without what surrounds the headline. `others` are the page's other headlines."""
    others = tuple(other for other in others[:_MOST_OTHERS] if len(other) <= texts.BYLINE)
    title = title or next(iter(others), "")
    labels = ((site_name or "")[: texts.BYLINE], (section or "")[: texts.BYLINE])
    return _choose(title[:_LONGEST], others, *labels, host) or None


@functools.lru_cache(maxsize=64)
def decoded(text: str) -> str:
    """Without HTML's entities, which some publishers escape twice."""
    once, count = _ENTITY.subn(_character, text, _MOST_ENTITIES)
    left = _MOST_ENTITIES - count
    return _ENTITY.sub(_character, once, left) if left and once != text else once


def parts(title: str) -> list[str]:
    """What lies between a title's separators. The last of very many parts holds the rest."""
    pieces = _SEPARATOR.split(title, maxsplit=_MOST_PARTS)
    return [part.strip() for part in pieces[::2] if part.strip()]


@functools.lru_cache(maxsize=64)
def folded(text: str) -> str:
    """Its letters and digits, to compare whatever the case, accents and punctuation."""
    # A Korean syllable comes apart into three letters, but one Arabic ligature into eighteen.
    letters = unicodedata.normalize("NFKD", text)[: 3 * len(text)]
    return "".join(filter(str.isalnum, letters.casefold()))


def _character(entity: re.Match[str]) -> str:
    """`html.unescape` is slow, and would find `&not` in `&notice;`."""
    decimal, hexadecimal, name = entity.groups()
    if name:
        character = html.entities.html5.get(name, "")
        return character if len(character) == 1 else entity[0]
    code = int(decimal) if decimal else int(hexadecimal, 16)
    if code < len(_FIRST_CHARACTERS):
        return _FIRST_CHARACTERS[code] or entity[0]
    return "\ufffd" if 0xD800 <= code < 0xE000 or code > sys.maxunicode else chr(code)


@functools.lru_cache(maxsize=4096)
def _choose(title: str, others: tuple[str, ...], site_name: str, section: str, host: str) -> str:
    title = decoded(title).strip()
    names = _names_of_site(decoded(site_name), host)
    headlines = {folded(decoded(other)) for other in others} - names - {""}
    # Headlines have colons of their own, so this takes both the site's name and the page's word.
    before, _, after = title.partition(": ")
    if folded(before) in names and folded(after) in headlines:
        title = after
    # Parts are at the even places, with the separators between them.
    pieces = _SEPARATOR.split(title, maxsplit=_MOST_PARTS)
    if 1 < len(pieces) < 2 * _MOST_PARTS:
        pieces = _without_labels(pieces, names, folded(decoded(section)))
        if shorter := _matching_run(pieces, headlines):
            pieces = shorter
        elif (others or site_name) and folded("".join(pieces)) not in headlines:
            pieces = _without_barred_ends(pieces)
    return _PAGE_SUFFIX.sub("", "".join(pieces).strip()).strip() or title


@functools.lru_cache(maxsize=256)
def _names_of_site(site_name: str, host: str) -> set[str]:
    labels = [label for label in host.split(".")[:-1] if label not in _NOT_A_NAME]
    names = [site_name, *parts(site_name)[:3], host, host.removeprefix("www."), *labels[-1:]]
    folded_names = {folded(name).removeprefix("the") for name in names} - {""}
    return folded_names | {"the" + name for name in folded_names}


def _without_labels(pieces: list[str], names: set[str], section: str) -> list[str]:
    def is_label(part: str) -> bool:
        return folded(part) in {*names, section, ""} or bool(_PAGE_PART.fullmatch(part.strip()))

    while len(pieces) > 1:
        if is_label(pieces[-1]) or _is_edition(pieces[-1], names):
            pieces = pieces[:-2]
        elif is_label(pieces[0]):
            pieces = pieces[2:]
        else:
            break
    return pieces


def _is_edition(part: str, names: set[str]) -> bool:
    """The site's name with one more word, as in "Harbour Sport" or "Harbour.example"."""
    before_last = re.fullmatch(r"(.+)(?: ?[A-Z][a-z]+|\.[a-z]+)", part.strip()[:60])
    return bool(before_last and folded(before_last[1]) in names)


def _matching_run(pieces: list[str], headlines: set[str]) -> list[str] | None:
    """The parts that the page gives elsewhere as its headline."""
    keys = [folded(part) for part in pieces[::2]]
    for start, end in itertools.combinations(range(len(keys) + 1), 2):
        run = "".join(keys[start:end])
        if run not in headlines or end - start == len(keys):
            continue
        # A page's heading can also be its site's or its section's name, and those are short.
        longest = len(run) >= max(map(len, keys))
        leads = start == 0 and all(map(_is_short, pieces[2 * end :: 2]))
        chosen = pieces[2 * start : 2 * end - 1]
        if leads or (longest and (start == 0 or len("".join(chosen).split()) != 2)):
            return chosen
    return None


def _without_barred_ends(pieces: list[str]) -> list[str]:
    def is_label(part: str, bar: str) -> bool:
        return bar in _BARS and _is_short(part) and 3 * len(part) < len("".join(pieces))

    while len(pieces) > 1 and is_label(pieces[-1], pieces[-2]):
        pieces = pieces[:-2]
    while len(pieces) > 1 and is_label(pieces[0], pieces[1]) and len(pieces[0].split()) < 3:
        pieces = pieces[2:]
    return pieces


def _is_short(part: str) -> bool:
    return len(part.split()) <= 4 and len(part.encode(errors="replace")) <= 40
