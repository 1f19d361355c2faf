"""Beacons a second, and CPU time a beacon, from HTTP to Postgres."""

import contextlib
import time

import psutil

from tests.support.processes import eventually

from . import installation, load, traffic

VIEWS = 100_000
WARM_UP_VIEWS = 10_000


def run() -> None:
    print("| Set-up | Beacons/s | CPU µs a beacon | Of which |\n|---|---|---|---|")
    for kafka in False, True:
        _measure(kafka)


def _measure(kafka: bool) -> None:
    with installation.fresh() as dwell, contextlib.ExitStack() as stack:
        settings = stack.enter_context(installation.broker()) if kafka else {}
        running = {"collector": dwell.dwellctl.start("collect", "--port", 0, **settings)}
        port = int(running["collector"].address.rpartition(":")[2])
        if kafka:
            running["worker"] = dwell.dwellctl.start("worker", **settings)
            running["worker"].wait_for("Reading partitions")
        processes = {name: psutil.Process(role.process.pid) for name, role in running.items()}
        processes["Postgres"] = dwell.postgres

        def deliver(requests: list[bytes], views_in_all: int) -> None:
            assert load.send(port, requests) == {204: len(requests)}
            closed = f"SELECT count(*) FROM views WHERE seq = {traffic.BEACONS_A_VIEW}"
            eventually(lambda: dwell.query(closed) == [(views_in_all,)], 300)

        deliver([*map(traffic.request, traffic.beacons(WARM_UP_VIEWS, seed=1))], WARM_UP_VIEWS)
        requests = [*map(traffic.request, traffic.beacons(VIEWS))]
        before = {name: installation.cpu_seconds(process) for name, process in processes.items()}
        began = time.perf_counter()
        deliver(requests, WARM_UP_VIEWS + VIEWS)
        rate = len(requests) / (time.perf_counter() - began)
        cost = {
            name: (installation.cpu_seconds(process) - before[name]) / len(requests) * 1e6
            for name, process in processes.items()
        }
    parts = ", ".join(f"{name} {value:.0f}" for name, value in cost.items())
    name = "Through Kafka" if kafka else "No broker"
    print(f"| {name} | {rate:,.0f} | {sum(cost.values()):.0f} | {parts} |", flush=True)
