"""`POST /v1/beacon`, as a bare ASGI application: a framework would cost six times the rest."""

import asyncio
import time
from collections.abc import Callable, Iterable

import msgspec
from sqlalchemy import Engine
from starlette.types import Receive, Scope, Send

from . import beacons, clients, intake, tally
from .beacons import Beacon, RefusedError
from .group_commit import GroupCommit
from .proxies import Proxies
from .rate_limit import RateLimit
from .records import Observation
from .registry import Registry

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
        self.tally = tally.Tally(engine, self._registry)
        self._proxies = proxies
        self._rate_limit = RateLimit()
        self._clock = clock
        self._large_bytes = 0

    async def run(self) -> None:
        """The background work that requests wait on. It runs until cancelled."""
        await asyncio.gather(self._registry.run(), self.commits.run(), self.tally.run())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "OPTIONS":
            return await _respond(send, 204, _PREFLIGHT)
        headers, given, size = dict(scope["headers"]), [], 0
        origin = headers.get(b"origin", b"").decode("latin-1")
        try:
            if scope["method"] != "POST":
                raise RefusedError(405, "Beacons are sent with POST.")
            # 1. Refuse floods, and validate.
            size = self._make_room(headers)
            body = await _read_body(receive)
            address = self._proxies.client(scope["client"][0], _forwarded_for(scope, headers))
            received_at = self._clock()
            self._rate_limit.spend(
                address, by_size := 1 + len(body) // _BYTES_A_BEACON, received_at
            )
            given = beacons.decode(body)
            if len(given) > by_size:
                self._rate_limit.spend(address, len(given) - by_size, received_at)
            await self._accept(given, origin, headers, received_at)
        except RefusedError as refusal:
            for url in [beacon.url for beacon in given] or [origin]:
                self.tally.count(tally.REFUSALS[refusal.status], url, str(refusal))
            return await _refuse(send, refusal)
        finally:
            self._large_bytes -= size
        return await _respond(send, 204, _CORS)

    def _make_room(self, headers: dict[bytes, bytes]) -> int:
        """Returns what it counted. A browser's beacon is small, and is never crowded out."""
        chunked = b"transfer-encoding" in headers
        size = beacons.MAX_BYTES if chunked else int(headers.get(b"content-length", 0))
        if size <= _SMALL_BYTES:
            return 0
        if size > beacons.MAX_BYTES:
            raise RefusedError(413, _TOO_LARGE)
        if self._large_bytes + size > MAX_LARGE_BYTES:
            raise RefusedError(503, "Too many large requests are under way.", retry_after=1)
        self._large_bytes += size
        return size

    async def _accept(
        self, given: list[Beacon], origin: str, headers: dict[bytes, bytes], received_at: float
    ) -> None:
        # 2. Leave out crawlers.
        device = clients.classify(headers.get(b"user-agent", b""))
        if device == clients.CRAWLER:
            for beacon in given:
                self.tally.count(tally.CRAWLER, beacon.url)
            return
        # 3. Resolve site, article and source. The site may have been added a moment ago.
        try:
            found = [intake.observe(b, self._registry, origin, device, received_at) for b in given]
        except intake.ForeignError:
            await self._registry.reload()
            found = [intake.observe(b, self._registry, origin, device, received_at) for b in given]
        # 4. Answer only once they are durable.
        if observations := [each for each in found if type(each) is Observation]:
            await self.commits.write(observations)
        for beacon, each in zip(given, found, strict=True):
            self.tally.count(each if type(each) is str else tally.ACCEPTED, beacon.url)


def _forwarded_for(scope: Scope, headers: dict[bytes, bytes]) -> bytes | None:
    if b"x-forwarded-for" not in headers:
        return None
    return b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")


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
