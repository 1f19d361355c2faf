"""Many rows as one statement's parameters, one a column.

The driver adapts a list value by value, in Python, which costs more than the write itself.
msgspec encodes a whole column in one call.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

# None and NaN are both null. A column of type "epoch" holds seconds, and becomes a timestamp.
Columns = Mapping[str, Sequence[Any]]

_VIA_JSON = ("text", "jsonb")


class Shape:
    """The names and Postgres types of a batch's columns."""

    def __init__(self, **types: str) -> None:
        self.types = types

    @functools.cached_property
    def sql(self) -> str:
        """A table named `batch`, to put after FROM."""
        sources, values = [], []
        for name, kind in self.types.items():
            if kind in _VIA_JSON:
                sources.append(f"json_array_elements_text(CAST(:{name} AS json))")
            else:
                sources.append(
                    f"unnest(CAST(:{name} AS {'float8' if kind == 'epoch' else kind}[]))"
                )
            value = f"to_timestamp({name})" if kind == "epoch" else f"CAST({name} AS {kind})"
            values.append(f"{value} AS {name}")
        given = f"ROWS FROM ({', '.join(sources)}) AS given ({', '.join(self.types)})"
        return f"(SELECT {', '.join(values)} FROM {given}) AS batch"

    def parameters(self, columns: Columns) -> dict[str, str]:
        encoded = {}
        for name, kind in self.types.items():
            array = msgspec.json.encode(columns[name]).decode()
            # Free text apart, a JSON array is a Postgres array but for its brackets.
            encoded[name] = array if kind in _VIA_JSON else "{" + array[1:-1] + "}"
        return encoded
