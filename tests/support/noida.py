"""noida-db's Kafka service: not durable, but it creates topics and keeps all that it is sent."""

import contextlib
import subprocess
import sys
from pathlib import Path

from tests.support.processes import free_port


@contextlib.contextmanager
def running(folder):
    port = free_port()
    program = Path(sys.executable).with_name("noida-db")
    data = ["--data-dir", Path(folder, "broker")]
    up = [program, "up", "--only", "kafka", "--kafka-port", str(port), *data]
    subprocess.run(up, check=True, capture_output=True)
    try:
        yield f"127.0.0.1:{port}"
    finally:
        subprocess.run([program, "down", *data], check=True, capture_output=True)
