"""`dwellctl modes score`: a file's rows, each with its six posteriors. Nothing is stored."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from ..core.modes import MODES
from ..models.modes.measures import Measures
from ..models.modes.mixture import Mixture
from .files import fields, output, tables

_LAYOUT = tables.Layout(
    {**fields.MEASURES, "gated": tables.Text(fields.truth)},
    required=[("dwell",)],
    expected=tuple(fields.MEASURES),
)


class Scored(NamedTuple):
    rows: int
    unscored: Counter[str]  # how many rows have no mode, by the first reason that each has
    reader: tables.Reader  # with the rows that it skipped


def run(mixture: Mixture, path: Path, target: Path, options: tables.Options) -> Scored:
    """Write each row's modes."""
    unscored = Counter[str]()

    def posteriors(table: tables.Table) -> list[list[str]]:
        given = table.columns
        measures = Measures.of(**{name: given[name] for name in fields.MEASURES})
        scores = mixture.posteriors(measures, list(map(bool, given["gated"])))
        unscored.update(_reason(given, int(row)) for row in np.flatnonzero(np.isnan(scores[:, 0])))
        # msgspec spells a whole column in one call, and NaN as null.
        spelled = map(msgspec.json.encode, scores.round(9).T.tolist())
        return [column[1:-1].decode().replace("null", "").split(",") for column in spelled]

    reader = tables.Reader(_LAYOUT, options, ZoneInfo("UTC"))
    return Scored(output.annotate(reader, path, target, MODES, posteriors), unscored, reader)


def _reason(columns: dict[str, list], row: int) -> str:
    if columns["gated"][row]:
        return "the view is gated"
    empty = [name for name in fields.MEASURES if columns[name][row] is None]
    return f"{empty[0]} is empty" if empty else "length or viewport is 0"
