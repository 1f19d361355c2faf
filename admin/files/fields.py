"""The columns of views files and articles files."""

import ast
import re
import uuid
from collections.abc import Callable, Container

import msgspec

from ...core import bylines, records, texts, urls
from ...core.errors import DwellError
from ...core.sites import Site
from .tables import Field, Number, Text

SECONDS = Number(records.MAX_SECONDS)
PIXELS = Number(records.MAX_PIXELS)
MEASURES: dict[str, Field] = {
    "dwell": SECONDS,
    "engaged": SECONDS,
    "depth": PIXELS,
    "viewport": PIXELS,
    "length": PIXELS,
}

_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d\d+")
# Not with points, which real ids have.
_GROUPED_ID = re.compile(r"[1-9]\d{0,2}([,'’\s]\d{3})+")
_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


def link(site: Site, known_hosts: Container[str] = ()) -> Text:
    """`known_hosts` are those of every site."""

    def parse(cell: str) -> urls.Link:
        try:
            return urls.on_site(cell, site)
        except urls.ForeignHostError as error:
            if error.host not in known_hosts:
                raise
            raise DwellError(
                f"{error.host} is not {site.name} (choose it with --site {error.host})"
            ) from None

    return Text(parse)


def visitor(hash_reader: Callable[[str], str]) -> dict[str, Field]:
    return {
        "reader": identifier(hash_reader),
        "reader_hash": Text(hexadecimal),
        "traits": Text(traits),
        "device": Text(texts.label),
        "source": Text(texts.label),
    }


def identifier(then: Callable[[str], object] = str) -> Text:
    def parse(cell: str) -> object:
        if len(cell) > texts.IDENTIFIER:
            raise ValueError(f"is over {texts.IDENTIFIER} characters long")
        if _ROUNDED_ID.fullmatch(cell):
            raise ValueError(
                "is an id that a spreadsheet has rounded, as Excel does with long numbers. "
                "Export it again, with that column as text"
            )
        if _GROUPED_ID.fullmatch(cell):
            raise ValueError("is an id with thousands separators. Save that column as text")
        # A data frame turns a column of whole numbers with a gap in it into 12.0.
        return then(cell[:-2] if cell.endswith(".0") and cell[:-2].isdigit() else cell)

    return Text(parse)


def prose(limit: int) -> Text:
    return Text(lambda cell: texts.tidy(cell, limit), prose=True)


def hexadecimal(cell: str) -> str:
    digits = cell.replace("-", "").lower()
    if not re.fullmatch(r"[0-9a-f]{32}", digits):
        raise ValueError("is not 32 hexadecimal digits")
    return digits


def view_id(site: Site) -> Text:
    """A UUID as it is, and any other id as a UUID that only this site's files can give."""

    def parse(cell: str) -> str:
        try:
            return hexadecimal(cell)
        except ValueError:
            return uuid.uuid5(uuid.NAMESPACE_URL, f"https://{site.name}/#{cell}").hex

    return identifier(parse)


def truth(cell: str) -> bool:
    if cell.lower() not in _TRUTH:
        raise ValueError("is not true or false")
    return _TRUTH[cell.lower()]


def traits(cell: str) -> dict[str, str] | None:
    try:
        # pandas writes a column of dictionaries as Python would.
        pythonic = cell.startswith("{'") and len(cell) < 4000
        given = ast.literal_eval(cell) if pythonic else msgspec.json.decode(cell)
        return texts.traits(msgspec.convert(given, texts.Traits))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        example = '{"subscriber": "yes"}'
        raise ValueError(
            f"is not JSON such as {example}, with {texts.TRAITS} keys at most"
        ) from None


def tags(cell: str) -> list[str]:
    """A JSON array, or words parted by commas, semicolons or bars."""
    try:
        given = [str(tag) for tag in msgspec.json.decode(cell, type=list[str | int])]
    except msgspec.DecodeError:
        given = [tag.strip(" '\"") for tag in re.split(r"[,;|]", cell.strip("[]{}"))]
    return texts.tags(given)


def names(cell: str) -> list[str]:
    """A JSON array, or a byline."""
    try:
        given = msgspec.json.decode(cell, type=list[str])
    except msgspec.DecodeError:
        given = bylines.names(cell)
    return texts.byline(given)["authors"]


def body(cell: str) -> str | None:
    if len(cell) > texts.BODY:
        raise ValueError(f"is over {texts.BODY:,} characters long")
    return texts.body(cell)
