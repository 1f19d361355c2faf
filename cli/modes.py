"""`modes`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import DwellError
from ..core.formats import counted
from . import options, terminal

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from ..training import mode_fits

app = typer.Typer(help="The model that gives each view its reading mode.", no_args_is_help=True)


@app.command()
def show(
    version: Annotated[int | None, typer.Option(min=1, max=10**9, help="An earlier one.")] = None,
    json: options.Json = False,
) -> None:
    """Show the live model's modes. With --json, in the form that `modes import` takes."""
    from ..models.modes import measures, mixture_files
    from ..stream import rescoring
    from . import mode_reports, wiring

    with wiring.open_database(create=True) as engine, engine.begin() as connection:
        version, origin, mixture = rescoring.stored(connection, version)
    if json:
        about = {"version": version, "origin": origin}
        return terminal.print_json(about | mixture_files.to_json(mixture))
    print(terminal.inert(f"Mode model {version} ({origin}). A typical view of each:"))
    mode_reports.print_typical_views(mixture)
    return print(f"A bounce is under {measures.BOUNCE_SECONDS} s of dwell, or no engaged time.")


@app.command("list")
def list_() -> None:
    """List the models that have been live, the newest first."""
    from ..store.models import Versions
    from ..stream import scoring
    from . import tables, wiring

    with wiring.open_database() as engine, engine.begin() as connection:
        scoring.live(connection)
        found = Versions(connection, "modes").listing()
    rows = (
        [
            row.report["origin"],
            row.version,
            f"{row.created_at:%Y-%m-%d %H:%M %Z}",
            "live" * row.live,
        ]
        for row in found
    )
    tables.show(tables.plain(["origin", "version", "first live", ""], rows))


@app.command()
def score(
    file: Annotated[Path, typer.Argument(help="With dwell, engaged, depth, viewport and length.")],
    output: options.Output,
    maps: options.Map = None,
    skip_bad_rows: options.SkipBadRows = False,
    encoding: options.Encoding = "utf-8",
    decimal_comma: options.DecimalComma = None,
) -> None:
    """Write a file's rows as CSV with a column for each mode. Nothing is stored."""
    from ..admin import score_file
    from ..stream import scoring
    from . import wiring

    reading = options.for_files(maps, skip_bad_rows, None, decimal_comma, encoding)
    with wiring.open_database(create=True) as engine, engine.begin() as connection:
        scorer = scoring.live(connection)
    count, unscored, reader = score_file.run(scorer.mixture, file, output, reading)
    terminal.report_skipped(reader.bad_rows, reader.problems)
    print(f"Wrote {counted(count, 'row')} to {output}, scored by mode model {scorer.version}.")
    for reason, rows in unscored.most_common():
        print(f"No mode for {counted(rows, 'row')}, where {reason}.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="The published pickle, or dwell's JSON.")],
) -> None:
    """Make a model live, and re-score history with it. If cut short, run it again."""
    from ..models.modes import mixture_files
    from ..stream import rescoring
    from . import wiring

    mixture = mixture_files.read(file)
    with wiring.open_database(create=True) as engine:
        rescoring.make_live(engine, mixture, file.name)
        print(rescore(engine))


@app.command()
def fit(
    apply: Annotated[bool, typer.Option("--apply", help="Make it live, and re-score.")] = False,
    select: Annotated[
        bool, typer.Option("--select", help="Instead, compare 1 to 19 components by BIC.")
    ] = False,
    plot: Annotated[
        Path, typer.Option(metavar="FILE", help="For --select: a .png, .svg or .pdf.")
    ] = Path("modes-bic.png"),
    views: Annotated[int, typer.Option(min=2000, max=10**7, help="How many to fit on.")] = 63_000,
    starts: Annotated[int, typer.Option(min=1, max=1000, help="Runs of EM for each fit.")] = 3,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
    site: Annotated[
        str | None, typer.Option(metavar="HOST", help="Fit on this site's views alone.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Fit the modes to your own views, and show what would change."""
    if select and apply:
        raise DwellError("--select only compares models. Run it without --apply.")
    if plot.suffix.lower() not in (".png", ".svg", ".pdf") or not plot.parent.is_dir():
        raise DwellError(f"--plot is {plot}. Give a .png, .svg or .pdf in a folder that exists.")
    from ..core import urls
    from ..store.publishers import sites
    from ..training import mode_fits
    from . import wiring

    with wiring.open_database() as engine:
        with engine.connect() as connection:
            only = sites.find(connection, urls.host_of(site)).id if site else None
        request = mode_fits.Request(views, starts, seed, only)
        if select:
            _select(engine, request, plot, json)
        else:
            _fit(engine, request, apply, json)


@app.command("apply")
def apply_(
    version: Annotated[
        int | None, typer.Argument(min=1, max=10**9, help="See: dwellctl modes list")
    ] = None,
) -> None:
    """Make an earlier model live again. With no version, finish re-scoring that was cut short."""
    from ..stream import rescoring
    from . import wiring

    with wiring.open_database() as engine:
        if version:
            rescoring.restore(engine, version)
        print(rescore(engine))


def _fit(engine: "Engine", request: "mode_fits.Request", apply: bool, json: bool) -> None:
    from ..jobs import runner
    from ..models.modes import mixture_files
    from ..stream import rescoring
    from . import mode_reports

    # Running it again should finish that fit, rather than make another on top of it.
    if apply and rescoring.remaining(engine):
        terminal.note("Finishing the re-scoring that was cut short. Nothing new is fitted.")
        outcome = rescore(engine)
        return terminal.print_json({"resumed": True}) if json else print(outcome)
    with terminal.stages() as progress:
        report = runner.run(engine, "modes", request=vars(request), progress=progress)["report"]
    mixture = mixture_files.from_json(report)
    if not json:
        mode_reports.print_fit(mixture, report)
    version, outcome = None, "Nothing has changed. Make it live with: dwellctl modes fit --apply"
    if apply:
        version = rescoring.make_live(engine, mixture, f"fitted on {report['views']:,} views")
        outcome = rescore(engine)
    return terminal.print_json(report | {"version": version}) if json else print(outcome)


def _select(engine: "Engine", request: "mode_fits.Request", plot: Path, json: bool) -> None:
    from ..training import mode_fits
    from . import mode_reports

    with terminal.stages() as progress:
        report = mode_fits.select(engine, request, progress)
    if json:
        terminal.print_json(report)
    else:
        mode_reports.print_bic(report)
    mode_reports.plot_bic(report, plot)
    terminal.note(f"Wrote the plot to {plot}")


def rescore(engine: "Engine") -> str:
    """Bring history up to the live model, and say so."""
    from ..jobs import runner
    from ..stream import scoring

    with terminal.stages() as progress:
        done = runner.run(engine, "rescore", progress=progress)["views"]
    with engine.begin() as connection:
        version = scoring.live(connection).version
    return f"Mode model {version} is live. Re-scored {counted(done, 'view')}."
