"""Faults under load: no beacon may be lost, doubled or needlessly refused. SEED picks the run."""

import os
import tempfile
import time
from pathlib import Path

from tests.support import apache_kafka, faults

_WHOLE = {"beacons_between": 4500, "beacons_a_second": 2000, "history": 100_000}
_MISTAKE = {"faults": 2, "beacons_between": 3000}
RUNS = {
    "No broker": _WHOLE | {"kafka": False, "faults": 30},
    "Through the mock broker": _WHOLE | {"kafka": True, "faults": 15},
    **(
        {"Through Apache Kafka": _WHOLE | {"kafka": "apache", "faults": 48}}
        if apache_kafka.HOME
        else {}
    ),
    "204 moved before the write": _MISTAKE
    | {"kafka": False, "patch": faults.EARLY_204, "only": ["kill_the_collector_in_mid_write"]},
    "Positions moved before the write": _MISTAKE
    | {"kafka": True, "patch": faults.EARLY_OFFSETS, "only": ["kill_a_worker_in_mid_write"]},
    "A recount under the lock": _MISTAKE
    | {"kafka": False, "patch": faults.RECOUNT_UNDER_LOCK, "only": ["change_the_zone"]},
}


def run() -> None:
    columns = "Set-up | Faults | Beacons answered 204 | Views | Lost | Wrong | Refused needlessly"
    print(f"| {columns} | Longest wait in a command, s | Seconds |\n" + "|---" * 9 + "|")
    for name, settings in RUNS.items():
        began = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="dwell-faults-") as folder:
            found = faults.run(Path(folder), seed=int(os.environ.get("SEED", 0)), **settings)
        failures = found.lost, found.wrong, found.refused
        counts = found.faults.total(), found.acknowledged, found.views, *failures
        cells = " | ".join(f"{count:,}" for count in counts)
        times = f"{found.longest_wait:.1f} | {time.monotonic() - began:.0f}"
        print(f"| {name} | {cells} | {times} |", flush=True)
        assert any(failures) == ("patch" in settings)
