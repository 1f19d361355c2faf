"""Running the application and its background work as one process."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator

import anyio.to_thread
import uvicorn

from ..core.errors import DwellError
from . import connections
from .app import App

_DRAIN_SECONDS = 15
_QUERY_THREADS = 6


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        raise DwellError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from error


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The process owns its signals, and cancels `serve`.


async def serve(app: App, listener: socket.socket) -> None:
    """Serve until cancelled, then answer the requests under way before returning."""
    config = uvicorn.Config(
        app,
        http=connections.Connection,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        # An access log would hold readers' addresses.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=4096,
        # Longer than a beat, so that a reader's beacons share a connection.
        timeout_keep_alive=20,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    # Queries then leave the pool enough connections for beacons.
    anyio.to_thread.current_default_thread_limiter().total_tokens = _QUERY_THREADS
    server = _Server(config)
    jobs = [connections.end_overdue(server.server_state.connections)]
    background = [
        *map(asyncio.create_task, jobs + ([app.collector.run()] if app.collector else []))
    ]
    serving = asyncio.create_task(server.serve([listener]))
    try:
        done, _ = await asyncio.wait([*background, serving], return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        server.should_exit = True
        app.live.close()
        await asyncio.wait([serving])
        for task in background:
            task.cancel()
        if app.collector:
            await asyncio.wait([asyncio.create_task(app.collector.tally.flush())], timeout=1)
