"""A broker of a test's own, from the Apache Kafka distribution in DWELL_TEST_KAFKA_HOME."""

import contextlib
import os
import subprocess
import uuid
from pathlib import Path

from dwell.stream.kafka.broker import Broker
from tests.support.processes import Running, free_port

HOME = os.environ.get("DWELL_TEST_KAFKA_HOME")


class ApacheKafka:
    """`listeners` names each further listener's protocol. PLAINTEXT is always there."""

    def __init__(self, folder, listeners=(), settings=()):
        self._folder = Path(folder, "kafka")
        self._folder.mkdir()
        protocols = {"PLAINTEXT": "PLAINTEXT", **dict(listeners)}
        self.addresses = {name: f"127.0.0.1:{free_port()}" for name in protocols}
        self.address, controller = self.addresses["PLAINTEXT"], f"127.0.0.1:{free_port()}"
        advertised = ",".join(f"{name}://{address}" for name, address in self.addresses.items())
        mapped = ",".join(f"{name}:{protocol}" for name, protocol in protocols.items())
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{advertised},CONTROLLER://{controller}",
            "advertised.listeners": advertised,
            "listener.security.protocol.map": f"{mapped},CONTROLLER:PLAINTEXT",
            "log.dirs": self._folder / "data",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            # So that a killed broker can come back at once.
            "broker.session.timeout.ms": 2000,
            "broker.heartbeat.interval.ms": 500,
            **dict(settings),
        }
        self._properties = self._folder / "server.properties"
        self._properties.write_text("".join(f"{k}={v}\n" for k, v in properties.items()))
        cluster = ["-t", uuid.uuid4().hex[:21] + "A", "-c", self._properties]
        storage = [f"{HOME}/bin/kafka-storage.sh", "format", *cluster]
        subprocess.run(storage, check=True, capture_output=True)
        self.broker = Broker((self.address,))
        self.env = {"DWELL_KAFKA": self.address, "DWELL_KAFKA_SESSION_SECONDS": "3"}
        self.start()

    def start(self):
        command = [f"{HOME}/bin/kafka-server-start.sh", self._properties]
        env = os.environ | {"LOG_DIR": str(self._folder)}
        self._running = Running(command, env, self._folder / "output")
        self._running.wait_for("Kafka Server started")

    def close(self):
        self._running.kill()

    def cut_power(self, lost=0.25):
        """Kill it, and take that share off each log of the topic. The group's offsets stay."""
        self.close()
        for log in self._folder.glob(f"data/{self.broker.topic}-*/*.log"):
            os.truncate(log, int(log.stat().st_size * (1 - lost)))


def running(folder, **options):
    return contextlib.closing(ApacheKafka(folder, **options))
