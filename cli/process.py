"""A long-running process: its event loop, logging and signals."""

import asyncio
import gc
import logging
import signal
from collections.abc import Coroutine
from typing import Any

import uvloop

Job = Coroutine[Any, Any, None]


class _Sparing(logging.Filter):
    """aiokafka reports every failed attempt to connect, many times a second."""

    _quiet_until = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka"):
            return True
        if record.created < self._quiet_until:
            return False
        self._quiet_until = record.created + 5
        return True


def log_with_times() -> None:
    for handler in logging.getLogger().handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        handler.addFilter(_Sparing())


def run(*jobs: Job) -> None:
    """Run jobs until a signal comes or one of them ends, then stop the rest."""
    log_with_times()
    # Requests make much short-lived garbage, and collections would scan every module each time.
    gc.freeze()
    gc.set_threshold(20_000)
    uvloop.run(_supervise(jobs))


async def _supervise(jobs: tuple[Job, ...]) -> None:
    stop = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        # Under nohup, SIGHUP stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    tasks = [asyncio.create_task(job) for job in (*jobs, stop.wait())]
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    # In order, so that the server has drained before the worker behind it stops.
    for task in tasks:
        task.cancel()
        await asyncio.wait([task])
    for task in done:
        task.result()
