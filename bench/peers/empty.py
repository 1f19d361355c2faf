"""dwell's own server, with a collector that reads nothing and answers 204."""

from starlette.types import Receive, Scope, Send

from dwell.cli.main import run
from dwell.collector.endpoint import Collector


async def answer(self: Collector, scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "http.response.start", "status": 204, "headers": []})
    await send({"type": "http.response.body", "body": b""})


if __name__ == "__main__":
    Collector.__call__ = answer
    run()
