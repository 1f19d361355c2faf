"""The Faust app. Each worker takes a share of the topic's partitions."""

import asyncio
import logging
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

import faust

from ..collector.broker import Broker
from ..store import database

BATCH_RECORDS = 128
BATCH_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 2.0
_STOP_SECONDS = 5

log = logging.getLogger(__name__)

WriteRecords = Callable[[Sequence[bytes]], None]


async def run(broker: Broker, write: WriteRecords) -> None:
    """Consume until cancelled, starting afresh whenever Faust or its consumer gives up."""
    await asyncio.to_thread(broker.ensure_topic)
    # Faust insists on a folder for tables, of which dwell has none.
    with tempfile.TemporaryDirectory(prefix="dwell-worker-") as folder:
        while True:
            failure = await _until_failure(_app(broker, write, folder))
            log.error("The worker lost Kafka, and is starting again: %r", failure)
            await asyncio.sleep(1)


async def _store_views(stream: Any, write: WriteRecords) -> None:
    # Plain `take` would acknowledge a batch whose body raised.
    async for events in stream.noack_take(BATCH_RECORDS, within=BATCH_SECONDS):
        # 1. Write, for as long as it takes.
        await _until_done(write, [event.message.value or b"" for event in events])
        # 2. Only then acknowledge, which lets Faust commit the offsets.
        for event in events:
            await stream.ack(event)


async def _until_done(write: WriteRecords, records: Sequence[bytes]) -> None:
    delay = 0.05
    while True:
        try:
            return await asyncio.to_thread(write, records)
        except Exception as error:
            log.warning("A batch will be written again: %s", database.reason(error))
        await asyncio.sleep(delay)
        delay = min(2 * delay, _LONGEST_RETRY_SECONDS)


async def _until_failure(app: faust.App) -> BaseException:
    starting = asyncio.create_task(app.start())
    try:
        while True:
            await asyncio.sleep(0.25)
            failure = (starting.done() and starting.exception()) or app.crash_reason
            if failure := failure or _consumer_failure(app):
                return failure
    finally:
        starting.cancel()
        # With the broker away, leaving the group would take a minute. Nothing is lost by not.
        await asyncio.wait([asyncio.create_task(app.stop())], timeout=_STOP_SECONDS)


def _consumer_failure(app: Any) -> BaseException | None:
    # aiokafka keeps a fatal error for the next fetch, which Faust never makes in mid-rebalance.
    consumer = app.consumer._thread._consumer
    return getattr(consumer and consumer._coordinator, "_pending_exception", None)


def _app(broker: Broker, write: WriteRecords, folder: str) -> faust.App:
    app = faust.App(
        broker.group,
        broker=[f"kafka://{server}" for server in broker.servers],
        broker_credentials=_credentials(broker),
        broker_commit_interval=1.0,
        # How long a dead worker's partitions wait. The default is a minute.
        broker_session_timeout=10,
        broker_heartbeat_interval=1,
        consumer_auto_offset_reset="earliest",
        datadir=folder,
        stream_buffer_maxsize=BATCH_RECORDS,
        # A rebalance must not wait on a batch that is waiting for the database.
        stream_wait_empty=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )

    # Raw bytes, since a typed topic stalls on a record that it cannot decode.
    @app.agent(app.topic(broker.topic, key_serializer="raw", value_serializer="raw"))
    async def store_views(stream: Any) -> None:
        await _store_views(stream, write)

    @app.on_partitions_assigned.connect
    async def report_share(*arguments: Any, **_: Any) -> None:
        numbers = ", ".join(map(str, sorted(share.partition for share in arguments[1])))
        log.info("Reading partitions %s", numbers or "(none)")

    return app


def _credentials(broker: Broker) -> Any:
    if broker.username:
        return faust.SASLCredentials(
            username=broker.username,
            password=broker.password,
            mechanism=broker.sasl_mechanism,
            ssl_context=broker.tls,
        )
    return broker.tls
