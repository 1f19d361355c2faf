"""How long work reports on itself."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_MAX_THREADS = 4

# A stage's name, the work done, and the total.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""


def tracked(progress: Progress, stage: str, items: Sequence[_Item]) -> Iterator[_Item]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item


def in_threads(
    progress: Progress, stage: str, work: Callable[[_Item], _Result], items: Sequence[_Item]
) -> list[_Result]:
    """Map work that lets go of the interpreter's lock over the items, keeping their order."""
    pool = ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1))
    try:
        futures = [pool.submit(work, item) for item in items]
        return [future.result() for future in tracked(progress, stage, futures)]
    finally:
        pool.shutdown(cancel_futures=True)  # or Ctrl-C would wait for them all
