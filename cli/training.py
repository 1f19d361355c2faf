"""`retrain`, `trainer`, `evaluate` and `predict`."""

import contextlib
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core.errors import DwellError
from ..core.formats import counted
from ..training.request import WINDOW_DAYS, Request
from . import options, terminal

app = typer.Typer()

Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Epochs = Annotated[int | None, typer.Option(min=1, help="Run exactly so many, with no early stop.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31)]
Processes = Annotated[
    int | None, typer.Option(min=1, help="Train on so many at once. The default is one a GPU.")
]

_FETCH_SECONDS = 30


@app.command()
def retrain(
    site: options.Site = None,
    full: options.Full = False,
    epochs: Epochs = None,
    device: Device = "auto",
    processes: Processes = None,
    window: options.Window = WINDOW_DAYS,
    seed: Seed = 0,
    json: options.Json = False,
) -> None:
    """Train the dwell model on what is new, on a trainer if one is up."""
    import asyncio

    from ..jobs import fetcher, runner
    from ..training.hardware import Hardware
    from . import wiring

    hardware, request = Hardware(device, processes), vars(Request(full, window, epochs, seed))
    with wiring.open_site(site) as (engine, found), terminal.stages() as progress:
        progress("Fetching article text", 0, 0)
        asyncio.run(fetcher.catch_up(engine, _FETCH_SECONDS))
        outcome = runner.run(engine, "retrain", found.id, request, progress, hardware)
    if json:
        return terminal.print_json(outcome)
    if "metrics" in outcome:
        _print_run(outcome)
    return print(runner.summary("retrain", outcome))


@app.command()
def trainer(
    every: Annotated[
        str | None, typer.Option(metavar="SPAN", help="Retrain every site this often, as in 1h.")
    ] = None,
    device: Device = "auto",
    processes: Processes = None,
) -> None:
    """Run a trainer, which takes training jobs from Postgres."""
    from ..core import periods
    from ..jobs import runner
    from ..jobs.schedule import Schedule
    from ..training.hardware import Hardware
    from . import logs, wiring

    interval = periods.span(every) if every else None
    if every and not interval:
        raise DwellError(f"--every is {every!r}. Give a span such as 30m or 1h.")
    hardware = Hardware(device, processes)
    hardware.describe()
    logs.set_up()
    with (
        wiring.open_database(create=True) as engine,
        contextlib.suppress(KeyboardInterrupt),
        Schedule(engine, None, interval).running(["retrain"]),
    ):
        runner.serve(engine, hardware)


@app.command()
def evaluate(
    site: options.Site = None,
    model: Annotated[
        list[str] | None, typer.Option(help="Only this one. It can be repeated.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Train each network so many times.")] = 1,
    unseen_articles: Annotated[
        bool, typer.Option("--unseen-articles", help="Test on articles kept out of training.")
    ] = False,
    epochs: Epochs = None,
    device: Device = "auto",
    window: options.Window = WINDOW_DAYS,
    json: options.Json = False,
) -> None:
    """Compare the served model with the paper's networks and plain baselines, on the last day."""
    from ..training import comparison
    from . import wiring

    request = Request(window_days=window, epochs=epochs)
    with wiring.open_site(site) as found, terminal.stages() as progress:
        result = comparison.run(
            *found,
            request,
            device,
            progress,
            models=model or (),
            seeds=seeds,
            unseen_articles=unseen_articles,
        )
    if json:
        return terminal.print_json(result)
    print(
        f"Trained on {counted(result['training_views'], 'view')}, and tested on "
        f"{result['held_out']:,} of {result['held_out_day']}."
    )
    _print_metrics(result["metrics"])
    if served := result["metrics"].get("served"):
        print(f"The served model's 80% intervals held {served['coverage']:.1%} of them.")
    return None


@app.command()
def predict(
    file: Annotated[
        Path, typer.Argument(help="With url and reader, and device, source or traits.")
    ],
    output: options.Output,
    site: options.Site = None,
    maps: options.Map = None,
    skip_bad_rows: options.SkipBadRows = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write a file's rows as CSV with each one's predicted dwell and 80% interval."""
    from ..admin import predict_file
    from . import wiring

    reading = options.for_files(maps, skip_bad_rows, None, None, encoding)
    with wiring.open_site(site) as found:
        count, reader = predict_file.run(*found, file, output, reading)
    terminal.report_skipped(reader.bad_rows, reader.problems)
    print(f"Wrote {counted(count, 'prediction')} to {output}")


def _print_run(report: dict[str, Any]) -> None:
    print(
        f"{report['mode'].capitalize()} run on {counted(report['views'], 'view')}: "
        f"{counted(report['epochs'], 'epoch')} in {report['seconds']:g} s, "
        f"on {report['settings']['device']}."
    )
    print(f"Error on the latest {report['held_out']:,}, held out until it was measured:")
    first = {name: {} for name in ("candidate", "live", "baseline") if name in report["metrics"]}
    _print_metrics(first | report["metrics"])
    if not report["gain"]:
        print("SAN did not improve on the simple effects, so they predict alone.")
    if lacking := report["views_without_text"]:
        print(
            f"{counted(lacking, 'view')} had no article text. Supply it with `dwellctl import "
            f"articles` or `dwellctl site add {report['site']} --fetch-text`, "
            "then retrain with --full."
        )


def _print_metrics(metrics: dict[str, dict[str, float | None]]) -> None:
    from . import tables

    def cell(scores: dict[str, float | None], key: str) -> str:
        digits = 2 if key in ("mae", "rmse") else 3
        values = (scores.get(name) for name in (key, f"{key}_sd"))
        return " ± ".join(f"{value:.{digits}f}" for value in values if value is not None) or "–"

    columns = {
        "mae": "MAE s",
        "rmse": "RMSE s",
        "log_mae": "log MAE",
        "ndcg_5": "NDCG@5",
        "ndcg_10": "NDCG@10",
    }
    rows = [[name, *(cell(scores, key) for key in columns)] for name, scores in metrics.items()]
    tables.show(tables.plain(["model", *columns.values()], rows))
