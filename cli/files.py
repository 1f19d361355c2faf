"""`import` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.formats import counted
from . import options, terminal

if TYPE_CHECKING:
    from ..admin.files import tables

import_app = typer.Typer(
    help="Load views or articles from files, or undo that.", no_args_is_help=True
)
export_app = typer.Typer(help="Write views or articles to a file.", no_args_is_help=True)

Files = Annotated[list[Path], typer.Argument(help="CSV, JSON Lines or Parquet, gzipped or not.")]


@import_app.command("views")
def import_views(
    files: Files,
    site: options.Site = None,
    maps: options.Map = None,
    skip_bad_rows: options.SkipBadRows = False,
    encoding: options.Encoding = "utf-8",
    day_first: options.DayFirst = None,
    decimal_comma: options.DecimalComma = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check, and store nothing.")] = False,
) -> None:
    """Load page views: url, started_at and dwell, and any other measures."""
    from ..admin import import_views
    from . import wiring

    reading = options.for_files(maps, skip_bad_rows, day_first, decimal_comma, encoding)
    with wiring.open_site(site) as found, terminal.stages() as progress:
        outcome = import_views.run(*found, files, reading, progress, dry_run=dry_run)
    _report(outcome.reader)
    counts = outcome.counts
    remarks = {
        "Left out, as they are from before the last prune": counts["pruned"],
        "Left out, as their ids are already stored": 0
        if dry_run
        else counts["rows"] - counts["pruned"] - outcome.added,
        "CMS previews and excluded paths left out": counts["dropped"],
        "Left out, as they have no URL, like an app's screens": counts["nameless"],
        "Unscored, being gated or short of a measure": counts["unscored"],
        "URLs kept apart from another article with their id (see: articles merge)": counts[
            "kept_apart"
        ],
        "Dated in the future": counts["future"],
    }
    verb, total = ("Read", counts["rows"]) if dry_run else ("Imported", outcome.added)
    print(f"{verb} {counted(total, 'view')}.")
    for remark, count in remarks.items():
        if count:
            print(f"{remark}: {count:,}.")
    _offer_undo(outcome.number)


@import_app.command("articles")
def import_articles(
    files: Files,
    site: options.Site = None,
    maps: options.Map = None,
    skip_bad_rows: options.SkipBadRows = False,
    encoding: options.Encoding = "utf-8",
    day_first: options.DayFirst = None,
) -> None:
    """Load articles: url, title and text, and any other metadata."""
    from ..admin import import_articles
    from . import wiring

    reading = options.for_files(maps, skip_bad_rows, day_first, None, encoding)
    with wiring.open_site(site) as found:
        count, reader, number = import_articles.run(*found, files, reading)
    _report(reader)
    print(f"Imported {counted(count, 'article')}.")
    _offer_undo(number)


@import_app.command("list")
def list_imports(site: options.Site = None, json: options.Json = False) -> None:
    """List the imports that can be undone, the newest first."""
    from ..core import urls
    from ..store.corrections import imports
    from ..store.publishers import sites
    from . import tables, wiring

    with wiring.open_database() as engine, engine.connect() as connection:
        found = imports.listing(
            connection, sites.find(connection, urls.host_of(site)).id if site else None
        )
    rows = [
        {"number": row.id, "site": row.site, "kind": row.kind, "rows": row.rows, "files": row.files}
        | {"imported_at": row.created_at, "earliest": row.earliest, "latest": row.latest}
        for row in found
    ]
    if json:
        return terminal.print_json({"imports": rows})
    cells = [
        (
            row.id,
            row.site,
            f"{row.kind}, not finished" if row.rows is None else counted(row.rows, row.kind[:-1]),
            f"{row.created_at:%Y-%m-%d %H:%M}",
            " ".join(row.files)[:200],
        )
        for row in found
    ]
    header = ["number", "site", "stored", "when (UTC)", "files"]
    return tables.show(tables.plain(header, cells) if cells else "No import is listed.")


@import_app.command()
def undo(
    number: Annotated[int, typer.Argument(min=1, max=10**9, help="As `import list` gives it.")],
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
) -> None:
    """Delete the views that an import added, or put back what it changed in articles."""
    from ..admin import corrections
    from ..store.corrections import imports
    from . import wiring

    with wiring.open_database() as engine:
        with engine.connect() as connection:
            found = imports.get(connection, number)
            count, pruned = imports.count(connection, found)
        effect = "removes" if found.kind == "views" else "takes back what it said of"
        plan = [
            f"Import {number} read {', '.join(found.files)[:200]} into {found.site}. "
            f"Undoing it {effect} {counted(count, found.kind[:-1])}."
        ]
        if pruned:
            plan.append(f"{pruned:,} of them are on pruned days, and cannot be imported again.")
        if terminal.goes_ahead(plan, dry_run=dry_run, yes=yes):
            with terminal.stages() as progress:
                corrections.undo(engine, found, count, progress)
            print(f"Undid import {number}.")


@export_app.command("views")
def export_views(
    output: options.Output,
    site: options.Site = None,
    since: options.Since = None,
    until: options.Until = None,
) -> None:
    """Write every view with its relative measures and modes."""
    from datetime import UTC, datetime

    from ..admin import export
    from ..core import periods
    from ..store.publishers import sites
    from ..store.traffic import exports
    from . import wiring

    with wiring.open_site(site) as (engine, found):
        period = periods.parse(since, until, found.timezone, datetime.now(UTC))
        count = export.run(engine, exports.of_views(found, period), output)
        with engine.connect() as connection:
            horizon = sites.pruned_before(connection, found.id)
    if horizon and horizon > period.bounds[0]:
        terminal.note(
            f"Views from before {horizon.astimezone(found.timezone):%Y-%m-%d} were pruned."
        )
    print(f"Wrote {counted(count, 'view')} to {output}")


@export_app.command("articles")
def export_articles(output: options.Output, site: options.Site = None) -> None:
    """Write every article with its metadata and text."""
    from ..admin import export
    from ..store.traffic import exports
    from . import wiring

    with wiring.open_site(site) as (engine, found):
        count = export.run(engine, exports.of_articles(found), output)
    print(f"Wrote {counted(count, 'article')} to {output}")


def _report(reader: "tables.Reader") -> None:
    terminal.report_skipped(reader.bad_rows, reader.problems)
    if reader.ignored:
        terminal.note(f"Ignored columns: {', '.join(reader.ignored)[:300]}")


def _offer_undo(number: int | None) -> None:
    if number:
        terminal.note(f"To take it back: dwellctl import undo {number}")
