"""The Postgres server that dwell runs itself when it is given none.

It has no TCP port. Its socket lies in its data folder, which only the home's owner can enter.
"""

import contextlib
import logging
import os
import pwd
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psycopg

from ...core.errors import DwellError
from . import conda

MAJOR_VERSION = 18
SOCKET = ".s.PGSQL.5432"
ROLE = "dwell"

_SETTINGS = """
listen_addresses = ''
port = 5432
unix_socket_directories = '.'
unix_socket_permissions = 0700
shared_buffers = 256MB
max_wal_size = 2GB
log_checkpoints = off
# A failed statement's parameters are readers' data.
log_min_error_statement = panic
log_error_verbosity = terse
"""

log = logging.getLogger(__name__)


class Server:
    def __init__(self, home: Path) -> None:
        self.home = home.absolute()
        self.data = self.home / "postgres"
        self.log_file = self.home / "postgres.log"

    def start(self) -> None:
        """Create and start it as needed, and return once it takes connections.

        Any number of processes may call this at once. The server outlives them.
        """
        if self._state() == "ready":
            return
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with conda.exclusive(self.home / "postgres.lock"):
            if not self.data.exists():
                self._create()
            if self._state() == "down":
                self._launch()

    def stop(self) -> bool:
        """Stop it, and say whether it was running."""
        if not self.data.exists():
            return False
        with conda.exclusive(self.home / "postgres.lock"):
            running = self._state() != "down"
            if running:
                self._run(self.data, "pg_ctl", "stop", "--mode=fast", "--timeout=600")
            return running

    def connect(self) -> psycopg.Connection:
        if self._has_crashed():
            try:
                with conda.exclusive(self.home / "postgres.lock"):
                    if self._has_crashed():  # or it was only in the middle of stopping
                        self._launch()
            except DwellError as error:
                raise psycopg.OperationalError(str(error)) from error
        with self.address() as address:
            return psycopg.connect(**address, connect_timeout=10)

    @contextlib.contextmanager
    def address(self) -> Iterator[dict[str, Any]]:
        with self.socket_folder() as folder:
            yield {"host": str(folder), "port": 5432, "user": ROLE, "dbname": "postgres"}

    @contextlib.contextmanager
    def socket_folder(self) -> Iterator[Path]:
        """A path to the data folder that fits in the hundred bytes of a socket's address."""
        if len(bytes(self.data / SOCKET)) < 100 and "," not in str(self.data):
            yield self.data
            return
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            link = Path(folder, "data")
            link.symlink_to(self.data)
            yield link

    def _has_crashed(self) -> bool:
        """A lock file with no server behind it means a crash, rather than `dwellctl db stop`."""
        return self._state() == "down" and (self.data / "postmaster.pid").exists()

    def _state(self) -> str:
        # The socket is asked, since a process id means nothing after a container restarts.
        with self.socket_folder() as folder, socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(folder / SOCKET)):
                return "down"
        try:
            return (self.data / "postmaster.pid").read_text().splitlines()[7].strip()
        except (FileNotFoundError, IndexError):
            return "changing"

    def _create(self) -> None:
        with tempfile.TemporaryDirectory(dir=self.home, prefix="initdb-") as scratch:
            draft = Path(scratch, "data")
            draft.mkdir(mode=0o700)
            if account := _unprivileged_account():
                os.chown(draft, account.pw_uid, account.pw_gid)
            # The builtin locale keeps indexes valid when the system's collations change.
            locale = ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
            self._run(draft, "initdb", f"--username={ROLE}", "--auth=trust", "-E", "UTF8", *locale)
            with (draft / "postgresql.conf").open("a") as settings:
                settings.write(_SETTINGS)
            draft.rename(self.data)
        log.info("Created a Postgres database in %s", self.data)

    def _launch(self) -> None:
        # A killed server's backends take a moment to notice, and block a start until they do.
        for _ in range(10):
            with contextlib.suppress(DwellError):
                return self._run(self.data, "pg_ctl", "start", "--timeout=600")
            time.sleep(0.3)
        return self._run(self.data, "pg_ctl", "start", "--timeout=600")

    def _run(self, data: Path, program: str, *arguments: str) -> None:
        account = _unprivileged_account()
        # That account cannot walk through root's folders, but it can be started inside one.
        folder = "/proc/self/cwd" if account and sys.platform == "linux" else str(data)
        command = [programs() / program, *arguments, "-D", folder]
        with self.log_file.open("a") as output:
            process = subprocess.Popen(
                command,
                cwd=data,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                user=account.pw_uid if account else None,
                group=account.pw_gid if account else None,
                extra_groups=[] if account else None,
                start_new_session=True,
            )
        try:
            process.wait()
        finally:
            process.wait()  # after Ctrl-C too, since a half-started server could not be stopped
        if process.returncode:
            raise DwellError(f"The embedded Postgres failed in {program}. See {self.log_file}")


def _unprivileged_account() -> pwd.struct_passwd | None:
    """Postgres refuses to run as root, so root lends it this account."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def programs(major_version: int = MAJOR_VERSION) -> Path:
    remedy = "Check the network, or set DWELL_DATABASE_URL to a server of your own."
    return conda.programs("postgresql", major_version, remedy)
