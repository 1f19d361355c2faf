"""How long work reports on itself."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")

# A stage's name, the work done, and the total.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""


def tracked(progress: Progress, stage: str, items: Sequence[_Item]) -> Iterator[_Item]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
