"""Commands in processes forked from one that has the libraries loaded, which saves seconds each.

dwell's own modules are not loaded there, so a command still imports what it needs.
"""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_LIBRARIES = """
    aiokafka alembic.command alembic.config dateutil.parser fastapi httpx jinja2 kafka msgspec numpy
    prometheus_client psycopg rich.console rich.table scipy.optimize scipy.stats
    sklearn.linear_model sqlalchemy.dialects.postgresql torch torch._dynamo typer uvicorn
"""
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([*_LIBRARIES.split(), __name__])
# Or each full collection would scan the libraries, and so have a fork copy their memory.
gc.freeze()


class Forked:
    """A running `dwellctl`, with as much of Popen's interface as the tests use."""

    def __init__(self, arguments, env, cwd, outputs):
        self._child = _forks.Process(target=_become_dwellctl, args=(arguments, env, cwd, outputs))
        self._child.start()
        self.pid, self.terminate, self.kill = (
            self._child.pid,
            self._child.terminate,
            self._child.kill,
        )

    def poll(self):
        return self._child.exitcode

    def wait(self, timeout=None):
        self._child.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("dwellctl", timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)


def run(arguments, env, cwd):
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        child = Forked(arguments, env, cwd, outputs)
        try:
            return subprocess.CompletedProcess(
                arguments, child.wait(), *map(Path.read_text, outputs)
            )
        finally:
            child.kill()


def _become_dwellctl(arguments, env, cwd, outputs):
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    sys.argv = ["dwellctl", *arguments]
    from dwell.cli import main

    main.run()
