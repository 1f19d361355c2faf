"""Twenty minutes of steady simulated traffic through Kafka: memory, and the cost of a beacon."""

import os
import threading
import time

import psutil

from . import installation, load, traffic

MINUTES = int(os.environ.get("SOAK_MINUTES", 20))
RATE = 4_000
_BEAT_SECONDS = 15


def run() -> None:
    views = MINUTES * 60 * RATE // traffic.BEACONS_A_VIEW
    beacons = traffic.beacons(views, open_views=RATE * _BEAT_SECONDS)
    statuses = []
    with installation.fresh(kafka=True) as dwell:
        (collector, port), worker = dwell.listen(), dwell.dwellctl.start("worker")
        worker.wait_for("Reading partitions")
        roles = {"collector": collector, "worker": worker}
        sending = threading.Thread(
            target=lambda: statuses.append(load.pace(port, map(traffic.request, beacons), RATE))
        )
        print(
            "| Minute | Collector MB | Worker MB | CPU µs a beacon | Of which |\n"
            "|---|---|---|---|---|"
        )
        sending.start()
        for minute in range(2, MINUTES + 1, 2):
            before = dwell.cpu_seconds(**roles)
            time.sleep(120)
            after = dwell.cpu_seconds(**roles)
            costs = {name: (after[name] - before[name]) / (120 * RATE) * 1e6 for name in after}
            sizes = (psutil.Process(r.process.pid).memory_info().rss / 1e6 for r in roles.values())
            cells = [minute, *map(round, sizes), round(sum(costs.values()))]
            parts = ", ".join(f"{name} {cost:.0f}" for name, cost in costs.items())
            print(f"| {' | '.join(map(str, cells))} | {parts} |", flush=True)
        sending.join()
        assert statuses == [{204: views * traffic.BEACONS_A_VIEW}], statuses
        print(f"\n{views:,} views. {installation.bytes_a_view(dwell)}")
