"""A worker stores the records of its share of the partitions, and checks that it has."""

import asyncio
import logging
import tempfile
import time
from collections.abc import Callable, Mapping
from typing import Any

import faust
from sqlalchemy import Engine

from ..store.postgres import database
from .ingest import Ingest
from .kafka import backlog, faust_app, kafka_errors, positions
from .kafka.broker import Broker
from .kafka.faust_app import BATCH_RECORDS, RereadError
from .kafka.kafka_errors import KafkaUnusableError, NoTopicError
from .kafka.positions import Tracker

BATCH_SECONDS = 0.05
CHECK_SECONDS = 5
_LONGEST_RETRY_SECONDS = 2.0
_LONGEST_WRITE_SECONDS = 10

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, broker: Broker, engine: Engine) -> None:
        self._broker, self._engine = broker, engine
        self._ingest = Ingest(engine)
        self._tracker = Tracker(engine, broker)
        self._partitions: set[int] = set()
        self._app: faust.App | None = None
        self._oldest_at: tuple[int, int] | None = None
        self._writing_since: float | None = None
        self._failure: str | None = None  # why Faust last gave up, until it reads again
        self._finding: str | None = None  # of the latest check

    async def run(self) -> None:
        """Consume until cancelled, starting afresh whenever Faust gives up or cannot be trusted."""
        # Faust insists on a folder for tables, of which dwell has none.
        with tempfile.TemporaryDirectory(prefix="dwell-worker-") as folder:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._watch())
                while True:
                    await self._consume(folder)

    async def problem(self) -> str | None:
        if self._writing_since and time.monotonic() > self._writing_since + _LONGEST_WRITE_SECONDS:
            return "A batch cannot be written to Postgres."
        return self._finding or self._failure

    async def _consume(self, folder: str) -> None:
        self._app = self._new_app(folder)
        failure = await faust_app.until_failure(self._app)
        self._tracker, self._partitions = Tracker(self._engine, self._broker), set()
        if isinstance(failure, RereadError):
            log.warning("The worker is reading again from what is stored, since %s.", failure)
        else:
            self._failure = kafka_errors.of_request(self._broker, failure, "Read").cause
            log.error("%s The worker is starting again: %r", self._failure, failure)
            await asyncio.sleep(1)

    async def _store_views(self, stream: Any, tracker: Tracker) -> None:
        # Plain `take` would acknowledge a batch whose body raised.
        async for events in stream.noack_take(BATCH_RECORDS, within=BATCH_SECONDS):
            self._writing_since = time.monotonic()
            try:
                await _until_done(self._store, [event.message for event in events], tracker)
            finally:
                self._writing_since = None
            # 3. Let Faust commit the same offsets, which tools that watch Kafka go by.
            for event in events:
                await stream.ack(event)

    def _store(self, messages: list[Any], tracker: Tracker) -> None:
        # 1. Write.
        self._ingest.write_records([message.value or b"" for message in messages])
        # 2. Only then move the positions.
        tracker.advance((m.partition, m.offset, round(m.timestamp * 1000)) for m in messages)

    async def _watch(self) -> None:
        """A worker that skips records, or is stuck, looks like any other until Kafka is asked."""
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            tracker, partitions = self._tracker, self._partitions
            try:
                self._finding, doubt = await asyncio.to_thread(self._check, tracker, partitions)
            except KafkaUnusableError as error:
                self._finding, doubt = error.cause, None
            except Exception as error:
                # A check that fails must not end the work that it checks.
                log.exception("The worker cannot be checked.")
                self._finding = f"The worker cannot be checked: {database.reason(error)}"
                doubt = None
            if doubt and self._app and partitions is self._partitions:
                faust_app.distrust(self._app, doubt)
            if problem := await self.problem():
                log.error("The worker is stalled. %s", problem)

    def _check(self, tracker: Tracker, partitions: set[int]) -> tuple[str | None, str | None]:
        """What is wrong, and why the consumer must start again."""
        written_to = dict(tracker.written_to)
        try:
            # One with no partitions is well only if the others are reading them all.
            behind = backlog.measure(self._broker, self._engine, partitions or None)
        except NoTopicError:
            self._broker.ensure_topic()
            return None, "the topic was deleted, and has been made again"
        if not behind.by_postgres:
            return "Postgres is not answering.", None
        for number in partitions:
            if doubt := positions.doubt(written_to.get(number), behind.partitions.get(number)):
                return None, doubt
        # A worker that is catching up is behind, but well.
        has_moved, self._oldest_at = behind.oldest_at != self._oldest_at, behind.oldest_at
        if behind.is_stalled and not has_moved:
            doubt = "it is stuck" if partitions and not self._writing_since else None
            return f"Records have waited {behind.seconds:.0f} s to be read.", doubt
        return None, None

    def _new_app(self, folder: str) -> faust.App:
        tracker = self._tracker

        async def claim(partitions: set[int]) -> Mapping[int, int]:
            try:
                offsets = await asyncio.to_thread(tracker.claim, partitions)
            except (KafkaUnusableError, *database.FAILURES) as error:
                # The next check that can be made starts it again.
                log.warning("The positions cannot be checked: %s", database.reason(error))
                offsets = {}
            self._partitions, self._failure = partitions, None
            log.info("Reading partitions %s", ", ".join(map(str, sorted(partitions))))
            return offsets

        app = faust_app.create(self._broker, folder, claim)

        # Raw bytes, since a typed topic stalls on a record that it cannot decode.
        @app.agent(app.topic(self._broker.topic, key_serializer="raw", value_serializer="raw"))
        async def store_views(stream: Any) -> None:
            await self._store_views(stream, tracker)

        @app.on_partitions_revoked.connect
        async def let_go(*_: Any, **__: Any) -> None:
            self._partitions = set()

        @app.on_partitions_assigned.connect
        async def report_no_share(*arguments: Any, **_: Any) -> None:
            if not arguments[1]:
                self._failure = None
                log.info("Reading partitions (none)")

        return app


async def _until_done(write: Callable[..., None], *arguments: object) -> None:
    delay = 0.05
    while True:
        try:
            return await asyncio.to_thread(write, *arguments)
        except Exception as error:
            log.warning("A batch will be written again: %s", database.reason(error))
        await asyncio.sleep(delay)
        delay = min(2 * delay, _LONGEST_RETRY_SECONDS)
