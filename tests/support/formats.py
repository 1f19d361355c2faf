"""`python -m tests.support.formats NAME` keeps today's formats in tests/formats/NAME.

Run it when a format changes. A folder is never changed once it is released. Its data is simulated.
"""

import contextlib
import json
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from dwell.core import records
from tests.support import planted, tastes
from tests.support.processes import Dwellctl
from tests.support.samples import observation

FOLDER = Path(__file__).parents[1] / "formats"


def keep(target, dwellctl):
    simulated = planted.Site(52, ["length"])
    first = datetime(2026, 5, 1, tzinfo=UTC)
    views = [
        row | {"reader": f"r{n % 9}", "started_at": (first + timedelta(minutes=3 * n)).isoformat()}
        for n, row in enumerate(simulated.view_rows(40))
    ]
    dwellctl("site", "add", "news.example", "--timezone", "Asia/Tehran")
    for kind, rows in ("articles", simulated.article_rows()), ("views", views):
        dwellctl("import", kind, tastes.write_lines(dwellctl.folder / "rows.jsonl", rows))
    dwellctl("forecast", "fit")
    dwellctl("retrain", "--epochs", 1)
    dwellctl("model", "export", "-o", target / "model.pt")
    # Some pruned, since those totals could never be counted again.
    middle = datetime.fromisoformat(views[len(views) // 2]["started_at"])
    dwellctl("prune", "--older-than", middle.isoformat())
    dwellctl("db", "backup", "-o", target / "database.dump")

    everything = observation(
        started_at=1.79e9,
        seen_at=1.79e9 + 90,
        top=120,
        device="mobile",
        source="search",
        referrer="google.com",
        reader="ab" * 16,
        traits={"subscriber": "yes"},
        title="Tides",
        author="Desk A",
        authors=("Desk A",),
        alias="https://news.example/amp/a",
        section="Science",
        published_at=datetime(2026, 9, 1, tzinfo=UTC),
    )
    (target / "record.json").write_bytes(next(records.encode([everything])))
    draft = simulated.write(200, [0, 1, 2], False)
    (dwellctl.folder / "draft.txt").write_text(draft)
    forecast = dwellctl.json("forecast", "draft", "draft.txt")
    expected = {"summary": dwellctl.json("summary"), "draft": draft}
    expected |= {name: forecast[name] for name in ("modes", "dwell")}
    (target / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    target = FOLDER / sys.argv[1]
    target.mkdir()
    with tempfile.TemporaryDirectory() as home, contextlib.closing(Dwellctl(home)) as dwellctl:
        try:
            keep(target, dwellctl)
        finally:
            dwellctl("db", "stop")
