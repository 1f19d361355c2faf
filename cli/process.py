"""A long-running process: its event loop, logging and signals."""

import asyncio
import contextlib
import gc
import os
import resource
import signal
import threading
from collections.abc import Coroutine
from typing import Any

import uvloop

from . import logs

Task = Coroutine[Any, Any, None]


def run(*work: Task, seconds_to_leave: float = 2) -> None:
    """Run tasks until a signal comes or one of them ends, then stop the rest.

    The process is ended `seconds_to_leave` later, whatever its caller is still cleaning up.
    """
    logs.set_up()
    # Each reader holds a connection, and the usual soft limit is 1,024.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    gc.freeze()  # or full collections would scan every module each time
    uvloop.run(_supervise(work, seconds_to_leave))


async def _supervise(work: tuple[Task, ...], seconds_to_leave: float) -> None:
    stop = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        # Under nohup, SIGHUP stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    tasks = [asyncio.create_task(each) for each in (*work, stop.wait())]
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    # In order, so that the server has drained before the worker behind it stops.
    for task in tasks:
        task.cancel()
        await asyncio.wait([task])
    # A thread that waits on Kafka or Postgres cannot be cancelled, and holds nothing acknowledged.
    failed = any(task.exception() for task in done)
    leaving = threading.Timer(seconds_to_leave, os._exit, [int(failed)])
    leaving.daemon = True
    leaving.start()
    for task in done:
        task.result()
