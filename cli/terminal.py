"""Printing. Text from pages and files is shown, never interpreted."""

import contextlib
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """One line, without the characters that would steer a terminal."""
    return _CONTROLS.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def note(text: str) -> None:
    print(inert(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """Laid out for a person at a terminal, and on one line for a pipe."""
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None), flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def report_skipped(bad_rows: int, problems: Sequence[str]) -> None:
    for problem in problems:
        note(f"Skipped {problem}")
    if bad_rows:
        note(f"Skipped {counted(bad_rows, 'bad row')} in all.")


@contextlib.contextmanager
def progress(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """A function to call with the work done and the total. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
