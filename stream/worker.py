"""The Faust app. Each worker takes a share of the topic's partitions."""

import asyncio
import logging
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

import faust

from ..collector.broker import Broker
from ..store import database
from ..store.errors import DwellError

BATCH_RECORDS = 128
BATCH_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 2.0

log = logging.getLogger(__name__)

WriteRecords = Callable[[Sequence[bytes]], None]


async def run(broker: Broker, write: WriteRecords) -> None:
    """Consume until cancelled. Raises if Faust gives up."""
    await asyncio.to_thread(broker.ensure_topic)
    # Faust insists on a folder for tables, of which dwell has none.
    with tempfile.TemporaryDirectory(prefix="dwell-worker-") as folder:
        app = _app(broker, folder)

        # Raw bytes, since a typed topic stalls on a record that it cannot decode.
        @app.agent(app.topic(broker.topic, key_serializer="raw", value_serializer="raw"))
        async def store_views(stream: Any) -> None:
            # Plain `take` would acknowledge a batch whose body raised.
            async for events in stream.noack_take(BATCH_RECORDS, within=BATCH_SECONDS):
                # 1. Write, for as long as it takes.
                await _until_done(write, [event.message.value or b"" for event in events])
                # 2. Only then acknowledge, which lets Faust commit the offsets.
                for event in events:
                    await stream.ack(event)

        try:
            await app.start()
            log.info("Consuming %s", broker.topic)
            await app.wait_until_stopped()
            raise DwellError(f"The worker lost Kafka ({app.crash_reason!r}). Start it again.")
        finally:
            await app.stop()


async def _until_done(write: WriteRecords, records: Sequence[bytes]) -> None:
    delay = 0.05
    while True:
        try:
            return await asyncio.to_thread(write, records)
        except Exception as error:
            log.warning("A batch will be written again: %s", database.reason(error))
        await asyncio.sleep(delay)
        delay = min(2 * delay, _LONGEST_RETRY_SECONDS)


def _app(broker: Broker, folder: str) -> faust.App:
    return faust.App(
        f"{broker.topic}.workers",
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


def _credentials(broker: Broker) -> Any:
    if broker.username:
        return faust.SASLCredentials(
            username=broker.username,
            password=broker.password,
            mechanism=broker.sasl_mechanism,
            ssl_context=broker.tls,
        )
    return broker.tls
