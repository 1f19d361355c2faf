"""Limits on what one connection may hold. uvicorn has none on slow requests or long headers."""

import asyncio
import math
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_CONNECTIONS = 20_000
MAX_HEAD_BYTES = 64 * 1024
# A request has this long to arrive, and a second more for each SLOWEST_BYTES_A_SECOND of it.
REQUEST_SECONDS = 20
SLOWEST_BYTES_A_SECOND = 20_000

_REFUSAL = b"HTTP/1.1 %d \r\nconnection: close\r\ncontent-length: %d\r\n\r\n%s"


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._began, self._bytes, self._in_head = self.loop.time(), 0, True
        if len(self.connections) > MAX_CONNECTIONS:
            self._refuse(503, "There are too many connections.")

    def data_received(self, data: Any) -> None:
        if not self._bytes:
            self._began, self._in_head = self.loop.time(), True
        self._bytes += len(data)
        super().data_received(data)
        if self._in_head and self._bytes > MAX_HEAD_BYTES:
            self._refuse(431, f"A URL and its headers take {MAX_HEAD_BYTES:,} bytes at most.")

    def on_body(self, body: bytes) -> None:
        self._in_head = False
        super().on_body(body)

    def on_message_begin(self) -> None:
        if not self._bytes:  # it came on the heels of the last one
            self._began, self._bytes, self._in_head = self.loop.time(), 1, True
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._began, self._bytes = math.inf, 0
        super().on_message_complete()

    def end_if_overdue(self) -> None:
        if self.loop.time() > self._began + REQUEST_SECONDS + self._bytes / SLOWEST_BYTES_A_SECOND:
            self._refuse(408, f"A request must arrive within {REQUEST_SECONDS} s.")

    def _refuse(self, status: int, reason: str) -> None:
        if not self.transport.is_closing():
            body = b'{"error": "%s"}' % reason.encode()
            self.transport.write(_REFUSAL % (status, len(body), body))
            self.transport.close()


async def end_overdue(connections: set[Any]) -> None:
    """One sweep a second costs less than a timer for each request."""
    while True:
        await asyncio.sleep(1)
        for connection in list(connections):
            connection.end_if_overdue()
