"""librdkafka's mock cluster, in a process of its own. It speaks the real protocol on loopback."""

import contextlib
import ctypes
import re
import subprocess
import sys
from importlib import metadata

# The newest protocol on which the mock and kafka-python agree.
API_VERSION = "2.1"


class MockKafka:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([sys.executable, __file__], text=True, **pipes)
        self.address = self.process.stdout.readline().strip()

    def tell(self, command):
        """`topic NAME PARTITIONS`, `fail API_KEY ERROR_CODE` (once), `down` or `up`."""
        print(command, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline().strip() == "0"

    def topic(self, partitions, name="dwell.beacons"):
        """Creates it, and returns a Broker and dwell's settings for it."""
        from dwell.stream.kafka.broker import Broker

        self.tell(f"topic {name} {partitions}")
        version = tuple(map(int, API_VERSION.split(".")))
        settings = {"DWELL_KAFKA": self.address, "DWELL_KAFKA_TOPIC": name}
        # The mock takes nearly this long over every rebalance.
        settings["DWELL_KAFKA_SESSION_SECONDS"] = "3"
        broker = Broker((self.address,), name, api_version=version)
        return broker, settings | {"DWELL_KAFKA_API_VERSION": API_VERSION}

    def close(self):
        self.process.communicate()


def _serve():
    files = metadata.files("confluent-kafka")
    (library,) = (file for file in files if re.match(r"librdkafka.*\.(so|dylib)", file.name))
    rd = ctypes.CDLL(str(library.locate()))

    def call(name, *arguments, returns=ctypes.c_int):
        function = getattr(rd, f"rd_kafka_{name}")
        function.restype = returns
        result = function(*arguments)
        return ctypes.c_void_p(result) if returns is ctypes.c_void_p else result

    errors = ctypes.create_string_buffer(512)
    settings = call("conf_new", returns=ctypes.c_void_p)
    call("conf_set", settings, b"log_level", b"0", errors, 512)
    client = call("new", 0, settings, errors, 512, returns=ctypes.c_void_p)
    cluster = call("mock_cluster_new", client, 1, returns=ctypes.c_void_p)
    call("mock_group_initial_rebalance_delay_ms", cluster, 100)
    print(call("mock_cluster_bootstraps", cluster, returns=ctypes.c_char_p).decode(), flush=True)
    for line in sys.stdin:
        match line.split():
            case ["topic", name, partitions]:
                status = call("mock_topic_create", cluster, name.encode(), int(partitions), 1)
            case ["fail", api_key, error]:
                codes = (ctypes.c_int * 1)(int(error))
                call("mock_push_request_errors_array", cluster, int(api_key), 1, codes)
                status = 0
            case [state]:
                status = call(f"mock_broker_set_{state}", cluster, 1)
        print(status, flush=True)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        _serve()
