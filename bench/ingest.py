"""dwell and its peers, from HTTP and from the broker to Postgres, on the same simulated beacons."""

import statistics
import threading
import time
from typing import NamedTuple

from tests.support.processes import Running, eventually

from . import installation, load, traffic
from .installation import Installation
from .peers import rows

VIEWS = traffic.OPEN_VIEWS
_WARM_UP_VIEWS = 3_000
_LATENCY_SECONDS = 20
_SAME = (
    "id, seq, url, dwell, depth::int, device, source, nullif(referrer, ''), round(read::numeric, 4)"
)


class Input:
    def __init__(self, views: int, seed: int) -> None:
        beacons = list(traffic.beacons(views, seed))
        self.requests = [traffic.request(beacon) for beacon in beacons]
        self.beacons = [(beacon["view"], beacon["seq"]) for beacon in beacons]
        self.views = [view for view, _ in self.beacons[:views]]


class Result(NamedTuple):
    rate: float  # beacons a second
    costs: dict[str, float]  # CPU µs a beacon

    @property
    def cost(self) -> float:
        return sum(self.costs.values())


def run() -> None:
    inputs = Input(_WARM_UP_VIEWS, 1), Input(VIEWS, 2), Input(VIEWS, 3)
    print("| Path | Built with | Beacons/s | CPU µs a beacon | Of which | dwell, by wall and CPU |")
    print("|---|---|---|---|---|---|")
    ours, stored = through_kafka(None, *inputs)
    for path, result in ours.items():
        _report(path, "dwell", result)
    for peer, name in ("quix", "Quix Streams"), ("per_event", "Faust, per event"):
        theirs, same = through_kafka(peer, *inputs[: 3 if peer == "quix" else 2])
        assert same == stored[: len(same)], f"{name} stored something else"
        for path, result in theirs.items():
            _report(path, name, result, ours[path])
    direct = without_broker(None, *inputs[:2])
    _report("HTTP to Postgres, no broker", "dwell", direct)
    _report("HTTP alone", "An empty 204", without_broker("empty", *inputs[:2]), direct)

    print("\n| Set-up | Beacons/s | To queryable: median ms | p99 ms |\n|---|---|---|---|")
    _latency("No broker", direct.rate / 2, inputs[0], kafka=False)
    half = next(iter(ours.values())).rate / 2
    _latency("Through the mock broker", half, inputs[0], kafka=True)
    _latency("The same, with short fetches", half, inputs[0], kafka=True, peer="short_fetch")


def through_kafka(
    peer: str | None, warm_up: Input, live: Input, backlog: Input | None = None
) -> tuple[dict[str, Result], list]:
    """The results by path, and a digest of what was stored after each."""
    with installation.fresh(kafka=True) as dwell:
        table = "peer_views" if peer else "views"
        if peer:
            dwell.query(rows.CREATE)
            dwell.stand_in(peer)
        (collector, port), worker = dwell.listen(), dwell.dwellctl.start("worker")
        _deliver(dwell, port, warm_up, table)
        results = {
            "HTTP to Postgres, through Kafka": _timed(
                dwell, port, live, table, collector=collector, worker=worker
            )
        }
        digests = [_digest(dwell, peer)]
        if backlog:
            worker.stop()
            _send(port, backlog)
            collector.stop()
            results["Broker to Postgres"] = _drained(dwell, backlog, table)
            digests.append(_digest(dwell, peer))
        return results, digests


def without_broker(peer: str | None, warm_up: Input, live: Input) -> Result:
    with installation.fresh() as dwell:
        if peer:
            dwell.stand_in(peer)
        collector, port = dwell.listen()
        table = None if peer else "views"
        _deliver(dwell, port, warm_up, table)
        return _timed(dwell, port, live, table, collector=collector)


