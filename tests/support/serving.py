"""The whole HTTP application, in a thread of the test's own process."""

import asyncio
import contextlib
import threading
import time

import httpx
import uvloop

from dwell.collector.endpoint import Collector
from dwell.collector.group_commit import GroupCommit
from dwell.collector.proxies import Proxies
from dwell.stream.ingest import Ingest
from dwell.web import server
from dwell.web.app import EVERYTHING, App


@contextlib.contextmanager
def client(engine, sink=None, clock=time.time):
    commits = GroupCommit(sink or Ingest(engine).write)
    app = App(engine, Collector(engine, commits, Proxies(), clock), *EVERYTHING)
    stop = threading.Event()

    async def serve(listener):
        serving = asyncio.create_task(server.serve(app, listener))
        await asyncio.to_thread(stop.wait)
        serving.cancel()
        await asyncio.wait([serving])

    with server.listen("127.0.0.1", 0) as listener:
        address = server.address(listener)
        thread = threading.Thread(target=uvloop.run, args=[serve(listener)])
        thread.start()
        try:
            with httpx.Client(base_url=address, trust_env=False, verify=False, timeout=20) as http:
                yield http
        finally:
            stop.set()
            thread.join()
