"""A month of simulated views: importing, exporting, and querying them during ingest."""

import os
import subprocess
import time
from pathlib import Path

import duckdb

from dwell.store.postgres import embedded

from . import installation, queries, traffic
from .installation import Installation

SIZES = [int(size) for size in os.environ.get("HISTORY_VIEWS", "1000000 10000000").split()]

_COMMANDS = ("--help", f"article {traffic.story(0)}", "top --since 30d", "standouts", "status")
_PLAIN_TABLE = """CREATE TABLE plain (
    url text, started_at timestamptz, dwell float8, engaged float8, depth int, viewport int,
    length int, device text, source text, referrer text, reader text
)"""


def run() -> None:
    for count in SIZES:
        with installation.fresh() as dwell:
            print(f"\n{count:,} views\n\n| Command | Seconds | Peak MB | Plain COPY, s | Ratio |")
            print("|---|---|---|---|---|")
            load(dwell, count)
            for command in _COMMANDS:
                _report(command, *min(dwell.timed(command) for _ in range(3)))
            print(f"\n{installation.bytes_a_view(dwell)}\n")
            queries.compare(dwell)


def load(dwell: Installation, count: int) -> None:
    path = dwell.folder / "views.csv"
    write_views(path, count)
    dwell.query(_PLAIN_TABLE)
    began = time.perf_counter()
    with (
        dwell.connection.cursor().copy("COPY plain FROM STDIN (FORMAT csv, HEADER)") as copy,
        path.open("rb") as file,
    ):
        while block := file.read(2**20):
            copy.write(block)
    plain = time.perf_counter() - began
    dwell.query("DROP TABLE plain")
    _report("import views", *dwell.timed("import views views.csv"), plain)
    assert dwell.query("SELECT count(*) FROM views") == [(count,)]
    dwell.query("VACUUM ANALYZE")

    began = time.perf_counter()
    psql = [embedded.programs() / "psql", "-h", dwell.server.data, "-U", "dwell", "postgres"]
    subprocess.run([*psql, "-qc", f"\\copy views TO {path} (FORMAT csv)"], check=True)
    plain = time.perf_counter() - began
    _report("export views", *dwell.timed("export views -o views.csv"), plain)
    path.unlink()


def write_views(path: Path, count: int) -> None:
    """The thirty days up to an hour ago, in order, skewed over the articles as live traffic is."""
    first = time.time() - 3600 - 30 * 86_400
    story = f"'{traffic.story('')}' || floor({traffic.ARTICLES + 1} ** random() - 1)::int"
    duckdb.execute("SET enable_progress_bar = false").execute(
        f"""COPY (
            SELECT {story} AS url, to_timestamp({first} + n * {30 * 86_400 / count}) AS started_at,
                round(exp(6 * random()), 1) AS dwell, round(40 * random(), 1) AS engaged,
                (800 + 4000 * random())::int AS depth, 800 AS viewport, 3000 AS length,
                CASE WHEN n % 3 = 0 THEN 'desktop' ELSE 'mobile' END AS device,
                CASE WHEN way < 25 THEN 'direct' END AS source,
                CASE WHEN way < 25 THEN NULL WHEN way < 60 THEN 'https://www.google.com/'
                    WHEN way < 75 THEN 'https://t.co/x' WHEN way < 90 THEN 'https://{traffic.HOST}/'
                    ELSE {story} END AS referrer,
                CASE WHEN n % 7 = 0 THEN 'r' || hash(n) % 50000 END AS reader
            FROM (SELECT n, hash(n) % 100 AS way FROM range({count}) AS numbers(n))
        ) TO '{path}'"""
    )


def _report(command: str, seconds: float, megabytes: float, plain: float | None = None) -> None:
    beside = f"{plain:.2f} | {seconds / plain:.1f}×" if plain else " | "
    print(f"| `{command}` | {seconds:.2f} | {megabytes:.0f} | {beside} |", flush=True)
