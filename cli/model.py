"""`model`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.formats import counted
from ..training.request import WINDOW_DAYS, Request
from . import options, terminal

app = typer.Typer(help="Versions of the dwell model.", no_args_is_help=True)


@app.command("list")
def list_versions(site: options.Site = None, json: options.Json = False) -> None:
    """List the versions, with their error on the views held out from each."""
    from ..answers import asking, operations
    from . import tables, wiring

    with wiring.open_site(site) as found, asking.about(*found) as ask:
        answer = operations.models(ask)
    if json:
        return terminal.print_json(answer)
    for job in answer["jobs"]:
        print(f"Job {job['job']}: {job['stage'] or 'Waiting for a trainer'}")
    listing = answer["models"]
    if not listing:
        return print("There is no version yet. Train one with: dwellctl retrain")
    rows = [
        (
            entry["version"],
            "live" if entry["live"] else "" if entry["promoted"] else "rejected",
            entry["created_at"][:16].replace("T", " "),
            entry["mode"],
            f"{entry['views']:,}",
            *(f"{entry['metrics'][name]['mae']:.2f}" for name in ("candidate", "baseline")),
            "yes" if entry["kept"] else "no",
        )
        for entry in listing
    ]
    header = ["version", "", "trained", "run", "views", "MAE s", "baseline", "weights kept"]
    return tables.show(tables.plain(header, rows))


@app.command()
def use(version: Annotated[int, typer.Argument(min=1)], site: options.Site = None) -> None:
    """Make a version live. Servers take it up at once, and training goes on from it."""
    from ..store import dwell_models
    from . import wiring

    with wiring.open_site(site) as (engine, found), engine.begin() as connection:
        dwell_models.make_live(connection, found.id, version)
    print(f"Version {version} of {found.name}'s dwell model is live.")


@app.command()
def export(
    output: options.Output,
    site: options.Site = None,
    version: Annotated[
        int | None, typer.Option(min=1, max=10**9, help="The default is the live one.")
    ] = None,
) -> None:
    """Write a model for the Python API. The file holds the reader key, so keep it secret."""
    from ..admin.files.output import replacing
    from ..training import versions
    from . import wiring

    with (
        wiring.open_site(site) as (engine, found),
        engine.connect() as connection,
        replacing(output) as draft,
    ):
        version = version or versions.live(connection, found)
        draft.touch(mode=0o600)
        draft.write_bytes(versions.export(connection, found, version))
    print(f"Wrote version {version} to {output}")


@app.command()
def snapshot(
    output: options.Output,
    site: options.Site = None,
    full: options.Full = False,
    window: options.Window = WINDOW_DAYS,
) -> None:
    """Write what the next run would train on, to train on a host with no database."""
    from ..admin.files.output import replacing
    from ..training import snapshots
    from . import wiring

    with wiring.open_site(site) as found, replacing(output) as draft:
        taken = snapshots.take(*found, Request(full, window))
        taken.save(draft)
    print(f"Wrote {counted(len(taken.views), 'view')} to {output}")
    print(f"Train on it with: python -m dwell.models.san {output} -o model.pt")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A model trained from this site's snapshot.")],
    site: options.Site = None,
) -> None:
    """Store a model as the next version. It goes live on the same terms as one from `retrain`."""
    from ..jobs import runner
    from ..models.san.model import Model
    from ..training import versions
    from . import wiring

    model = Model.from_bytes(file.read_bytes())
    with wiring.open_site(site) as (engine, found), engine.begin() as connection:
        report = versions.admit(connection, found, model)
    print(runner.summary(report))
