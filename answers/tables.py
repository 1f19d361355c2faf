"""Any answer's lists as CSV, safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterator
from typing import Any, get_args, get_type_hints

import msgspec

from ..core import formulas
from ..core.errors import DwellError
from ..core.modes import MODES
from .figures import Figures

# Lists that say something of an answer, and are not what it lists.
_NO_TABLES = ("trend", "authors", "tags")
_ON_REQUEST = ("headlines",)


def to_csv(answer: Any, table: str | None = None) -> str:
    """The list of that name, or else the first. An answer with no list is one row."""
    plain = msgspec.to_builtins(answer)
    lists = [
        name for name, value in plain.items() if type(value) is list and name not in _NO_TABLES
    ]
    if table and table not in lists:
        raise DwellError(f"table is {table[:60]!r}. This has: {', '.join(lists) or 'none'}")
    chosen: str = table or next((name for name in lists if name not in _ON_REQUEST), "")
    plain = {name: value for name, value in plain.items() if name == chosen or name not in lists}
    rows = [dict(_cells(row)) for row in (plain[chosen] if chosen else [plain])]
    named = rows or [dict(_cells(_blank_entry(answer, chosen)))]
    writer = csv.DictWriter(text := io.StringIO(), list({n: 0 for row in named for n in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _blank_entry(answer: Any, table: str) -> dict[str, Any]:
    """What an entry of one of the answer's lists would hold, with every value null."""
    (entry,) = get_args(get_type_hints(type(answer))[table])
    names = getattr(entry, "__dataclass_fields__", ())
    blank: dict[str, Any] = dict.fromkeys(name for name in names if name != "before")
    if getattr(answer, "before", None):
        blank["before"] = dict.fromkeys(Figures.__dataclass_fields__)
    return blank


def _cells(entry: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in entry.items():
        if name.startswith("modes"):
            # A mix over no views still has its columns, and the plain one has the plain names.
            yield from _cells(value or dict.fromkeys(MODES), prefix + f"{name}_"[len("modes_") :])
        elif isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name}_")
        elif isinstance(value, list):
            separator = " " if name == "trend" else "; "
            yield prefix + name, formulas.escape(separator.join(map(str, value)))
        else:
            yield prefix + name, formulas.escape(value) if isinstance(value, str) else value
