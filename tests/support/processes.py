"""Running dwellctl as users do."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

from tests.support import forks

DWELLCTL = str(Path(sys.executable).with_name("dwellctl"))


def eventually(check, seconds=30):
    """The first true value that `check` returns."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Running:
    """A command in the background, with its output in a file."""

    def __init__(self, command, env, log, forked=False):
        self._log = log
        with log.open("w") as output:
            if forked:
                self.process = forks.Forked(command[1:], env, Path.cwd(), [log, log])
            else:
                self.process = subprocess.Popen(
                    command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
                )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, pattern, seconds=60):
        def found():
            alive = self.process.poll() is None
            match = re.search(pattern, self.output)
            assert match or alive, self.output
            return match

        return eventually(found, seconds)

    @property
    def address(self):
        return self.wait_for(r"http://127\.0\.0\.1:\d+")[0]

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Dwellctl:
    def __init__(self, folder, **settings):
        self.folder = Path(folder)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("DWELL_")}
        # No model is trained behind a test's back, unless it asks for that.
        usual = {"DWELL_HOME": str(self.folder / "home"), "DWELL_RETRAIN_EVERY": "off"}
        self.env = inherited | usual | {"TMPDIR": str(folder)} | settings
        self._started = []
        self.program = [DWELLCTL]
        self.forking = False  # quicker to start, but not quite what a user runs

    def run(self, *arguments, **settings):
        command = [*self.program, *map(str, arguments)]
        env = self.env | settings
        if self.forking:
            return forks.run(command[1:], env, self.folder)
        return subprocess.run(command, env=env, cwd=self.folder, capture_output=True, text=True)

    def __call__(self, *arguments, **settings):
        result = self.run(*arguments, **settings)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def error(self, *arguments, **settings):
        """The one line that a failing command prints."""
        result = self.run(*arguments, **settings)
        assert result.returncode != 0, result.stdout
        (line,) = result.stderr.splitlines()
        return line

    def start(self, *arguments, **settings):
        log = self.folder / f"{arguments[0]}-{len(self._started)}.log"
        self._started.append(
            Running([*self.program, *map(str, arguments)], self.env | settings, log, self.forking)
        )
        return self._started[-1]

    def close(self):
        for running in self._started:
            running.kill()
