"""A Faust app whose consumer starts each partition where dwell says, and creates no topic."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, cast

import aiokafka.client
import faust
from aiokafka.client import ConnectionGroup
from aiokafka.protocol.metadata import MetadataRequest
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from .broker import Broker

BATCH_RECORDS = 128
_STOP_SECONDS = 5

# From the partitions that were given, to the offset to read each from. Empty for Kafka's own.
Claim = Callable[[set[int]], Awaitable[Mapping[int, int]]]


class RereadError(Exception):
    """The consumer must start again, from the positions in Postgres."""


class _Consumer(driver.Consumer):
    logger = driver.Consumer.logger
    claim: Claim
    verdict: RereadError | None = None
    _sources: Mapping[TP, object] = {}

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Faust calls this after each rebalance, and drops all that comes before its answer."""
        shares = self.assignment()
        await self.highwaters(*shares)  # which connects to their leaders
        self._sources = {share: self._source(share) for share in shares}
        claimed = await self.claim({share.partition for share in shares})
        offsets = {
            share: claimed[share.partition] for share in shares if share.partition in claimed
        }
        if not offsets:
            return await super().seek_to_committed()
        await self._commit(offsets)
        await self.seek_wait(offsets)
        return offsets

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        """A log can be cut only while its broker is away. Nothing from after that is let through,
        since it would hide the cut from the next claim."""
        records = await super()._getmany(active_partitions, timeout)
        if any(self._source(share) is not self._sources.get(share) for share in records):
            self.verdict = RereadError("a broker has restarted, or another has taken over")
        return {} if self.verdict else records

    def _source(self, share: TP) -> object:
        """The connection to the partition's leader."""
        thread: Any = self._thread
        client = thread._consumer._client
        return client._conns.get(
            (client.cluster.leader_for_partition(share), ConnectionGroup.DEFAULT)
        )


class _Transport(driver.Transport):
    Consumer = _Consumer


def create(broker: Broker, folder: str, claim: Claim) -> faust.App:
    # aiokafka has no setting for this. A deleted topic would come back with one partition.
    requests: Any = aiokafka.client
    requests.MetadataRequest = functools.partial(MetadataRequest, allow_auto_topic_creation=False)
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
    app.transport = _Transport(app.conf.broker_consumer, app)
    _consumer_of(app).claim = claim
    return app


def distrust(app: faust.App, reason: str) -> None:
    """Have `until_failure` end it."""
    _consumer_of(app).verdict = RereadError(reason)


async def until_failure(app: faust.App) -> BaseException:
    starting = asyncio.create_task(app.start())
    try:
        while True:
            await asyncio.sleep(0.25)
            failure = (starting.done() and starting.exception()) or app.crash_reason
            if failure := failure or _consumer_failure(app) or _consumer_of(app).verdict:
                return failure
    finally:
        starting.cancel()
        # With the broker away, leaving the group would take a minute. Nothing is lost by not.
        await asyncio.wait([asyncio.create_task(app.stop())], timeout=_STOP_SECONDS)


def _consumer_of(app: faust.App) -> _Consumer:
    return cast(_Consumer, app.consumer)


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
