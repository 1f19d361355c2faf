"""The peers' one table, and the scores that go in it. They keep no rollups."""

from collections.abc import Sequence
from typing import Any

from dwell.core.modes import MODES
from dwell.models.modes import starter
from dwell.models.modes.measures import Measures
from dwell.store.traffic.views import MEASURES, RELATIVE_MEASURES

COLUMNS = {
    "id": "uuid PRIMARY KEY",
    "seq": "int",
    **dict.fromkeys(("started_at", "seen_at", "top", *MEASURES), "float8"),
    **dict.fromkeys((*RELATIVE_MEASURES, *MODES), "real"),
    **dict.fromkeys(("visible", "gated"), "bool"),
    **dict.fromkeys(("url", "title", "author", "section", "device", "source", "referrer"), "text"),
    "reader": "text",
    "traits": "jsonb",
}
CREATE = f"CREATE TABLE peer_views ({', '.join(map(' '.join, COLUMNS.items()))})"

_mixture = starter.mixture()


def score(rows: Sequence[dict[str, Any]]) -> None:
    measures = Measures.of(*([row[name] for row in rows] for name in MEASURES))
    columns = [getattr(measures, name).tolist() for name in RELATIVE_MEASURES]
    columns += _mixture.posteriors(measures).round(9).T.tolist()
    for row, values in zip(rows, zip(*columns, strict=True), strict=True):
        row.update(zip((*RELATIVE_MEASURES, *MODES), values, strict=True))
