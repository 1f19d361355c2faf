"""A throwaway installation, and what its processes spend."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import httpx
import psutil

from dwell.store.postgres import embedded
from tests.support import mock_kafka
from tests.support.processes import DWELLCTL, Dwellctl, Running, eventually, free_port

from . import traffic

ROOT = Path(__file__).parents[1]
# Enough that the mock, which keeps 5 MiB of each, holds a whole backlog.
PARTITIONS = 64
# A small process in between, since a child's peak memory starts from its parent's.
_TIMER = (
    "import resource, subprocess, sys, time; began = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Installation:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.dwellctl = Dwellctl(folder)
        self.server = embedded.Server(folder / "home")
        self.dwellctl("site", "add", traffic.HOST)
        pid = int((self.server.data / "postmaster.pid").read_text().split()[0])
        self.postgres = psutil.Process(pid)
        self.connection = self.server.connect()
        self.connection.autocommit = True

    def query(self, statement: str, *parameters: object) -> list[tuple]:
        cursor = self.connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else []

    def stand_in(self, peer: str) -> None:
        """From now on, a module of bench.peers takes the place of dwellctl."""
        self.dwellctl.program = [sys.executable, "-m", f"bench.peers.{peer}"]
        paths = [ROOT, *[Path(sys.prefix, "quix")] * (peer == "quix")]
        self.dwellctl.env["PYTHONPATH"] = ":".join(map(str, paths))

    def listen(self, role: str = "collect") -> tuple[Running, int]:
        port = free_port()
        running = self.dwellctl.start(role, "--port", port)
        process = psutil.Process(running.process.pid)
        running.wait_for("Listening")
        eventually(lambda: any(c.status == "LISTEN" for c in process.net_connections()))
        return running, port

    def timed(self, command: str) -> tuple[float, float]:
        """A command's seconds, and its peak memory in MB."""
        arguments = [sys.executable, "-c", _TIMER, DWELLCTL, *command.split()]
        output = subprocess.check_output(arguments, cwd=self.folder, env=self.dwellctl.env)
        seconds, peak = map(float, output.split())
        return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)

    @contextlib.contextmanager
    def served(self) -> Iterator[httpx.Client]:
        """A client of `dwellctl serve`, with a token and a session."""
        token = self.dwellctl("token", "create", "--write").strip()
        server, port = self.listen("serve")
        headers = {"authorization": f"Bearer {token}", "cookie": f"dwell_session{port}={token}"}
        address = f"http://127.0.0.1:{port}"
        with httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=60) as http:
            yield http
        server.stop()

    def cpu_seconds(self, **roles: Running) -> dict[str, float]:
        """Of each role and of Postgres, less the connection that the benchmark itself uses."""
        spent = {name: _cpu_seconds(psutil.Process(r.process.pid)) for name, r in roles.items()}
        own = _cpu_seconds(psutil.Process(self.connection.info.backend_pid))
        return spent | {"Postgres": _cpu_seconds(self.postgres) - own}


@contextlib.contextmanager
def fresh(*, kafka: bool = False) -> Iterator[Installation]:
    """The broker is librdkafka's mock cluster, which lets a fetch wait as Kafka does."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="dwell-bench-"))
        installation = Installation(Path(folder))
        stack.callback(installation.server.stop)
        stack.callback(installation.connection.close)
        if kafka:
            mock = stack.enter_context(contextlib.closing(mock_kafka.MockKafka()))
            installation.dwellctl.env |= mock.topic(PARTITIONS)[1]
        stack.callback(installation.dwellctl.close)
        yield installation


def _cpu_seconds(root: psutil.Process) -> float:
    """Of a process and all of its children, living or ended."""
    total = 0.0
    for process in root, *root.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def milliseconds(work: Callable[[], object], repeats: int) -> float:
    """The median, after one run to warm up."""
    times = []
    for _ in range(1 + repeats):
        began = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times[1:])


def bytes_a_view(dwell: Installation) -> str:
    ((views, rollups, count),) = dwell.query("""
        SELECT pg_total_relation_size('views'), sum(pg_total_relation_size(relid)),
            (SELECT count(*) FROM views)
        FROM pg_partition_tree('rollups')
    """)
    return (
        f"Bytes a view, indexes included: {views // count} in rows, {rollups // count} in rollups."
    )