def _timed(
    dwell: Installation, port: int, given: Input, table: str | None, **roles: Running
) -> Result:
    before, began = dwell.cpu_seconds(**roles), time.perf_counter()
    _deliver(dwell, port, given, table)
    return _result(given, began, before, dwell.cpu_seconds(**roles))


def _drained(dwell: Installation, given: Input, table: str) -> Result:
    """From when a new worker is given its partitions."""
    worker = dwell.dwellctl.start("worker")
    worker.wait_for("Reading partitions")
    before, began = dwell.cpu_seconds(worker=worker), time.perf_counter()
    _wait_for(dwell, given, table)
    return _result(given, began, before, dwell.cpu_seconds(worker=worker))


def _result(given: Input, began: float, before: dict, after: dict) -> Result:
    count = len(given.requests)
    costs = {name: (after[name] - before[name]) / count * 1e6 for name in after}
    return Result(count / (time.perf_counter() - began), costs)


def _send(port: int, given: Input) -> None:
    statuses = load.send(port, given.requests)
    assert statuses == {204: len(given.requests)}, statuses


def _deliver(dwell: Installation, port: int, given: Input, table: str | None) -> None:
    _send(port, given)
    if table:
        _wait_for(dwell, given, table)


def _wait_for(dwell: Installation, given: Input, table: str) -> None:
    """A sample is watched first, since asking after them all would slow what is measured."""
    query = f"SELECT count(*) FROM {table} WHERE id = ANY (%s::uuid[]) AND seq = %s"
    for views in given.views[::-100], given.views:
        asked = "{" + ",".join(views) + "}", traffic.BEACONS_A_VIEW
        eventually(
            lambda asked=asked, views=views: dwell.query(query, *asked) == [(len(views),)], 120
        )


def _digest(dwell: Installation, peer: str | None) -> tuple:
    ours = "(SELECT views.*, url FROM views JOIN articles ON articles.id = article_id)"
    digest = f"count(*), sum(hashtextextended(({_SAME})::text, 0))"
    return dwell.query(f"SELECT {digest} FROM {'peer_views' if peer else ours} AS stored")[0]


def _report(path: str, name: str, result: Result, ours: Result | None = None) -> None:
    parts = ", ".join(f"{part} {cost:.0f}" for part, cost in result.costs.items())
    ratios = f"{ours.rate / result.rate:.2f}×, {result.cost / ours.cost:.2f}×" if ours else ""
    print(
        f"| {path} | {name} | {result.rate:,.0f} | {result.cost:.0f} | {parts} | {ratios} |",
        flush=True,
    )


def _latency(name: str, rate: float, warm_up: Input, *, kafka: bool, peer: str = "") -> None:
    """Every hundredth beacon is timed from when it was due until a query sees it."""
    given = Input(round(rate * _LATENCY_SECONDS / traffic.BEACONS_A_VIEW), 4)
    waiting, delays = {}, []

    def note(number: int, due: float) -> None:
        if number % 100 == 0:
            waiting[given.beacons[number]] = due

    with installation.fresh(kafka=kafka) as dwell:
        if peer:
            dwell.stand_in(peer)
        _, port = dwell.listen()
        if kafka:
            dwell.dwellctl.start("worker")
        _deliver(dwell, port, warm_up, "views")
        sending = threading.Thread(target=load.pace, args=[port, given.requests, rate, note])
        sending.start()
        while sending.is_alive() or waiting:
            asked = waiting.copy()
            query = "SELECT id::text, seq FROM views WHERE id = ANY (%s::uuid[])"
            seqs = dict(dwell.query(query, [view for view, _ in asked]))
            for view, seq in asked:
                if seqs.get(view, 0) >= seq:
                    delays.append(1000 * (time.perf_counter() - waiting.pop((view, seq))))
            time.sleep(0.01)
    cuts = statistics.quantiles(delays, n=100)
    print(f"| {name} | {rate:,.0f} | {cuts[49]:.0f} | {cuts[98]:.0f} |", flush=True)
