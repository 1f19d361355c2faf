"""Faults under load: nothing acknowledged may be lost or counted twice. SEED picks the run."""

import os
import tempfile
import time
from pathlib import Path

from tests.support import faults

_MISTAKE = {"faults": 2, "beacons_between": 3000}
RUNS = {
    "No broker": {"kafka": False, "faults": 128, "beacons_between": 4500, "beacons_a_second": 9000},
    "Through Kafka": {"kafka": True, "faults": 72, "beacons_between": 4500},
    "204 moved before the write": _MISTAKE
    | {"kafka": False, "patch": faults.EARLY_204, "only": ["kill_postgres"]},
    "Offsets moved before the write": _MISTAKE
    | {"kafka": True, "patch": faults.EARLY_OFFSETS, "only": ["kill_a_worker_in_mid_write"]},
}


def run() -> None:
    print("| Set-up | Faults | Beacons answered 204 | Views | Lost | Wrong | Seconds |")
    print("|---|---|---|---|---|---|---|")
    for name, settings in RUNS.items():
        began = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="dwell-faults-") as folder:
            found = faults.run(Path(folder), seed=int(os.environ.get("SEED", 0)), **settings)
        counts = found.faults.total(), found.acknowledged, found.views, found.lost, found.wrong
        cells = " | ".join(f"{count:,}" for count in counts)
        print(f"| {name} | {cells} | {time.monotonic() - began:.0f} |", flush=True)
        assert bool(found.lost or found.wrong) == ("patch" in settings)
