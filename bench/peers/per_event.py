"""FastAPI, kafka-python and a Faust agent that stores one event at a time."""

import asyncio
import json
import os
import sys
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

from . import rows

BROKER, TOPIC = os.environ["DWELL_KAFKA"], os.environ["DWELL_KAFKA_TOPIC"]
# So that commits overlap, and Postgres can flush several at once.
CONCURRENCY = 8

_UPSERT = f"""
    INSERT INTO peer_views ({", ".join(rows.COLUMNS)})
    VALUES ({", ".join(f"%({name})s" for name in rows.COLUMNS)})
    ON CONFLICT (id) DO UPDATE
    SET {", ".join(f"{n} = excluded.{n}" for n in rows.COLUMNS if n != "id")}
    WHERE excluded.seq > peer_views.seq
"""


def worker() -> None:
    import faust

    app = faust.App(
        "per-event",
        broker=f"kafka://{BROKER}",
        broker_session_timeout=3,
        broker_heartbeat_interval=1,
        consumer_auto_offset_reset="earliest",
        datadir=os.environ["TMPDIR"],
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )

    @app.agent(app.topic(TOPIC, key_serializer="raw"), concurrency=CONCURRENCY)
    async def store(events: Any) -> None:
        address = {
            "host": f"{os.environ['DWELL_HOME']}/postgres",
            "user": "dwell",
            "dbname": "postgres",
        }
        async with await psycopg.AsyncConnection.connect(**address, autocommit=True) as connection:
            async for row in events:
                rows.score([row])
                await connection.execute(_UPSERT, row | {"traits": Jsonb(row["traits"])})

    sys.argv[1:] = ["worker", "--without-web"]
    app.main()


def collect(port: int) -> None:
    from kafka import KafkaProducer

    from . import collector

    version = tuple(map(int, os.environ["DWELL_KAFKA_API_VERSION"].split(".")))
    producer = KafkaProducer(
        bootstrap_servers=BROKER,
        api_version=version,
        acks="all",
        linger_ms=5,
        enable_idempotence=False,
        metrics_enabled=False,
    )

    def produce(row: dict[str, Any]) -> asyncio.Future:
        loop = asyncio.get_running_loop()
        delivered = loop.create_future()
        sent = producer.send(TOPIC, json.dumps(row).encode())
        sent.add_callback(loop.call_soon_threadsafe, delivered.set_result)
        sent.add_errback(loop.call_soon_threadsafe, delivered.set_exception)
        return delivered

    collector.serve(port, produce)


if __name__ == "__main__":
    worker() if sys.argv[1] == "worker" else collect(int(sys.argv[-1]))
