"""Options that several commands share."""

import codecs
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..core.errors import DwellError

if TYPE_CHECKING:
    from ..admin.files import tables

Site = Annotated[
    str | None, Option("--site", metavar="HOST", help="Needed only when there are several sites.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what it would do, and change nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
Since = Annotated[
    str | None, Option(metavar="WHEN", help="An ISO time, a span such as 24h or 7d, or 'all'.")
]
Until = Annotated[str | None, Option(metavar="WHEN", help="An ISO time, or a span before now.")]
Output = Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")]
Host = Annotated[str, Option(help="The address to listen on.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")]

Full = Annotated[bool, Option("--full", help="Start afresh, rather than from the live version.")]
Window = Annotated[
    float, Option(metavar="DAYS", min=0.01, max=36_500, help="How far back from the newest view.")
]

Map = Annotated[
    list[str] | None,
    Option("--map", metavar="OURS=THEIRS", help="Name a column, as in dwell=read_time."),
]
SkipBadRows = Annotated[
    bool, Option("--skip-bad-rows", help="Report bad rows and take the rest, instead of stopping.")
]
Encoding = Annotated[str, Option(help="Of the text, such as cp1252 or utf-16.")]
DayFirst = Annotated[
    bool | None,
    Option("--day-first/--month-first", help="How to read 01/02/2026, if the file leaves it open."),
]
DecimalComma = Annotated[
    bool | None,
    Option(
        "--decimal-comma/--decimal-point", help="How to read 1,234, if the file leaves it open."
    ),
]


def host_in(url: str | None) -> str | None:
    """The host that a URL as typed begins with, which spares giving --site."""
    found = re.match(r"(?:\w+://)?([^/?*]*\.[^/?*]*|(?<=/)[^/?*]+)(/|\?|$)", url or "")
    return found[1] if found else None


def for_files(
    maps: list[str] | None,
    skip_bad_rows: bool,
    day_first: bool | None,
    decimal_comma: bool | None,
    encoding: str,
) -> "tables.Options":
    from ..admin.files import tables

    renames = {}
    for pair in maps or []:
        ours, _, theirs = pair.partition("=")
        if not (ours and theirs):
            raise DwellError(f"--map is {pair!r}. Give OURS=THEIRS, as in dwell=read_time")
        renames[ours.strip().lower()] = theirs
    try:
        "".encode(encoding)
    except LookupError:
        raise DwellError(
            f"--encoding is {encoding!r}. Give one such as cp1252 or utf-16."
        ) from None
    return tables.Options(
        renames, skip_bad_rows, day_first, decimal_comma, codecs.lookup(encoding).name
    )
