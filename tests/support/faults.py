"""Real processes under load, killed and restarted at random. Then every 204 is checked,
and every 503 must have come while the sink was away.

The seed fixes the beacons and the order of faults, though not how the processes interleave.
"""

import contextlib
import http.client
import json
import random
import sys
import threading
import time
import uuid
from collections import Counter
from dataclasses import dataclass

import psutil

from dwell.core.errors import DwellError
from dwell.store.postgres import database, embedded, locks
from dwell.stream.kafka import backlog
from tests.support import apache_kafka, commands_under_load, mock_kafka, stored
from tests.support.processes import Dwellctl, eventually, free_port

# Enough that the mock, which keeps only 5 MiB of each, drops nothing that is unread.
PARTITIONS = 64
# For a client to connect again once its server is back.
RECONNECT_SECONDS = 2

# Each moves an acknowledgement before its write, to show that the check can fail.
EARLY_204 = """
from dwell.collector.group_commit import GroupCommit
enqueue = GroupCommit.write
async def write(self, observations):
    enqueue(self, observations)
    return True
GroupCommit.write = write
"""
EARLY_OFFSETS = """
from dwell.stream import worker
async def store_views(self, stream, tracker):
    async for events in stream.noack_take(worker.BATCH_RECORDS, within=worker.BATCH_SECONDS):
        messages = [event.message for event in events]
        tracker.advance((m.partition, m.offset, round(m.timestamp * 1000)) for m in messages)
        await worker._until_done(self._ingest.write_records, [m.value for m in messages])
worker.Worker._store_views = store_views
"""

# It holds every batch back while it recounts, to show that a refusal is caught.
RECOUNT_UNDER_LOCK = """
from dwell.store.postgres import locks
from dwell.store.totals import recounts
mend = recounts.mend
def locked(engine, site_id):
    with engine.begin() as connection:
        locks.pause_scoring(connection)
        connection.exec_driver_sql("SELECT pg_sleep(7)")
    return mend(engine, site_id)
recounts.mend = locked
"""


class Readers(threading.Thread):
    """They send each view's beacons out of order and sometimes twice, and never try again."""

    def __init__(self, port, seed, beacons_a_second):
        super().__init__(daemon=True)
        self._port, self._chance, self._rate = port, random.Random(seed), beacons_a_second
        self.highest_sent, self.highest_acknowledged = {}, {}
        self.acknowledged = 0
        self.refusals = []  # when each was sent and answered, and how many beacons it had
        self.longest_wait = 0
        self.done, self.sending = threading.Event(), threading.Lock()

    def run(self):
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=10)
        pending = []
        while not self.done.is_set():
            began = time.monotonic()
            while len(pending) < 1000:
                pending += self._view()
            self._chance.shuffle(pending)
            sent = [pending.pop() for _ in range(self._chance.randint(1, 120))]
            _raise_to(self.highest_sent, sent)
            with self.sending:
                self._post(connection, sent)
            self.done.wait(began + len(sent) / self._rate - time.monotonic())
        connection.close()

    def _post(self, connection, sent):
        began = time.monotonic()
        try:
            connection.request("POST", "/v1/beacon", json.dumps(sent))
            with connection.getresponse() as response:
                assert response.status in (204, 503), response.read()
                response.read()
        except (OSError, http.client.HTTPException):
            return connection.close()
        if response.status == 503:
            return self.refusals.append((began, time.monotonic(), len(sent)))
        _raise_to(self.highest_acknowledged, sent)
        self.acknowledged += len(sent)
        self.longest_wait = max(self.longest_wait, time.monotonic() - began)
        return None

    def _view(self):
        chance = self._chance
        view, story = str(uuid.UUID(int=chance.getrandbits(128))), int(300 ** chance.random())
        referrer = chance.choice(["", "https://t.co/", "https://news.example/1"])
        beacons = [
            {"v": 1, "view": view, "seq": seq, "url": f"https://news.example/{story}"}
            | {"elapsed": 9.0 * seq, "dwell": 7.0 * seq, "engaged": 2.0 * seq, "visible": seq < 4}
            | {"depth": 700 * seq, "viewport": 700, "length": 2200, "referrer": referrer}
            for seq in range(1, 5)
        ]
        return beacons + chance.sample(beacons, chance.random() < 0.2)


def _raise_to(highest, beacons):
    for beacon in beacons:
        highest[beacon["view"]] = max(highest.get(beacon["view"], 0), beacon["seq"])


