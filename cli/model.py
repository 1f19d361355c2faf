"""`model`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..core.formats import counted
from ..training.request import WINDOW_DAYS, Request
from . import options, terminal

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from ..store import models

app = typer.Typer(help="Versions of the dwell model, and of the others.", no_args_is_help=True)

Kind = Annotated[Literal["dwell", "forecast", "modes"], typer.Option(help="Which model.")]


@app.command("list")
def list_versions(
    site: options.Site = None, kind: Kind = "dwell", json: options.Json = False
) -> None:
    """List the versions and their errors, with the jobs that are running or did not get done."""
    from ..answers import contexts, models
    from ..store import jobs
    from . import model_reports, modes, tables, wiring

    if kind == "modes" and not json:
        return modes.list_()
    with wiring.open_site(site) as (engine, found):
        with engine.begin() as connection:
            jobs.end_abandoned(connection)
        with contexts.of_site(engine, found) as context:
            answer = models.of(context, every_site=True)
    return terminal.print_json(answer) if json else tables.show(model_reports.listing(answer, kind))


@app.command()
def use(
    version: Annotated[int, typer.Argument(min=1, max=10**9)],
    site: options.Site = None,
    kind: Kind = "dwell",
) -> None:
    """Make a version live at once, and pin it, so that no schedule replaces it."""
    from ..training import versions
    from . import modes

    with _versions(site, kind) as (engine, stored, name):
        versions.use(stored, version)
        stored.connection.commit()
        if kind == "modes":
            return print(modes.rescore(engine))
    print(f"Version {version} of {name} is live.")
    same = (f" --site {site}" if site else "") + (f" --kind {kind}" if kind != "dwell" else "")
    return print(f"No schedule replaces it until you run: dwellctl model unpin{same}")


@app.command()
def unpin(site: options.Site = None, kind: Kind = "dwell") -> None:
    """Let the schedule replace a version that was chosen with `model use`."""
    from ..training import versions

    with _versions(site, kind) as (_, stored, name):
        version = versions.unpin(stored)
        stored.connection.commit()
    print(f"Version {version} of {name} is live until a newer one replaces it.")


@contextlib.contextmanager
def _versions(
    site: str | None, kind: "models.Kind"
) -> Iterator[tuple["Engine", "models.Versions", str]]:
    """The versions of one model, with what to call it."""
    from ..core import urls
    from ..store.models import Versions
    from ..store.publishers import sites
    from ..training.versions import NAMES
    from . import wiring

    with wiring.open_database() as engine, engine.connect() as connection:
        if kind == "modes":
            yield engine, Versions(connection, kind), f"the {NAMES[kind]}"
        else:
            found = sites.find(connection, site and urls.host_of(site))
            yield engine, Versions(connection, kind, found.id), f"{found.name}'s {NAMES[kind]}"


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
    from ..training import dwell_models
    from . import wiring

    with (
        wiring.open_site(site) as (engine, found),
        engine.connect() as connection,
        replacing(output) as draft,
    ):
        version, content = dwell_models.export(connection, found, version)
        draft.touch(mode=0o600)
        draft.write_bytes(content)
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
    from ..models.san.model import Model
    from ..training import dwell_models, versions
    from . import wiring

    model = Model.from_bytes(file.read_bytes())
    with wiring.open_site(site) as (engine, found), engine.begin() as connection:
        report = dwell_models.admit(connection, found, model)
    print(versions.verdict("dwell", report))
