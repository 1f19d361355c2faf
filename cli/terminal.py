"""Printing. Text from pages and files is shown, never interpreted."""

import contextlib
import json
import re
import sys
from collections.abc import Iterator, Sequence

from ..core.errors import DwellError
from ..core.formats import counted
from ..core.progress import Progress

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """One line, without the characters that would steer a terminal."""
    return _CONTROLS.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def note(text: str) -> None:
    print(inert(text), file=sys.stderr, flush=True)


def goes_ahead(plan: Sequence[str], *, dry_run: bool, yes: bool) -> bool:
    """Say what cannot be taken back, and ask. Raises if the answer is not yes."""
    for line in plan:
        print(inert(line), flush=True)
    if dry_run:
        print("This is a dry run, so none of that was done.")
    elif not yes:
        if sys.stdin.isatty():
            print("This cannot be undone. Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise DwellError("None of that was done. To go ahead without being asked, pass --yes.")
    return not dry_run


def print_json(value: object) -> None:
    """Laid out for a person at a terminal, and on one line for a pipe."""
    import msgspec

    print(
        json.dumps(msgspec.to_builtins(value), indent=2 if sys.stdout.isatty() else None),
        flush=True,
    )


def report_skipped(bad_rows: int, problems: Sequence[str]) -> None:
    for problem in problems:
        note(f"Skipped {problem}")
    if bad_rows:
        note(f"Skipped {counted(bad_rows, 'bad row')} in all.")


@contextlib.contextmanager
def stages() -> Iterator[Progress]:
    """A function to call with a stage's name, the work done and the total, if that is known.

    It draws a bar on a terminal, and nothing anywhere else.
    """
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn
    from rich.progress import Progress as Bar

    columns = (*Bar.get_default_columns(), MofNCompleteColumn())
    with Bar(*columns, console=Console(stderr=True), transient=True) as bar:

        def draw(stage: str, done: int, total: int) -> None:
            if [task.description for task in bar.tasks] != [stage]:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(stage, total=None)
            bar.update(bar.task_ids[0], completed=done, total=total or None)

        yield draw
