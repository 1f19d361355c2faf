"""The authors that a byline names."""

import functools
import itertools
import re
from collections.abc import Iterable, Sequence

from . import headlines, texts

_LONGEST = 2 * texts.BYLINE
_MOST_AUTHORS = 20


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.IGNORECASE)


# "Von Miller" and "Di Stefano" are names, so two words must follow those that can begin one.
_BY = re.compile(
    r"(?:(?:\w+ )?(?<!\w)(?-i:by) |(?:written |posted |story |words |analysis )?by\b:? ?"
    r"|(?:escrito |écrit |publié |scritto |geschrieben |ein \w+ )?"
    r"(?:von|par|por|di|door|av|af|przez|oleh) (?=\S+ \S)|(?-i:von|par|por|door|av|af) "
    r"|(?:text[eo]?|tekst|words|authors?|autor(?:in|a|e)?|auteur|yazar|автор|текст|von|por|par"
    r"|oleh|penulis|作者|记者|記者|撰文|文|글) ?[:：/／=] ?|(?:بقلم|מאת):? |(?:记者|記者) )",
    re.IGNORECASE,
)
_SEMICOLON = re.compile(r"[;；؛]")
_COMMA = re.compile(r"[,|，、،•]| [/·–—-] ")
_AND = re.compile(r"(?:^| )((?i:and|und|et)|with|&|e|y|i|en|og|och|ja|és|și|ve|dan|и|та|και|و) ")
_ANY_SEPARATOR = re.compile(f"{_SEMICOLON.pattern}|{_COMMA.pattern}|{_AND.pattern}")
# The others are also found inside a name, as in "Ortega y Gasset".
_SURE_AND = {"and", "und", "et", "&", "и"}
_SUFFIX = re.compile(r"(?:[JS]r|II|III|IV|Inc|Ltd)\.?", re.IGNORECASE)
_DEGREE = re.compile(r"(?:Ph\.? ?D|[MB]\.?Sc|Esq|(?:[A-Z]\.){1,3}[A-Z])\.?")
_ROLE = _any_of(
    r"editors?|correspondents?|reporters?|writers?|columnist|contributor|critic|analyst|producer"
    r"|commentator|photographer|journalist\w*|chief|director|professor|presenter|intern|ceo"
    r"|publisher|founder|special to|\w*redakteur\w*|\w*korrespondent\w*|correspondante?"
    r"|r[ée]dact(?:eur|rice)"
    r"|envoyée?|corresponsal|enviad[oa]|redactora?|editora|periodista|repórter|correspondente"
    r"|corrispondente|inviat[oa]|verslaggever|корреспондент|редактор|обозреватель"
)
_TEAM = _any_of(r"desk|team|staff|unit|bureau|department|newsroom|\w*redaktion|rédaction")
_BEAT = _any_of(
    r"political|politics|health|science|business|economics|technology|environment|education|arts"
    r"|culture|media|sports?|news|affairs|policy|social|home|foreign|defen[cs]e|security|senior"
    r"|deputy|staff|chief|national|international|climate|energy|crime|legal|entertainment|care"
)
_AGENCY = _any_of(r"reuters|associated press|agence france-presse|bloomberg|afp|ap|dpa|efe|ansa")
_OUTLET = re.compile(
    r"^(?:The|for) |^[A-Z]{2,5}$|\.(?:com|org|net)$"
    r"|(?i:\b(?:news|today|times|daily|tribune|herald|journal|magazine|gazette|university)\b)"
)
_ADDRESS_AND_NAME = re.compile(r"[^\s@]+@\S+ \((.+)\)")
_NOT_A_NAME = re.compile(r"^@|://|^www\.|^[^\s@]+@\S+$|^[\W\d]*$")
_HELPERS = re.compile(r" \((?:with|avec|mit|con|com) ([^()]+)\)")
_ASIDE = re.compile(r" (?:\([^()]*\)|<[^<>@]*@[^<>]*>|기자)")
_PLACE = re.compile(r" (?:in|for [Tt]he) [A-Z]")


def names(byline: str | Sequence[str] | None) -> list[str]:
    """Each author once, without "By", job titles or outlets. A list's items are not parted."""
    if not byline:
        return []
    if isinstance(byline, str):
        return list(_names_in_text(byline[:_LONGEST]))
    items = [item[:_LONGEST] for item in byline[:_MOST_AUTHORS]]
    fitting = sum(total <= _LONGEST for total in itertools.accumulate(map(len, items)))
    return list(_names_in_list(tuple(items[:fitting])))


def is_credit(text: str) -> bool:
    """Whether it starts with "By", in any of the languages that are known."""
    return bool(_BY.match(text))


@functools.lru_cache(maxsize=4096)
def _names_in_text(byline: str) -> tuple[str, ...]:
    found: list[str] = []
    byline = _HELPERS.sub(r", \1", _without_by(_plain(byline)))
    for group in _SEMICOLON.split(_first_parts(_ASIDE.sub("", byline))):
        parts = map(str.strip, _COMMA.split(group))
        _add_names(found, [part for part in parts if part])
    return _each_once(found)


