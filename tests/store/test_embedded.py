import contextlib
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest

from dwell.store.postgres import embedded
from tests.support.processes import Dwellctl, eventually


@pytest.fixture
def server(tmp_path):
    # Longer than a socket's path may be, and inside a folder that only its owner can enter.
    server = embedded.Server(tmp_path / ("a long name, " * 9).strip())
    yield server
    server.stop()


def postmaster(server):
    return psutil.Process(int((server.data / "postmaster.pid").read_text().split()[0]))


def test_first_use_creates_one_private_server_that_stays_until_stopped(tmp_path, server):
    dwellctl = Dwellctl(tmp_path, DWELL_HOME=str(server.home))
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda n: dwellctl.run("site", "add", f"s{n}.example"), range(3)))
    assert [result.returncode for result in results] == [0, 0, 0]
    assert sum(f"database in {server.data}" in result.stderr for result in results) == 1

    process = postmaster(server)
    assert process.net_connections("inet") == []
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700
    assert "Stopped" in dwellctl("db", "stop")
    eventually(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE)
    assert "No Postgres is running" in dwellctl("db", "stop")
    assert len(dwellctl.json("site", "list")["sites"]) == 3


def test_a_connection_revives_a_crashed_server_but_not_a_stopped_one(server):
    server.start()
    with server.connect() as connection:
        connection.execute("CREATE TABLE kept AS SELECT 7")
    postmaster(server).send_signal(signal.SIGKILL)

    def kept():
        with contextlib.suppress(psycopg.OperationalError), server.connect() as connection:
            return connection.execute("SELECT * FROM kept").fetchall()

    assert eventually(kept) == [(7,)]
    server.stop()
    with pytest.raises(psycopg.OperationalError):
        server.connect()
