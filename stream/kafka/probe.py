"""Proving that a beacon would be stored, without storing a view."""

import contextlib
import time

from sqlalchemy import Engine

from . import backlog
from .broker import Broker
from .producer import Producer


def through_kafka(broker: Broker, engine: Engine, seconds: float) -> list[int]:
    """Send an empty record to each partition. Returns those that no worker stored in that time."""
    numbers = backlog.measure(broker, engine).partitions
    with contextlib.closing(Producer(broker)) as producer:
        waiting = producer.probe(numbers)
    deadline = time.monotonic() + seconds
    while waiting and time.monotonic() < deadline:
        time.sleep(0.2)
        stored = backlog.measure(broker, engine, waiting).partitions
        waiting = {number: at for number, at in waiting.items() if stored[number].offset <= at}
    return sorted(waiting)
