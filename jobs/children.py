"""Running a job in a child process, which yields to the server and then gives its memory back."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

NICENESS = 10


@dataclass(frozen=True)
class Launcher:
    command: Sequence[str]  # which runs the job whose id is added to it
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)

    def run(self, job_id: int, stop: threading.Event) -> str | None:
        """Wait for the child, or kill it once `stop` is set. Returns why it failed, if it did."""
        threads = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // 2))}
        with subprocess.Popen(
            [*self.command, str(job_id)],
            env={**threads, **self.environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            # Not a session of its own, which Linux would give a full share whatever its niceness.
            process_group=0,
        ) as child:
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, child.pid, os.nice(0) + NICENESS)
                # If memory runs out, Linux should end this rather than the server or Postgres.
                Path(f"/proc/{child.pid}/oom_score_adj").write_text("1000")
            while child.poll() is None:
                if stop.wait(0.1):
                    os.killpg(child.pid, signal.SIGKILL)
                    return None
        if child.returncode == -signal.SIGKILL:
            return "Its process was killed, perhaps for a lack of memory."
        if child.returncode:
            return f"Its process ended with status {child.returncode}. See the server's log."
        return None


def end_with_parent() -> None:
    """Have this child end when its input does, which is when its parent ends in any way."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
