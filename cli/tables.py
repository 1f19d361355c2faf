"""Query answers, laid out for a terminal."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from .terminal import counted, inert

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_MODES = {
    "bounce": ("#999999", "left within 10 s, or never touched the page"),
    "shallow": ("#D55E00", "stayed, but barely moved past the top"),
    "scan": ("#E69F00", "went through far faster than anyone reads"),
    "idle": ("#CC79A7", "left it open, mostly untouched"),
    "read": ("#56B4E9", "went through at a reading pace"),
    "long_read": ("#0072B2", "read at length, often past the end"),
}

Answer = Mapping[str, Any]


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


def figures(answer: Answer) -> RenderableType:
    """One article, or a whole site."""
    name = answer.get("url") or answer.get("article_id")
    heading = [answer.get("title") or name or answer["site"], answer.get("title") and name]
    gated = f", {answer['gated']:,} gated" if answer["gated"] else ""
    depth = "–" if answer["depth_mean"] is None else f"{answer['depth_mean']:,.0f} px"
    mix = Table("mode", _right("closed"), _right("open"), "", "", box=None, pad_edge=False)
    for mode, (colour, meaning) in _MODES.items():
        closed, still_open = (answer[key] and answer[key][mode] for key in ("modes", "modes_now"))
        bar = Text("█" * round(12 * (closed or 0)), colour)
        mix.add_row(mode, _percent(closed), _percent(still_open), bar, Text(meaning, "dim"))
    return Group(
        Text(inert(heading[0]), "bold"),
        Text(inert(" · ".join(filter(None, [heading[1], _period(answer)]))), "dim"),
        f"\n{counted(answer['views'], 'view')}, {answer['scored']:,} scored{gated}, "
        f"{answer['reading_now']:,} reading now",
        f"Mean dwell {_seconds(answer['dwell_mean'])}, "
        f"engaged {_seconds(answer['engaged_mean'])}, depth {depth}\n",
        mix,
    )


def ranking(answer: Answer) -> RenderableType:
    heading = Text(f"{answer['site']} · {_period(answer)}", "bold")
    if not answer["articles"] and not answer["pages"]:
        return Group(heading, "No views. For all time, pass --since all")
    return Group(heading, *_lists(answer, {"views": "views", "now": "reading_now"}, "modes"))


def live(answer: Answer) -> RenderableType:
    heading = f"{answer['site']} · {answer['reading_now']:,} reading now · modes so far"
    return Group(Text(heading, "bold"), *_lists(answer, {"now": "reading_now"}, "modes_now"))


def view_line(answer: Answer) -> Text:
    """One view: its title, measures and likeliest mode."""
    scores = {mode: answer[mode] for mode in _MODES if answer[mode] is not None}
    mode = max(scores, key=lambda name: scores[name], default="no article body")
    return Text(
        f"You: {inert(answer['title'] or answer['url'])[:30]} · {_seconds(answer['dwell'])}, "
        f"{_seconds(answer['engaged'])} engaged, {answer['depth']} px · {mode}",
        "bold",
    )


def _lists(answer: Answer, counts: Mapping[str, str], mix: str) -> list[Table]:
    tables = []
    for key, title, modes in ("articles", "article", _MODES), ("pages", "page with no body", {}):
        names = [*counts, "dwell", "engaged"]
        table = Table(title, *map(_right, names), box=None, pad_edge=False, padding=(0, 1, 0, 0))
        for mode, (colour, _) in modes.items():
            table.add_column(mode.partition("_")[0], justify="right", header_style=colour)
        for entry in answer[key]:
            address = (entry["url"] or entry["article_id"]).removeprefix("https://")
            name = inert(entry["title"] or re.sub(f"^{re.escape(answer['site'])}/", "/", address))
            table.add_row(
                Text(name, no_wrap=True, overflow="ellipsis"),
                *(f"{entry[count]:,}" for count in counts.values()),
                _seconds(entry["dwell_mean"]),
                _seconds(entry["engaged_mean"]),
                *(_percent(entry[mix] and entry[mix][mode]) for mode in modes),
            )
        for column in table.columns[1:]:
            column.no_wrap = True
        if answer[key]:
            tables.append(table)
    return tables


def _right(header: str) -> Column:
    return Column(header, justify="right", no_wrap=True)


def _period(answer: Answer) -> str:
    since, until = (
        answer[key] and answer[key][:16].replace("T", " ") for key in ("since", "until")
    )
    return f"{since or 'the start'} to {until}" if until else "all time"


def _seconds(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f} s"


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"
