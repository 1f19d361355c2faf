"""Many rows as one statement's parameters, one a column.

The driver adapts a list value by value, in Python, which costs more than the write itself.
msgspec encodes a whole column in one call.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from sqlalchemy import ARRAY, ColumnElement, any_, literal

# None and NaN are both null. Times are in seconds since 1970.
Columns = Mapping[str, Sequence[Any]]


def as_json(columns: Columns, names: Iterable[str]) -> dict[str, str]:
    """Encode columns of free text or objects, for a statement's json_array_elements_text."""
    return {name: msgspec.json.encode(columns[name]).decode() for name in names}


def as_arrays(columns: Columns, names: Iterable[str]) -> dict[str, str]:
    """Encode any other columns, whose JSON is a Postgres array but for its brackets."""
    return {name: "{" + array[1:-1] + "}" for name, array in as_json(columns, names).items()}


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """IN takes a parameter a value, and a statement holds 65,535 at most. This takes one array."""
    return column == any_(literal(list(values), ARRAY(column.type)))


def take(columns: Columns, rows: Sequence[int]) -> dict[str, list[Any]]:
    return {name: [column[row] for row in rows] for name, column in columns.items()}
