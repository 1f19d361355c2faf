"""Importing, querying and exporting simulated views, by whole commands."""

import subprocess
import sys
import time
from pathlib import Path

import duckdb

from tests.support.processes import DWELLCTL

from . import installation, traffic

SIZES = 100_000, 1_000_000

COMMANDS = (
    "import views views.csv",
    "export views -o out.csv",
    "top --since all",
    f"article https://{traffic.HOST}/story-1",
    "--help",
)


def run() -> None:
    print("| Views | Command | Seconds | Peak MB |\n|---|---|---|---|")
    for count in SIZES:
        with installation.fresh() as dwell:
            _write_views(dwell.folder / "views.csv", count)
            for command in COMMANDS:
                seconds, megabytes = _timed(dwell, command)
                print(f"| {count:,} | `{command}` | {seconds:.2f} | {megabytes:.0f} |", flush=True)


def _write_views(path: Path, count: int) -> None:
    """Thirty days, skewed over the articles."""
    duckdb.execute(
        f"""COPY (
            SELECT 'https://{traffic.HOST}/story-' || ({traffic.ARTICLES} ** random())::int AS url,
                to_timestamp(1790000000 + n * {30 * 86_400 / count}) AS started_at,
                round(exp(6 * random()), 1) AS dwell, round(40 * random(), 1) AS engaged,
                (800 + 4000 * random())::int AS depth, 800 AS viewport, 3000 AS length,
                ['mobile', 'desktop'][(n % 2 + 1)::int] AS device, 'r' || hash(n) % 50000 AS reader
            FROM range({count}) AS numbers(n)
        ) TO '{path}'"""
    )


def _timed(dwell: installation.Installation, command: str) -> tuple[float, float]:
    # A small process in between, since a child's peak memory starts from its parent's.
    report = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    began = time.perf_counter()
    arguments = [sys.executable, "-c", report, DWELLCTL, *command.split()]
    peak = int(subprocess.check_output(arguments, cwd=dwell.folder, env=dwell.dwellctl.env))
    return time.perf_counter() - began, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
