"""`POST /v1/beacon`, as a bare ASGI application: a framework would cost six times the rest."""

import asyncio
import time
from collections.abc import Callable, Iterable

import msgspec
from sqlalchemy import Engine
from starlette.types import Receive, Scope, Send

from ..core import fates
from ..core.records import Observation
from . import beacons, clients, request_head, tally
from .beacons import Beacon, RefusedError
from .group_commit import UNAVAILABLE, GroupCommit
from .intake import Intake
from .pages import ForeignError
from .proxies import Proxies
from .rate_limit import RateLimit
from .registry import Registry
from .request_head import Head

PATH = "/v1/beacon"
# Of all the bodies in hand that are not small.
MAX_LARGE_BYTES = 64 * 1024 * 1024
_SMALL_BYTES = 4096
# For the rate limit, since the work of a request grows with its size.
_BYTES_A_BEACON = 2048

_CORS = ((b"access-control-allow-origin", b"*"),)
_PREFLIGHT = (
    *_CORS,
    (b"access-control-allow-methods", b"POST"),
    (b"access-control-allow-headers", b"*"),
    (b"access-control-max-age", b"86400"),
)
_TOO_LARGE = f"A request takes {beacons.MAX_BYTES:,} bytes at most."


class Collector:
    def __init__(
        self,
        engine: Engine,
        commits: GroupCommit,
        proxies: Proxies,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.commits = commits
        self._registry = Registry(engine)
        self._intake = Intake(self._registry)
        self.tally = tally.Tally(engine, self._registry)
        self._proxies = proxies
        self._rate_limit = RateLimit()
        self._clock = clock
        self._large_bytes = 0

    async def run(self) -> None:
        """The background work that requests wait on. It runs until cancelled."""
        await asyncio.gather(self._registry.run(), self.tally.run())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "OPTIONS":
            return await _respond(send, 204, _PREFLIGHT)
        head, given, size = request_head.take(scope, self._proxies), [], 0
        try:
            if scope["method"] != "POST":
                raise RefusedError(405, "Beacons are sent with POST.")
            # 1. Refuse floods, and validate.
            size = self._make_room(head)
            given = self._decode(await _read_body(receive), head, received_at := self._clock())
            # 2. Resolve site, article and source. The site may have been added a moment ago.
            try:
                outcomes, observations = self._observe(given, head, received_at)
            except ForeignError:
                await self._registry.reload()
                outcomes, observations = self._observe(given, head, received_at)
            # 3. Answer only once they are durable.
            if observations and not await self.commits.write(observations):
                raise RefusedError(503, UNAVAILABLE, retry_after=5)
        except RefusedError as refusal:
            self.tally.refuse([beacon.url for beacon in given] or [head.origin], refusal)
            return await _refuse(send, refusal)
        finally:
            self._large_bytes -= size
        self.tally.count(outcomes)
        return await _respond(send, 204, _CORS)

    def _make_room(self, head: Head) -> int:
        """Returns what it counted. A browser's beacon is small, and is never crowded out."""
        size = beacons.MAX_BYTES if head.size is None else head.size
        if size <= _SMALL_BYTES:
            return 0
        if size > beacons.MAX_BYTES:
            raise RefusedError(413, _TOO_LARGE)
        if self._large_bytes + size > MAX_LARGE_BYTES:
            raise RefusedError(503, "Too many large requests are under way.", retry_after=1)
        self._large_bytes += size
        return size

    def _decode(self, body: bytes, head: Head, now: float) -> list[Beacon]:
        by_size = 1 + len(body) // _BYTES_A_BEACON
        self._rate_limit.spend(head.address, by_size, now)
        given = beacons.decode(body)
        if len(given) > by_size:
            self._rate_limit.spend(head.address, len(given) - by_size, now)
        return given

    def _observe(
        self, given: list[Beacon], head: Head, received_at: float
    ) -> tuple[list[tally.Outcome], list[Observation]]:
        device = clients.classify(head.user_agent)
        if device == clients.CRAWLER:
            return [self.tally.outcome(fates.CRAWLER, beacon.url) for beacon in given], []
        outcomes, observations = [], []
        for beacon in given:
            outcome, found = self._intake.observe(beacon, head, device, received_at)
            outcomes.append(outcome)
            if found:
                observations.append(found)
        return outcomes, observations


async def _read_body(receive: Receive) -> bytes:
    chunks, size = [], 0
    while True:
        message = await receive()
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size > beacons.MAX_BYTES:
            raise RefusedError(413, _TOO_LARGE)
        if not message.get("more_body"):
            return b"".join(chunks)


async def _refuse(send: Send, refusal: RefusedError) -> None:
    body = msgspec.json.encode({"error": str(refusal)})
    headers = [
        *_CORS,
        (b"content-type", b"application/json"),
        (b"content-length", b"%d" % len(body)),
        (b"allow", b"POST, OPTIONS"),
    ]
    if refusal.retry_after:
        headers.append((b"retry-after", b"%d" % refusal.retry_after))
        headers.append((b"access-control-expose-headers", b"retry-after"))
    await _respond(send, refusal.status, headers, body)


async def _respond(
    send: Send, status: int, headers: Iterable[tuple[bytes, bytes]], body: bytes = b""
) -> None:
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
