"""Commands in processes forked from one that has the libraries loaded, which saves seconds each.

dwell's own modules are not loaded there, so a command still imports what it needs.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_LIBRARIES = """
    alembic.command alembic.config dateutil.parser fastapi httpx msgspec numpy prometheus_client
    psycopg rich.console rich.table scipy.optimize scipy.stats sklearn.linear_model
    sqlalchemy.dialects.postgresql torch torch._dynamo typer
"""
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([*_LIBRARIES.split(), __name__])


def dwellctl(arguments, env, cwd):
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        child = _forks.Process(target=_become_dwellctl, args=(arguments, env, cwd, outputs))
        child.start()
        try:
            child.join()
        finally:
            child.kill()
        return subprocess.CompletedProcess(arguments, child.exitcode, *map(Path.read_text, outputs))


def _become_dwellctl(arguments, env, cwd, outputs):
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["dwellctl", *arguments]
    from dwell.cli import main

    main.run()
