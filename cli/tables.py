"""Drawing tables in a terminal."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

from rich.console import Console, RenderableType
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from .terminal import inert


def show(renderable: RenderableType) -> None:
    console = Console(highlight=False)
    # A pipe has no width, and should get whole titles.
    if not console.is_terminal:
        console.width = 200
    console.print(renderable)


@contextlib.contextmanager
def screen() -> Iterator[Callable[[RenderableType], None]]:
    """A function that redraws in place on a terminal, and prints again anywhere else."""
    if not sys.stdout.isatty():
        yield show
        return
    with Live(console=Console(highlight=False), auto_refresh=False) as display:
        yield lambda renderable: display.update(renderable, refresh=True)


def plain(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """The first column is text, and the others are set right."""
    columns = (Column(name, justify="right" if i else "left") for i, name in enumerate(header))
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(inert(str(cell))) for cell in row))
    return table
