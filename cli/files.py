"""`import` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.formats import counted
from . import options, terminal

if TYPE_CHECKING:
    from ..admin.files import tables

import_app = typer.Typer(help="Load views or articles from files.", no_args_is_help=True)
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
        "Unscored, being gated or short of a measure": counts["unscored"],
        "Dated in the future": counts["future"],
    }
    verb, total = ("Read", counts["rows"]) if dry_run else ("Imported", outcome.added)
    print(f"{verb} {counted(total, 'view')}.")
    for remark, count in remarks.items():
        if count:
            print(f"{remark}: {count:,}.")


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
        count, reader = import_articles.run(*found, files, reading)
    _report(reader)
    print(f"Imported {counted(count, 'article')}.")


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
