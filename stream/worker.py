"""The Faust app. Each worker takes a share of the topic's partitions."""

import asyncio
import logging
import tempfile
import time
from collections.abc import Sequence
from typing import Any

import faust

from ..collector import lag
from ..collector.broker import Broker
from ..store import database
from ..store.errors import DwellError
from .ingest import WriteRecords

BATCH_RECORDS = 128
BATCH_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 2.0
_STOP_SECONDS = 5
_WATCH_SECONDS = 10

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, broker: Broker, write: WriteRecords) -> None:
        self._broker, self._write = broker, write
        self._partitions: set[int] = set()
        self._writing_since: float | None = None
        self._moved_at = time.monotonic()
        self._idle_problem: str | None = None

    async def run(self) -> None:
        """Consume until cancelled, starting afresh whenever Faust or its consumer gives up."""
        await asyncio.to_thread(self._broker.ensure_topic)
        watching = asyncio.create_task(self._watch())
        # Faust insists on a folder for tables, of which dwell has none.
        with tempfile.TemporaryDirectory(prefix="dwell-worker-") as folder:
            try:
                while True:
                    failure = await _until_failure(self._app(folder))
                    log.error("The worker lost Kafka, and is starting again: %r", failure)
                    self._partitions = set()
                    await asyncio.sleep(1)
            finally:
                watching.cancel()

    async def problem(self) -> str | None:
        if self._writing_since and time.monotonic() > self._writing_since + _WATCH_SECONDS:
            return "A batch cannot be written to Postgres."
        return self._idle_problem

    async def _store_views(self, stream: Any) -> None:
        # Plain `take` would acknowledge a batch whose body raised.
        async for events in stream.noack_take(BATCH_RECORDS, within=BATCH_SECONDS):
            # 1. Write, for as long as it takes.
            self._writing_since = time.monotonic()
            try:
                await _until_done(self._write, [event.message.value or b"" for event in events])
            finally:
                self._writing_since = None
            # 2. Only then acknowledge, which lets Faust commit the offsets.
            for event in events:
                await stream.ack(event)
            self._moved_at, self._idle_problem = time.monotonic(), None

    async def _watch(self) -> None:
        """A worker with nothing to do looks like one that is stuck, until Kafka is asked."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            if not self._writing_since and time.monotonic() > self._moved_at + _WATCH_SECONDS:
                moved_at, problem = self._moved_at, await asyncio.to_thread(self._ask_kafka)
                self._idle_problem = problem if moved_at == self._moved_at else None
            if problem := await self.problem():
                log.error("The worker is stalled. %s", problem)

    def _ask_kafka(self) -> str | None:
        try:
            # One with no partitions is well only if the others are reading them all.
            behind = lag.measure(self._broker, self._partitions or None)
        except DwellError:
            return "Kafka is not answering."
        stalled = behind.seconds > lag.STALLED_SECONDS
        return f"Records have waited {behind.seconds:.0f} s to be read." if stalled else None

    def _app(self, folder: str) -> faust.App:
        broker = self._broker
        app = faust.App(
            broker.group,
            broker=[f"kafka://{server}" for server in broker.servers],
            broker_credentials=_credentials(broker),
            broker_commit_interval=1.0,
            broker_session_timeout=broker.session_seconds,
            broker_heartbeat_interval=1,
            consumer_auto_offset_reset="earliest",
            # A leader that missed the topic's metadata gives out no partitions until it asks again.
            consumer_metadata_max_age_ms=5_000,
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
            await self._store_views(stream)

        @app.on_partitions_assigned.connect
        async def report_share(*arguments: Any, **_: Any) -> None:
            self._partitions = {share.partition for share in arguments[1]}
            numbers = ", ".join(map(str, sorted(self._partitions)))
            log.info("Reading partitions %s", numbers or "(none)")

        return app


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


def _credentials(broker: Broker) -> Any:
    if broker.username:
        return faust.SASLCredentials(
            username=broker.username,
            password=broker.password,
            mechanism=broker.sasl_mechanism,
            ssl_context=broker.tls,
        )
    return broker.tls