def _first_parts(byline: str) -> str:
    """Each part takes many patterns to judge, and anyone can send a byline."""
    beyond = next(itertools.islice(_ANY_SEPARATOR.finditer(byline), _MOST_AUTHORS - 1, None), None)
    return byline[: beyond.start()] if beyond else byline


@functools.lru_cache(maxsize=512)
def _names_in_list(given: tuple[str, ...]) -> tuple[str, ...]:
    items = _each_once(map(_plain, given))
    if len(items) == 1:
        parted = _names_in_text(items[0])
        if is_credit(items[0]) or all(map(_is_full_name, parted)):
            return parted
    found = _each_once(_without_job(_without_by(item)) for item in items)
    # One meta tag may give the whole byline, and others each name in it.
    longest = max(found, key=len, default="")
    return tuple(name for name in found if name != longest or not _repeats(name, found))


def _repeats(item: str, items: tuple[str, ...]) -> bool:
    if sum(other in item for other in items) < 3:
        return False
    parted = _names_in_text(item)
    return len(parted) > 1 and set(parted) <= set(items)


def _add_names(found: list[str], parts: list[str]) -> None:
    """Adds those of a byline's comma-separated parts that name someone."""
    if _is_one_name(parts):
        found.append(", ".join(parts))
        return
    for part in parts:
        first, *rest = _parted_at_and(part)
        if found and _SUFFIX.fullmatch(first):
            found[-1] += ", " + first
        elif first and not (found and _describes(found[-1], first, ends_a_list=bool(rest))):
            found.append(_bare(first))
        found.extend(_bare(name) for name in rest if not _is_job(name))


def _is_one_name(parts: list[str]) -> bool:
    """As "Doe, Jane" and "Arts, Media and Sport Desk" are."""
    if len(parts) < 2 or " " in parts[0] or any(map(_AGENCY.search, parts)):
        return False
    if _TEAM.search(parts[-1]) and _BEAT.fullmatch(parts[0]):
        return True
    given = parts[1].split()
    initials = all(len(word.strip(".")) == 1 for word in given[1:])
    return len(parts) == 2 and parts[0].istitle() and given[0].istitle() and initials


def _parted_at_and(part: str) -> list[str]:
    first, *rest = _AND.split(part)
    found = [first]
    for word, after in zip(rest[::2], rest[1::2], strict=True):
        if _joins_two(found[-1], word, after):
            found.append(after)
        else:
            found[-1] += f" {word} {after}"
    return found


def _joins_two(before: str, word: str, after: str) -> bool:
    if not before or _SUFFIX.fullmatch(before) or _AGENCY.fullmatch(before):
        return True
    if word.lower() not in _SURE_AND:
        return _is_full_name(before) and _is_full_name(after)
    last = before.rpartition(" ")[2]
    if _ROLE.fullmatch(last) or _TEAM.fullmatch(last):
        return True
    names_a_beat = last == before or _BEAT.fullmatch(last)
    return not (names_a_beat and (_TEAM.search(after) or _ROLE.search(after)))


def _describes(author: str, part: str, ends_a_list: bool) -> bool:
    """Whether the part is the job, degree, outlet or town of the author before it."""
    if _ROLE.search(part) or _DEGREE.fullmatch(part):
        return True
    if not _is_full_name(author) or _AGENCY.search(author) or _TEAM.search(author):
        return False
    lone_word = " " not in part and not ends_a_list
    return lone_word or bool(_OUTLET.search(part) or _AGENCY.fullmatch(part))


def _is_job(text: str) -> bool:
    return bool(_ROLE.search(text)) and _ROLE.search(_bare(text)) is not None


def _bare(name: str) -> str:
    """Without the place or the job that follows it, as in "A. One in Paris"."""
    before = _PLACE.split(name, maxsplit=1)[0]
    if _is_full_name(before):
        name = before
    words = name.split()
    if len(words) > 2 and _ROLE.fullmatch(words[-1]):
        while words and (_ROLE.fullmatch(words[-1]) or _BEAT.fullmatch(words[-1])):
            words.pop()
    return " ".join(words) if len(words) > 1 else name


def _without_job(item: str) -> str:
    name, _, rest = item.partition(", ")
    return name if _is_full_name(name) and _ROLE.search(rest) else item


def _without_by(text: str) -> str:
    by = _BY.match(text)
    return text[by.end() :] if by else text


def _plain(text: str) -> str:
    text = " ".join(headlines.decoded(text).split())
    # RSS writes an author as an address, with the name in brackets.
    named = _ADDRESS_AND_NAME.fullmatch(text)
    return named[1] if named else text


def _is_full_name(text: str) -> bool:
    return " " in text


def _each_once(found: Iterable[str]) -> tuple[str, ...]:
    unique: dict[str, str] = {}
    for name in found:
        if not _NOT_A_NAME.search(name):
            unique.setdefault(name.casefold(), name)
    return tuple(unique.values())[:_MOST_AUTHORS]
