"""Every other command and route, on a simulated year in which each story is read for a few days."""

import functools
import os
import time
from collections.abc import Iterator

import duckdb
import httpx
import numpy as np

from dwell.models.modes import starter
from tests.support import mixture_views, samples

from . import installation, traffic
from .installation import Installation, milliseconds

SIZES = [int(size) for size in os.environ.get("ARCHIVE_VIEWS", "100000 1000000").split()]
VIEWS_AN_ARTICLE = 50
_MEASURED = 100_000

_STORY = traffic.story(1000)
# In order, since some need what others leave. Those that take history away come last.
_COMMANDS = (
    "import articles articles.parquet",
    "import views views.jsonl.gz",
    "import views views.parquet --dry-run",
    "export views -o views.csv",
    "export views -o out.parquet",
    "export articles -o articles.csv",
    "summary --since 90d --compare",
    "top --since all --sort reads",
    "top --since all --limit 1000",
    "breakdown author --since all",
    "breakdown referrer --since 90d --section s3",
    "series --interval day",
    f"drop-off {_STORY}",
    "standouts --since all",
    "modes score views.csv -o scored.csv",
    "modes fit --starts 1 --apply",
    "retrain --epochs 1",
    "predict views.csv -o predicted.csv",
    "model snapshot --full -o snapshot.npz",
    "model export -o model.pt",
    "doctor",
    "doctor --verify-rollups",
    "db backup -o backup.dump",
    f"site add {traffic.HOST} --timezone Asia/Kolkata",
    "forget r7",
    f"articles merge {traffic.story(1500)} {_STORY} --yes",
    "prune --older-than 26w",
    f"articles remove --match {traffic.story('*7')} --yes",
    "articles clean --yes",
    "import undo 2 --yes",
)
_API = f"/v1/sites/{traffic.HOST}"
_PATHS = (
    "/",
    "/articles?range=all",
    "/articles?range=month&q=story+12&trait=plan=p1",
    f"/article?url={_STORY}",
    "/standouts?range=all",
    "/breakdown?range=all&by=author",
    "/breakdown?range=all&by=referrer",
    "/breakdown?range=all&by=trait",
    f"{_API}/summary",
    f"{_API}/summary?author=Desk+7&device=mobile",
    f"{_API}/articles?since=all&format=csv",
    f"{_API}/series?since=90d&interval=hour",
    f"{_API}/drop-off?url={_STORY}",
    f"{_API}/now",
    f"{_API}/models",
    "/metrics",
    "/dwell.js",
)


def run() -> None:
    measured = [dict(_measure(count)) for count in SIZES]
    print(f"| Asked | {' | '.join(f'{count:,} views' for count in SIZES)} |")
    print("|---" * (1 + len(SIZES)) + "|")
    for name in measured[0]:
        print(f"| `{name}` | {' | '.join(each[name] for each in measured)} |")


def _measure(count: int) -> Iterator[tuple[str, str]]:
    with installation.fresh() as dwell:
        _write_files(dwell, count)
        for command in _COMMANDS:
            if command == "doctor":
                yield from _routes(dwell)
            seconds, megabytes = dwell.timed(command)
            yield command, f"{seconds:.1f} s, {megabytes:.0f} MB"


def _routes(dwell: Installation) -> Iterator[tuple[str, str]]:
    dwell.query("VACUUM ANALYZE")
    urls = [traffic.story(number) for number in range(1000)]
    edits = [{"url": url, "section": "Moved"} for url in urls]
    requests = {f"GET {path}": {} for path in _PATHS} | {
        f"POST {_API}/predict": {"json": {"urls": urls, "reader": "r8"}},
        f"PUT {_API}/articles": {"json": edits},
        "POST /v1/beacon": {"json": [samples.beacon(url=url) for url in urls[:500]]},
    }
    with dwell.served() as http:
        for name, body in requests.items():
            spent = milliseconds(functools.partial(_ask, http, *name.split(), **body), 3)
            yield name.replace(_API, "…"), f"{spent:,.0f} ms"


def _ask(http: httpx.Client, method: str, path: str, **body: object) -> None:
    http.request(method, path, **body).raise_for_status()


def _write_files(dwell: Installation, count: int) -> None:
    articles, year = count // VIEWS_AN_ARTICLE, 365 * 86_400
    first, story = time.time() - 3600 - year, f"'{traffic.story('')}' ||"
    files, drawn = duckdb.connect(), mixture_views.simulate(starter.mixture(), _MEASURED)
    files.register("measures", {**vars(drawn), "number": np.arange(_MEASURED)})
    files.execute(f"""
        SET enable_progress_bar = false;
        SELECT setseed(0);
        COPY (
            SELECT {story} n AS url, 'Story ' || n AS title, 's' || n % 12 AS section,
                'Desk ' || n % 200 || ' and Desk ' || n % 7 AS author,
                to_timestamp({first} + n * {year / articles}) AS published_at,
                list_aggregate([
                    'w' || hash(n, k) % (1 + hash(k, n) % 20000)
                        || CASE WHEN k % 60 = 0 THEN e'.\\n\\n' WHEN k % 15 = 0 THEN '.' ELSE '' END
                    FOR k IN range(1, 200 + n % 700)
                ], 'string_agg', ' ') AS text
            FROM range({articles}) AS numbers(n)
        ) TO '{dwell.folder}/articles.parquet';
        CREATE TABLE views AS
        SELECT {story} greatest(0, n // {VIEWS_AN_ARTICLE} + ({articles / 365} * ln(random()))::int)
                AS url,
            to_timestamp({first} + n * {year / count}) AS started_at,
            CASE WHEN n % 3 = 0 THEN 'desktop' ELSE 'mobile' END AS device,
            CASE WHEN n % 4 > 0 THEN
                'https://s' || floor(2000 ** (random() ** 3))::int || '.example/'
            END AS referrer,
            CASE WHEN n % 5 = 0 THEN 'r' || hash(n) % {count // 100} END AS reader,
            CASE WHEN n % 5 = 0 THEN {{'plan': 'p' || n % 3}} END AS traits,
            dwell.round(1) AS dwell, engaged.round(1) AS engaged,
            depth::int AS depth, viewport::int AS viewport, length::int AS length
        FROM range({count}) AS numbers(n) JOIN measures ON n % {_MEASURED} = measures.number
        ORDER BY n;
        COPY views TO '{dwell.folder}/views.jsonl.gz';
        COPY views TO '{dwell.folder}/views.parquet'
    """)
