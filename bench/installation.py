"""A throwaway installation, and the CPU time that its processes spend."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from dwell.collector.broker import PARTITIONS, Broker
from dwell.store import embedded
from tests.support import mock_kafka
from tests.support.processes import Dwellctl

from . import traffic


class Installation:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.dwellctl = Dwellctl(folder)
        self.server = embedded.Server(folder / "home")
        self.dwellctl("site", "add", traffic.HOST)
        pid = int((self.server.data / "postmaster.pid").read_text().split()[0])
        self.postgres = psutil.Process(pid)

    def query(self, statement: str) -> list[tuple]:
        with self.server.connect() as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []


@contextlib.contextmanager
def fresh() -> Iterator[Installation]:
    with tempfile.TemporaryDirectory(prefix="dwell-bench-") as folder:
        installation = Installation(Path(folder))
        try:
            yield installation
        finally:
            installation.dwellctl.close()
            installation.server.stop()


@contextlib.contextmanager
def broker() -> Iterator[dict[str, str]]:
    """Settings for librdkafka's mock cluster, which lets a fetch wait as Kafka does."""
    with contextlib.closing(mock_kafka.MockKafka()) as mock:
        mock.tell(f"topic {Broker.topic} {PARTITIONS}")
        yield {"DWELL_KAFKA": mock.address, "DWELL_KAFKA_API_VERSION": mock_kafka.API_VERSION}


def cpu_seconds(root: psutil.Process) -> float:
    """Of a process and all of its children, living or ended."""
    total = 0.0
    for process in root, *root.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
