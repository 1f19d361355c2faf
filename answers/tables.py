"""Any answer's lists as CSV, safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from ..core import formulas
from ..core.errors import DwellError
from ..core.modes import MODES
from . import shapes
from .asking import Answer


def to_csv(answer: Answer, table: str | None = None) -> str:
    """The list of that name, or else the first. An answer with no list is one row."""
    lists = [name for name, value in answer.items() if isinstance(value, list) and name != "trend"]
    if table and table not in lists:
        raise DwellError(f"table is {table[:60]!r}. This has: {', '.join(lists) or 'none'}")
    table = table or next(iter(lists), "")
    rows = [dict(_cells(row)) for row in (answer[table] if table else [answer])]
    named = rows or [dict(_cells(shapes.blank_entry(answer, table)))]
    writer = csv.DictWriter(text := io.StringIO(), list({n: 0 for row in named for n in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _cells(entry: Answer, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in entry.items():
        if name.startswith("modes"):
            # A mix over no views still has its columns, and the plain one has the plain names.
            yield from _cells(value or dict.fromkeys(MODES), prefix + f"{name}_"[len("modes_") :])
        elif isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name}_")
        elif isinstance(value, list):
            yield prefix + name, " ".join(map(str, value))
        else:
            yield prefix + name, formulas.escape(value) if isinstance(value, str) else value
