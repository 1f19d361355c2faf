"""A load generator light enough to share two cores with what it loads."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable

import uvloop

CONNECTIONS = 1000


class _Connection(asyncio.Protocol):
    def __init__(self, on_free: Callable[["_Connection"], None], statuses: Counter) -> None:
        self._on_free, self._statuses = on_free, statuses
        self.closed = asyncio.Event()

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport
        self._on_free(self)

    def data_received(self, data: bytes) -> None:
        if data.startswith(b"HTTP/1.1"):
            self._statuses[int(data[9:12])] += 1
            self._on_free(self)

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set()


async def _open(port: int, on_free: Callable, statuses: Counter) -> list[_Connection]:
    loop = asyncio.get_running_loop()
    opening = (
        loop.create_connection(lambda: _Connection(on_free, statuses), "127.0.0.1", port)
        for _ in range(CONNECTIONS)
    )
    return [connection for _, connection in await asyncio.gather(*opening)]


def send(port: int, requests: Iterable[bytes]) -> Counter:
    """Send each request to loopback as soon as a connection is free, and count the statuses."""
    pending, statuses = iter(requests), Counter()

    def send_next(connection: _Connection) -> None:
        request = next(pending, None)
        connection.transport.write(request) if request else connection.transport.close()

    async def main() -> None:
        async with asyncio.timeout(600):
            for connection in await _open(port, send_next, statuses):
                await connection.closed.wait()

    uvloop.run(main())
    return statuses


def pace(
    port: int,
    requests: Iterable[bytes],
    rate: float,
    on_due: Callable[[int, float], None] = lambda number, due: None,
) -> Counter:
    """Send so many a second. `on_due` is told when each should have gone, even if it was late."""
    statuses, free = Counter(), deque()

    async def main() -> None:
        connections = await _open(port, free.append, statuses)
        began = time.perf_counter()
        for number, request in enumerate(requests):
            while time.perf_counter() < began + number / rate or not free:
                await asyncio.sleep(0.002)
            on_due(number, began + number / rate)
            free.popleft().transport.write(request)
        async with asyncio.timeout(30):
            while len(free) < len(connections):
                await asyncio.sleep(0.01)
        for connection in connections:
            connection.transport.close()

    uvloop.run(main())
    return statuses
