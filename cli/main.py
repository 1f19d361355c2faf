"""The `dwellctl` entry point.

Commands import what they need when they run, so that `--help` and queries start quickly.
"""

import gc
import io
import logging
import os
import signal
import sys
from collections import Counter
from typing import Annotated, Any

import typer

from ..core.errors import DwellError
from . import (
    articles,
    db,
    demo,
    files,
    forecast,
    maintenance,
    model,
    modes,
    queries,
    roles,
    sites,
    terminal,
    tokens,
    training,
)

app = typer.Typer(
    help="Self-hosted reading analytics: how people read, and how they will.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(demo.app)
app.add_typer(roles.app)
app.add_typer(queries.app)
app.add_typer(training.app)
app.add_typer(maintenance.app)
app.add_typer(sites.app, name="site")
app.add_typer(articles.app, name="articles")
app.add_typer(tokens.app, name="token")
app.add_typer(files.import_app, name="import")
app.add_typer(files.export_app, name="export")
app.add_typer(modes.app, name="modes")
app.add_typer(forecast.app, name="forecast")
app.add_typer(model.app, name="model")
app.add_typer(db.app, name="db")
app.add_typer(db.set_aside_app, name="set-aside")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(metadata.version("dwellctl"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def run() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("dwell").setLevel(logging.INFO)
    # kafka-python logs every attempt to connect. dwell reports the outcome.
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
    # Batches are too small to gain from BLAS threads, which spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Requests and files make many objects and few cycles. At its default of 700,
    # the collector of cycles took a quarter of an import's Python time.
    gc.set_threshold(100_000)
    # A title must not end a command on a terminal that cannot show it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # So that a terminated command cleans up as an interrupted one does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        command = typer.main.get_command(app)
        _refuse_repeats(command, sys.argv[1:])
        sys.exit(command(prog_name="dwellctl", standalone_mode=False))
    except Exception as error:
        explanation = _explain(error)
        if explanation is None:
            raise
        terminal.note(f"Error: {explanation}")
        sys.exit(getattr(error, "exit_code", 1))


def _refuse_repeats(command: Any, arguments: list[str]) -> None:
    """Of an option that takes one value and is given two, the parser would keep the last."""
    names = ["dwellctl"]
    while arguments and arguments[0] in getattr(command, "commands", ()):
        names.append(arguments[0])
        command, arguments = command.commands[arguments[0]], arguments[1:]
    context = typer.Context(command, info_name=" ".join(names), resilient_parsing=True)
    *_, given = command.make_parser(context).parse_args(arguments)
    for option, count in Counter(given).items():
        if count > 1 and not (option.multiple or option.is_flag):
            raise typer.BadParameter("it takes one value, and was given more", context, option)


def _explain(error: Exception) -> str | None:
    """One line for a failure that the user can mend. None for a bug, which keeps its traceback."""
    if isinstance(error, DwellError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'The system'}: {error.strerror or error}."
    if isinstance(error, UnicodeError):
        return "An argument is not valid UTF-8 text."
    if isinstance(error, typer.TyperException):
        context = getattr(error, "ctx", None)
        if type(error).__name__ == "NoArgsIsHelpError":
            print(error.format_message())
            sys.exit(2)
        command = context.command_path if context else "dwellctl"
        said = error.format_message().rstrip(".")
        return f"{said}{'' if said.endswith('?') else '.'} See: {command} --help"
    from sqlalchemy.exc import DBAPIError

    from ..store.postgres import database

    if isinstance(error, (DBAPIError, *database.UNAVAILABLE)):
        return (
            f"Postgres says: {database.reason(error)}. "
            "Check DWELL_DATABASE_URL, or postgres.log in dwell's home."
        )
    return None