@dataclass
class Outcome:
    faults: Counter
    acknowledged: int
    views: int
    lost: int  # acknowledged, and missing or at an earlier seq
    wrong: int  # stored with values that were never sent
    refused: int  # while the sink was up
    longest_wait: float  # for a 204, in seconds, during a command


class Installation:
    """`kafka` is False, True for the mock, or "apache"."""

    def __init__(self, folder, kafka, history, patch=None):
        self._dwellctl, self._port = Dwellctl(folder), free_port()
        self._dwellctl.forking = not patch
        self._postgres = embedded.Server(folder / "home")
        self._engine = database.engine(self._postgres.connect)
        self._mock = mock_kafka.MockKafka() if kafka is True else None
        self._apache = apache_kafka.ApacheKafka(folder) if kafka == "apache" else None
        self._workers, self._broker, self._lost = [], None, set()
        self._outages, self._longest_wait = [], 0
        self._dwellctl("site", "add", "news.example", "--timezone", "Asia/Tehran")
        self._commands = commands_under_load.Commands(
            self._dwellctl, self._engine, history, random.Random(0)
        )
        if self._mock:
            self._broker, settings = self._mock.topic(PARTITIONS)
            self._dwellctl.env |= settings
        if self._apache:
            self._broker = self._apache.broker
            self._dwellctl.env |= self._apache.env
        if patch:
            script = f"{patch}\nfrom dwell.cli.main import run; run()"
            self._dwellctl.program = [sys.executable, "-c", script]

    def close(self):
        self._dwellctl.close()
        self._engine.dispose()
        self._postgres.stop()
        for broker in filter(None, [self._mock, self._apache]):
            broker.close()

    def endure(self, seed, faults, *, beacons_between, beacons_a_second=4000, only=None):
        """Every kind of fault comes once before any comes twice."""
        chance, kinds = random.Random(seed), only or self._kinds()
        order = [kind for _ in range(faults) for kind in chance.sample(kinds, len(kinds))][:faults]
        self._start_collector()
        if self._broker:
            self.add_a_worker(chance)
            self._workers[0].wait_for("Reading partitions")
        readers = self._readers = Readers(self._port, seed, beacons_a_second)
        readers.start()
        try:
            for kind in [*order, None]:
                goal, deadline = readers.acknowledged + beacons_between, time.monotonic() + 60
                while readers.acknowledged < goal:
                    assert time.monotonic() < deadline, f"no recovery:\n{self._collector.output}"
                    assert readers.is_alive()
                    self._restart_the_fallen(chance)
                    time.sleep(0.05)
                time.sleep(chance.random() / 5)
                if kind in commands_under_load.KINDS:
                    self._run_command(kind, chance)
                elif kind:
                    getattr(self, kind)(chance)
        finally:
            readers.done.set()
            readers.join()
        self._count_losses(chance)
        for role in self._collector, *self._workers:
            role.stop()
        return self._judge(readers, Counter(order))

    def kill_the_collector(self, chance):
        self._collector.kill()
        self._start_collector()

    def kill_the_collector_in_mid_write(self, chance):
        with self._engine.begin() as connection:
            locks.pause_scoring(connection)
            time.sleep(0.5)
            self.kill_the_collector(chance)

    def stop_the_collector(self, chance):
        assert self._collector.stop() == 0, self._collector.output
        self._start_collector()

    def kill_postgres(self, chance):
        """Whichever process next wants it starts it again."""
        self._postgres.start()
        pid = int((self._postgres.data / "postmaster.pid").read_text().split()[0])
        with contextlib.nullcontext() if self._broker else self._outage():
            for process in [psutil.Process(pid), *psutil.Process(pid).children()]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            eventually(self._postgres_answers, 120)

    def take_the_broker_away(self, chance):
        with self._outage():
            self._mock.tell("down") if self._mock else self._apache.close()
            time.sleep(chance.uniform(0.2, 5))
            self._mock.tell("up") if self._mock else self._apache.start()

    def cut_the_brokers_power(self, chance):
        """Once all is stored, since one broker cannot keep what its disk never had."""
        with self._readers.sending:
            self._catch_up(chance)
            self._apache.cut_power(chance.uniform(0.01, 0.3))
        with self._outage():
            self._apache.start()

    def kill_a_worker(self, chance):
        self._workers.pop(chance.randrange(len(self._workers))).kill()
        self.add_a_worker(chance)

    def kill_a_worker_in_mid_write(self, chance):
        """It is held there for long enough that Faust commits whatever was acknowledged."""
        self._catch_up(chance)
        with self._engine.begin() as connection:
            locks.pause_scoring(connection)
            time.sleep(2.5)
            self.kill_a_worker(chance)

    def add_a_worker(self, chance):
        if len(self._workers) == 2:
            self._workers.pop(chance.randrange(2)).stop()
        self._workers.append(self._dwellctl.start("worker"))

    def remove_a_worker(self, chance):
        self._workers.pop(chance.randrange(len(self._workers))).stop()
        if not self._workers:
            self.add_a_worker(chance)

    def replay_the_topic(self, chance):
        """It would mend any loss so far, so those are counted first."""
        self._count_losses(chance)
        self._dwellctl("replay")

    def _kinds(self):
        kinds = ["kill_the_collector", "stop_the_collector", "kill_postgres"]
        kinds += commands_under_load.KINDS + ["cut_the_brokers_power"] * bool(self._apache)
        if self._broker:
            kinds += ["take_the_broker_away", "kill_a_worker", "kill_a_worker_in_mid_write"]
            kinds += ["add_a_worker", "remove_a_worker", "replay_the_topic"]
        else:
            kinds.append("kill_the_collector_in_mid_write")
        return kinds

    def _run_command(self, kind, chance):
        self._catch_up(chance)
        self._readers.longest_wait = 0
        getattr(self._commands, kind)(chance)
        self._longest_wait = max(self._longest_wait, self._readers.longest_wait)

    @contextlib.contextmanager
    def _outage(self):
        began = time.monotonic()
        yield
        self._outages.append((began, time.monotonic() + RECONNECT_SECONDS))

    def _postgres_answers(self):
        with contextlib.suppress(*database.FAILURES):
            return stored.count(self._engine, "sites")

    def _start_collector(self):
        self._collector = self._dwellctl.start("collect", "--port", self._port)

    def _restart_the_fallen(self, chance):
        """As a supervisor would. A process that starts during an outage exits with the reason."""
        for role in self._collector, *self._workers:
            if role.process.poll() is not None:
                assert "Error: " in role.output, role.output
                if role is self._collector:
                    self._start_collector()
                else:
                    self._workers.remove(role)
                    self.add_a_worker(chance)

    def _catch_up(self, chance):
        """Until the workers have read all that is on the topic now."""
        began = time.time()
        while self._broker:
            self._restart_the_fallen(chance)
            with contextlib.suppress(DwellError):
                asked, behind = time.time(), backlog.measure(self._broker, self._engine)
                if not behind.records or asked - behind.seconds > began:
                    return
            # The mock often refuses a group's second member, which restarts every rebalance.
            if self._mock and len(self._workers) > 1 and time.time() > began + 6:
                self._workers.pop().stop()
            assert time.time() < began + 120, [worker.output for worker in self._workers]
            time.sleep(0.3)

    def _count_losses(self, chance):
        acknowledged = self._readers.highest_acknowledged.copy()
        self._catch_up(chance)
        self._postgres.start()
        seqs = dict(stored.rows(self._engine, "SELECT id::text, seq FROM views"))
        self._lost |= {view for view, seq in acknowledged.items() if seqs.get(view, 0) < seq}

    def _judge(self, readers, faults):
        stored.assert_rollups_equal_rows(self._engine)
        assert stored.count(self._engine, "set_aside") == 0
        rows = stored.rows(
            self._engine, "SELECT id::text, seq, dwell, depth FROM views WHERE seq > 0"
        )
        return Outcome(
            faults,
            readers.acknowledged,
            len(rows),
            lost=len(self._lost),
            wrong=sum(
                (row.dwell, row.depth) != (7 * row.seq, 700 * row.seq)
                or row.seq > readers.highest_sent.get(row.id, 0)
                for row in rows
            ),
            refused=sum(
                beacons
                for sent, answered, beacons in readers.refusals
                if not any(sent < end and answered > start for start, end in self._outages)
            ),
            longest_wait=self._longest_wait,
        )


def run(folder, *, kafka, patch=None, seed=0, history=1000, **load):
    with contextlib.closing(Installation(folder, kafka, history, patch)) as installation:
        return installation.endure(seed, **load)
