"""`modes`."""

from pathlib import Path
from typing import Annotated

import typer

from ..store.errors import NotFoundError
from . import options, terminal
from .terminal import counted

app = typer.Typer(help="The model that gives each view its reading mode.", no_args_is_help=True)


@app.command()
def show(
    version: Annotated[int | None, typer.Option(min=1, max=10**9, help="An earlier one.")] = None,
    json: options.Json = False,
) -> None:
    """Show the live model's modes. With --json, in the form that `modes import` takes."""
    from ..models import measures, mixture_files, modes
    from ..store import mixtures
    from ..stream import scoring
    from . import tables, wiring

    with wiring.open_database() as engine, engine.begin() as connection:
        live = scoring.live(connection).version
        stored = mixtures.get(connection, version or live)
    if not stored:
        raise NotFoundError(f"There is no mode model {version}. Choose one from 1 to {live}.")
    if json:
        about = {"version": stored.version, "origin": stored.origin}
        return terminal.print_json(about | stored.parameters)
    mixture = mixture_files.from_json(stored.parameters)
    print(terminal.inert(f"Mode model {stored.version} ({stored.origin}). A typical view of each:"))
    header = ["mode", "share", "depth", "dwell", "engaged", "rel. depth", "px/min", "norm. engaged"]
    formats = ["{:,.0f} px", "{:.0f} s", "{:.0f} s", "{:.0%}", "{:,.0f}", "{:.0f} s"]
    typical = measures.from_features(mixture.means)
    rows = [
        [mode, f"{weight:.0%}", *map(str.format, formats, values)]
        for mode, weight, values in zip(modes.COMPONENTS, mixture.weights, typical, strict=True)
    ]
    tables.show(tables.plain(header, rows))
    return print(f"A bounce is under {measures.BOUNCE_SECONDS} s of dwell, or no engaged time.")


@app.command()
def score(
    file: Annotated[Path, typer.Argument(help="With dwell, engaged, depth, viewport and length.")],
    output: options.Output,
    maps: options.Map = None,
    skip_bad_rows: options.SkipBadRows = False,
    decimal_comma: options.DecimalComma = None,
) -> None:
    """Write a file's rows as CSV with a column for each mode. Nothing is stored."""
    from ..admin import score_file
    from ..stream import scoring
    from . import wiring

    reading = options.for_files(maps, skip_bad_rows, None, decimal_comma)
    with wiring.open_database() as engine, engine.begin() as connection:
        scorer = scoring.live(connection)
    count, reader = score_file.run(scorer.mixture, file, output, reading)
    terminal.report_skipped(reader.bad_rows, reader.problems)
    print(f"Wrote {counted(count, 'row')} to {output}, scored by mode model {scorer.version}.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="The published pickle, or dwell's JSON.")],
) -> None:
    """Make a model live, and re-score history with it. If cut short, run it again."""
    from ..models import mixture_files
    from ..stream import rescoring
    from . import wiring

    mixture = mixture_files.read(file)
    with wiring.open_database() as engine, terminal.stages() as progress:
        version = rescoring.make_live(engine, mixture, file.name)
        total, done = rescoring.remaining(engine), 0
        for count in rescoring.rescore(engine):
            progress("Re-scoring", done := done + count, total)
    print(f"Mode model {version} is live. Re-scored {counted(done, 'view')}.")
