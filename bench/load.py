"""A load generator light enough to share two cores with what it loads."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence

import uvloop

CONNECTIONS = 1000


class _Connection(asyncio.Protocol):
    """Sends its next request as soon as the last is answered."""

    def __init__(self, requests: Iterator[bytes], statuses: Counter) -> None:
        self._requests, self._statuses = requests, statuses
        self.closed = asyncio.Event()

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._send()

    def data_received(self, data: bytes) -> None:
        if data.startswith(b"HTTP/1.1"):
            self._statuses[int(data[9:12])] += 1
            self._send()

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set()

    def _send(self) -> None:
        if request := next(self._requests, None):
            self._transport.write(request)
        else:
            self._transport.close()


def send(port: int, requests: Sequence[bytes], connections: int = CONNECTIONS) -> Counter:
    """Send every request to loopback once, and count the statuses."""

    async def main() -> None:
        loop, pending = asyncio.get_running_loop(), iter(requests)
        opening = (
            loop.create_connection(lambda: _Connection(pending, statuses), "127.0.0.1", port)
            for _ in range(connections)
        )
        async with asyncio.timeout(600):
            for _, connection in await asyncio.gather(*opening):
                await connection.closed.wait()

    statuses: Counter = Counter()
    uvloop.run(main())
    return statuses
