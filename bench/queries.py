"""Routes and pages during ingest, beside the same figures aggregated from well-indexed rows."""

import contextlib
import itertools
import multiprocessing
import time
from collections.abc import Iterator

import httpx
import pytest

from dwell.core.modes import MODES
from tests.support import browsers, samples

from . import load, traffic
from .installation import Installation, milliseconds

INGEST_RATE = 200  # fifty views a second, which is over ten times the month's average
BUSIEST = traffic.story(0)

_FIGURES = "count(*), avg(least(dwell, 1800)), avg(engaged), avg(depth), " + ", ".join(
    f"avg({mode})" for mode in MODES
)
_MEDIANS = ", ".join(
    f"percentile_cont(0.5) WITHIN GROUP (ORDER BY {n})" for n in ("dwell", "engaged")
)
_MONTH = "site_id = 1 AND started_at >= now() - interval '30 days'"
_TODAY = "site_id = 1 AND started_at >= date_trunc('day', now(), 'UTC')"
_ARTICLE = f"article_id = (SELECT id FROM articles WHERE url = '{BUSIEST}')"


def _by(key: str, where: str, joined: str = "") -> str:
    return f"SELECT {key}, {_FIGURES} FROM views {joined} WHERE {where} GROUP BY 1 ORDER BY 2 DESC"


def _whole(where: str) -> str:
    return f"SELECT {_FIGURES}, {_MEDIANS} FROM views WHERE {where}"


_API = f"/v1/sites/{traffic.HOST}"
_DAYS = "date_trunc('day', started_at)"
_HOURS = "date_trunc('hour', started_at)"
_DESCRIBED = "JOIN articles ON articles.id = article_id"


def _articles_page(where: str, step: str = _DAYS) -> list[str]:
    return [_whole(where), _by(step, where), _by("article_id", where)]


# Each one's path, and the statements that give its main figures from rows.
ASKED = {
    "The busiest article": (f"{_API}/article?url={BUSIEST}", [_whole(_ARTICLE)]),
    "The 30-day list": (f"{_API}/articles?since=30d", [_by("article_id", _MONTH)]),
    "Page: now": (
        "/",
        [_by("article_id", "site_id = 1 AND started_at > now() - interval '3 hours'")],
    ),
    "Page: articles, 30 days": ("/articles?range=month", _articles_page(_MONTH)),
    "Page: the same, on phones": (
        "/articles?range=month&device=mobile",
        _articles_page(_MONTH + " AND device = 'mobile'"),
    ),
    "Page: the busiest article": (
        f"/article?url={BUSIEST}",
        [
            _whole(_ARTICLE),
            *(_by(k, _ARTICLE) for k in (_DAYS, "device", "source", "20 * depth / length")),
        ],
    ),
    "Page: standouts, 30 days": ("/standouts?range=month", [_by("article_id", _MONTH)]),
    "Page: sections, 30 days": (
        "/breakdown?range=month",
        [_by("section", "views." + _MONTH, _DESCRIBED)],
    ),
    "Page: sources, 30 days": ("/breakdown?range=month&by=source", [_by("source", _MONTH)]),
    "Page: articles, today": (
        "/articles",
        _articles_page(_TODAY, _HOURS),
    ),
    "Page: status": ("/status", []),
    "Page: models": ("/models", []),
}


def compare(dwell: Installation) -> None:
    with dwell.served() as http:
        _check_agreement(dwell, http)
        with _ingest(http.base_url.port):
            timings = {
                name: milliseconds(lambda path=path: http.get(path).raise_for_status(), 9)
                for name, (path, _) in ASKED.items()
            }
            # Only now, since dwell does without it.
            dwell.query("CREATE INDEX CONCURRENTLY ON views (article_id, started_at)")
            dwell.query("SET work_mem = '256MB'")
            print("| Asked | ms | From rows, ms | Ratio |\n|---|---|---|---|")
            for name, (_, statements) in ASKED.items():
                plain = milliseconds(lambda each=statements: [*map(dwell.query, each)], 1)
                beside = f"{plain:,.0f} | {plain / timings[name]:.1f}×" if statements else " | "
                print(f"| {name} | {timings[name]:.0f} | {beside} |", flush=True)
            _watch(dwell, http)


def _check_agreement(dwell: Installation, http: httpx.Client) -> None:
    article, listed = (http.get(ASKED[name][0]).json() for name in list(ASKED)[:2])
    ranked = dwell.query(_by("article_id", f"started_at >= '{listed['since']}'") + " LIMIT 20")
    theirs = [*dwell.query(_whole(_ARTICLE)), *(row[1:] for row in ranked)]
    for ours, row in zip([article, *listed["articles"]], theirs, strict=True):
        assert (ours["views"], ours["modes"]["read"]) == (row[0], pytest.approx(row[8], abs=1e-5))


def _watch(dwell: Installation, http: httpx.Client) -> None:
    """What open dashboards cost Postgres, and how soon they show a beacon."""
    print()
    for count in 0, 1, 100:
        with (
            contextlib.ExitStack() as stack,
            httpx.Client(
                base_url=http.base_url, headers=http.headers, trust_env=False, limits=httpx.Limits()
            ) as many,
        ):
            for _ in range(count):
                stack.enter_context(many.stream("GET", "/events"))
            time.sleep(1)
            before = dwell.cpu_seconds()["Postgres"]
            time.sleep(10)
            spent = (dwell.cpu_seconds()["Postgres"] - before) / 10
        print(
            f"Open dashboards: {count}. Postgres spends {1000 * spent:.0f} ms a second.", flush=True
        )
    delays = []
    with browsers.chromium() as browser, browser.new_context() as context:
        name, _, value = http.headers["cookie"].partition("=")
        context.add_cookies([{"name": name, "value": value, "url": str(http.base_url)}])
        page = context.new_page()
        page.goto(str(http.base_url))
        for number in range(12):
            time.sleep(number / 12)
            began = time.perf_counter()
            # With no body, it is listed apart from the busy articles.
            front = samples.beacon(url=traffic.story(f"front-{number}"), visible=True, length=0)
            http.post("/v1/beacon", json=front).raise_for_status()
            while f"front-{number}" not in page.content():
                time.sleep(0.02)
            delays.append(time.perf_counter() - began)
    print(f"A beacon shows in Chromium after {min(delays):.2f} to {max(delays):.2f} s.")


@contextlib.contextmanager
def _ingest(port: int) -> Iterator[None]:
    sender = multiprocessing.Process(target=_send_for_ever, args=[port])
    sender.start()
    try:
        time.sleep(15)  # until there are as many open views as there will be
        yield
        assert sender.is_alive()
    finally:
        sender.kill()


def _send_for_ever(port: int) -> None:
    groups = (traffic.beacons(15 * INGEST_RATE, seed) for seed in itertools.count())
    load.pace(port, map(traffic.request, itertools.chain.from_iterable(groups)), INGEST_RATE)
