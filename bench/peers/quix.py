"""FastAPI, Quix Streams and its Postgres sink, scoring in batches."""

import asyncio
import gc
import os
import sys
from typing import Any

import orjson
from quixstreams import Application
from quixstreams.models import TopicAdmin, TopicConfig
from quixstreams.sinks import SinkBatch
from quixstreams.sinks.community.postgresql import PostgreSQLSink

from ..installation import PARTITIONS
from . import rows

TOPIC = os.environ["DWELL_KAFKA_TOPIC"]

# The mock broker cannot describe a topic, which Quix asks for once at its start.
_LAYOUT = TopicConfig(PARTITIONS, 1, {"retention.ms": "-1", "retention.bytes": "-1"})
TopicAdmin.inspect_topics = lambda self, topic_names, timeout=0: dict.fromkeys(topic_names, _LAYOUT)

app = Application(
    broker_address=os.environ["DWELL_KAFKA"],
    consumer_group="quix",
    auto_offset_reset="earliest",
    auto_create_topics=False,
    commit_interval=1,  # which measured faster than its default of 5
    producer_extra_config={"acks": "all", "linger.ms": 5},
    consumer_extra_config={"session.timeout.ms": 3000, "heartbeat.interval.ms": 1000},
)


class ScoringSink(PostgreSQLSink):
    def write(self, batch: SinkBatch) -> None:
        rows.score([item.value for item in batch])
        # The sink takes its columns from the first row's values, and would drop the others.
        first = next(iter(batch)).value
        first |= {name: {} if name == "traits" else "" for name in first if first[name] is None}
        super().write(batch)


def worker() -> None:
    sink = ScoringSink(
        host=f"{os.environ['DWELL_HOME']}/postgres",
        port=5432,
        dbname="postgres",
        user="dwell",
        password="",
        table_name="peer_views",
        primary_key_columns="id",
        upsert_on_primary_key=True,
        include_metadata=False,
    )
    assign = app._on_assign
    app._on_assign = lambda *share: (print("Reading partitions", flush=True), assign(*share))
    app.dataframe(app.topic(TOPIC, value_deserializer="json")).sink(sink)
    gc.freeze()
    gc.set_threshold(20_000)
    app.run()


def collect(port: int) -> None:
    from . import collector

    producer, polling = app.get_producer(), []

    async def poll() -> None:
        while True:
            producer.poll(0)
            await asyncio.sleep(0.002)

    def produce(row: dict[str, Any]) -> asyncio.Future:
        if not polling:
            polling.append(asyncio.create_task(poll()))
        delivered = asyncio.get_running_loop().create_future()

        def on_delivery(error: Any, _message: Any) -> None:
            delivered.set_exception(OSError(error)) if error else delivered.set_result(None)

        # Keyed by view, which keeps its beacons in order: the sink lets the last one win.
        producer.produce(TOPIC, orjson.dumps(row), row["id"], on_delivery=on_delivery)
        return delivered

    collector.serve(port, produce)


if __name__ == "__main__":
    worker() if sys.argv[1] == "worker" else collect(int(sys.argv[-1]))
