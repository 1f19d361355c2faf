"""Postgres as operators set it up, on loopback: with a standby, behind PgBouncer, and with TLS."""

import contextlib
import os
import shutil
import socket
import tempfile
from pathlib import Path

import psycopg

from dwell.store.postgres import embedded
from tests.support.processes import Running, eventually, free_port

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


class Cluster(embedded.Server):
    """The embedded server's programs and account, with a TCP port."""

    def __init__(self, home):
        super().__init__(home)
        self.port = free_port()
        self.url = f"postgresql://{embedded.ROLE}@127.0.0.1:{self.port}/postgres"

    def configure(self, *lines):
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.writelines(f"{line}\n" for line in lines)

    def give(self, name, content):
        """A file in the data folder that only the server can read."""
        (self.data / name).write_text(content)
        (self.data / name).chmod(0o600)
        self._own(self.data / name)

    def start(self):
        self.configure(f"port = {self.port}", "listen_addresses = '127.0.0.1'")
        self._run(self.data, "pg_ctl", "start")

    def stop(self):
        if (self.data / "postmaster.pid").exists():
            self._run(self.data, "pg_ctl", "stop", "--mode=fast")

    def promote(self):
        self._run(self.data, "pg_ctl", "promote")

    def ask(self, query):
        with psycopg.connect(self.url, autocommit=True) as connection:
            found = connection.execute(query)
            return found.fetchone()[0] if found.description else None

    def _own(self, path):
        owner = self.data.stat()
        os.chown(path, owner.st_uid, owner.st_gid)


@contextlib.contextmanager
def created():
    """Not yet started."""
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        cluster = Cluster(Path(home))
        cluster._create()
        cluster.configure("shared_buffers = 32MB")
        try:
            yield cluster
        finally:
            cluster.stop()


@contextlib.contextmanager
def replicated():
    """A running primary, and a standby that streams from it."""
    with created() as primary, tempfile.TemporaryDirectory(dir="/tmp") as home:
        standby = Cluster(Path(home))
        shutil.copytree(primary.data, standby.data)
        for path in standby.data, *standby.data.rglob("*"):
            primary._own(path)
        standby.give("standby.signal", "")
        standby.configure(f"primary_conninfo = '{primary.url}'")
        primary.start()
        try:
            standby.start()
            eventually(lambda: primary.ask("SELECT count(*) FROM pg_stat_replication"))
            yield primary, standby
        finally:
            standby.stop()


@contextlib.contextmanager
def pooler(cluster):
    """The URL of a PgBouncer in transaction mode, which takes the server's sessions in turn."""
    port = free_port()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text(f'"{embedded.ROLE}" ""\n')
        Path(folder, "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = {folder}/users\n"
            "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 4\n"
        )
        user = ["-u", "nobody"] if os.geteuid() == 0 else []
        running = Running([PGBOUNCER, *user, f"{folder}/ini"], {}, Path(folder, "log"))

        def listens():
            assert running.process.poll() is None, running.output
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            eventually(listens)
            yield f"postgresql://{embedded.ROLE}@127.0.0.1:{port}/postgres"
        finally:
            running.kill()
