"""`dwellctl modes score`: a file's rows, each with its six posteriors. Nothing is stored."""

from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec

from ..core.modes import MODES
from ..models.modes.measures import Measures
from ..models.modes.mixture import Mixture
from .files import fields, output, tables

_LAYOUT = tables.Layout(
    {**fields.MEASURES, "gated": tables.Text(fields.truth)},
    required=[("dwell",)],
    expected=tuple(fields.MEASURES),
)


def run(
    mixture: Mixture, path: Path, target: Path, options: tables.Options
) -> tuple[int, tables.Reader]:
    """Write each row's modes. Returns how many, and the reader with the rows that it skipped."""

    def posteriors(table: tables.Table) -> list[list[str]]:
        measures = Measures.of(**{name: table.columns[name] for name in fields.MEASURES})
        scores = mixture.posteriors(measures, list(map(bool, table.columns["gated"])))
        # msgspec spells a whole column in one call, and NaN as null.
        spelled = map(msgspec.json.encode, scores.round(9).T.tolist())
        return [column[1:-1].decode().replace("null", "").split(",") for column in spelled]

    reader = tables.Reader(_LAYOUT, options, ZoneInfo("UTC"))
    return output.annotate(reader, path, target, MODES, posteriors), reader
