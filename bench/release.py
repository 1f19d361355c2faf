"""This checkout beside a released commit: ingest, an upgrade, and routes on the same views."""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

from . import history, ingest, installation, queries, traffic
from .installation import Installation

COMMIT = os.environ.get("RELEASE_COMMIT", "736a941")
VIEWS = int(os.environ.get("RELEASE_VIEWS", "1000000"))
_ROUNDS = 3
_COMMANDS = (f"article {traffic.story(0)}", "doctor --verify-rollups", "export views -o views.csv")


def run() -> None:
    with _released() as path:
        paths = {"released": path, "current": ""}
        print(f"| Measured | {COMMIT} | This checkout | Ratio |\n|---|---|---|---|")
        _compare_ingest(paths)
        _compare_answers(paths)


@contextlib.contextmanager
def _released() -> Iterator[str]:
    """A folder whose `dwell` is the release's, for PYTHONPATH."""
    with tempfile.TemporaryDirectory(prefix="dwell-release-") as folder:
        archive = subprocess.check_output(["git", "archive", "--prefix=dwell/", COMMIT])
        subprocess.run(["tar", "-xC", folder], input=archive, check=True)
        Path(folder, "dwell/__init__.py").touch()
        sources = [init.parent for init in installation.ROOT.glob("*/__init__.py")]
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder, *sources], check=True)
        yield folder


def _compare_ingest(paths: dict[str, str]) -> None:
    inputs = [ingest.Input(views, seed) for seed, views in enumerate((3_000, 15_000, 15_000))]
    costs = defaultdict(lambda: defaultdict(list))
    for _ in range(_ROUNDS):
        for side, path in paths.items():
            with mock.patch.dict(os.environ, PYTHONPATH=path):
                results, _ = ingest.through_kafka(None, *inputs)
                results["HTTP to Postgres, no broker"] = ingest.without_broker(None, *inputs[:2])
            for name, result in results.items():
                costs[name][side].append(result.cost)
    for name, sides in costs.items():
        _report(f"{name}, CPU µs a beacon", *map(statistics.median, sides.values()))


def _compare_answers(paths: dict[str, str]) -> None:
    with contextlib.ExitStack() as stack:
        with mock.patch.dict(os.environ, PYTHONPATH=paths["released"]):
            old, new = (stack.enter_context(installation.fresh()) for _ in paths)
        history.write_views(old.folder / "views.csv", VIEWS)
        shutil.copy(old.folder / "views.csv", new.folder)
        imported = old.timed("import views views.csv")[0]
        new.dwellctl.env["PYTHONPATH"] = paths["current"]
        _report("`import views`, s", imported, new.timed("import views views.csv")[0])
        for each in old, new:
            each.query("VACUUM ANALYZE")
        for command in _COMMANDS:
            _report(f"`{command}`, s", *_in_turn([old, new], Installation.timed, command, 2))
        clients = [stack.enter_context(each.served()) for each in (old, new)]
        heartbeats = [beacon for beacon in traffic.beacons(3_000) if beacon["seq"] == 1]
        for seq, (name, (path, _)) in enumerate(queries.ASKED.items()):
            for http in clients:
                for first in range(0, len(heartbeats), 500):
                    again = [beacon | {"seq": seq} for beacon in heartbeats[first : first + 500]]
                    http.post("/v1/beacon", json=again).raise_for_status()
            seconds = _in_turn(
                clients, lambda http, path: http.get(path).raise_for_status(), path, 15
            )
            _report(f"{name}, ms", *(1000 * each for each in seconds))
        old.dwellctl.env["PYTHONPATH"] = paths["current"]
        print(f"\nUpgrading {VIEWS:,} views took {old.timed('db upgrade')[0]:.1f} s.")


def _in_turn(sides: list, work: Callable, argument: str, rounds: int) -> list[float]:
    """Each side's median seconds. They take turns, so that a change in the machine meets both."""
    times = [[] for _ in sides]
    for _ in range(rounds):
        for side, spent in zip(sides, times, strict=True):
            began = time.perf_counter()
            work(side, argument)
            spent.append(time.perf_counter() - began)
    return [statistics.median(spent) for spent in times]


def _report(name: str, released: float, current: float) -> None:
    print(f"| {name} | {released:.1f} | {current:.1f} | {current / released:.2f} |", flush=True)
