"""`dwellctl retrain` from command to promoted model, on simulated data of ST10K's shape."""

import subprocess
import sys
import time

from tests.support import tastes

from . import installation
from .san import ST10K

# The command itself, with a stopwatch around each training step.
_TIMED = """
import atexit, time
from dwell.models.san.loop import Loop
spent, step = [], Loop.step
def timed(self, rows):
    began = time.perf_counter()
    step(self, rows)
    spent.append(time.perf_counter() - began)
Loop.step = timed
atexit.register(lambda: print(len(spent), sum(spent)))
from dwell.cli.main import run
run()
"""


def run() -> None:
    views, articles, readers, words = ST10K
    site = tastes.Site(readers=readers, articles=articles, vocabulary=words, typical_words=480)
    with installation.fresh() as dwell:
        for kind, rows in (
            ("articles", (vars(site.article(number)) for number in range(articles))),
            ("views", tastes.rows(site.views(None, views, (0, articles), (0, 5))[0])),
        ):
            dwell.dwellctl("import", kind, tastes.write_lines(dwell.folder / "rows.jsonl", rows))
        began = time.perf_counter()
        command = [sys.executable, "-c", _TIMED, "retrain"]
        *said, last = subprocess.check_output(
            command, env=dwell.dwellctl.env, text=True
        ).splitlines()
        whole, (steps, training) = time.perf_counter() - began, map(float, last.split())
    print(said[-1])
    print(
        f"{whole:.0f} s in all, of which {steps:,.0f} training steps took {training:.0f} s. "
        f"Everything else took {1 - training / whole:.0%}."
    )
