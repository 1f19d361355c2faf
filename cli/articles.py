"""`articles merge`, `remove` and `clean`."""

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import DwellError
from ..core.formats import counted
from . import options, terminal

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from ..core.sites import Site

app = typer.Typer(help="Merge, remove and clean articles.", no_args_is_help=True)

_LISTED = 10


@app.command()
def merge(
    source: Annotated[str, typer.Argument(metavar="FROM", help="A URL or a CMS id.")],
    target: Annotated[str, typer.Argument(metavar="INTO", help="The one that stays.")],
    site: options.Site = None,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
) -> None:
    """Make two articles one, with the views of both. Either URL then finds it."""
    from ..admin import corrections

    with _open_site(site or options.host_in(target), dry_run) as (engine, found):
        with engine.connect() as connection:
            gone, kept = corrections.to_merge(connection, found, source, target)
        plan = [
            f"This merges {gone.name} ({counted(gone.views, 'view')}) "
            f"into {kept.name} ({counted(kept.views, 'view')})."
        ]
        # No view is lost, so a script is not asked.
        if terminal.goes_ahead(plan, dry_run=dry_run, yes=yes or not sys.stdin.isatty()):
            with terminal.stages() as progress:
                corrections.merge(engine, found, gone.id, kept.id, progress)
            print("Merged.")


@app.command()
def remove(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[URL]...", help="Or CMS ids.")
    ] = None,
    match: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="A whole path or URL, in which * matches anything."),
    ] = None,
    site: options.Site = None,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
) -> None:
    """Delete articles with all their views, and take them out of every total."""
    from ..admin import corrections

    if not (given := [*(names or ()), *(match or ())]):
        raise DwellError("Give the articles' URLs, or a pattern such as --match '/junk/*'")
    with _open_site(site or options.host_in(given[0]), dry_run) as (engine, found):
        with engine.connect() as connection:
            chosen = corrections.to_remove(connection, found, names or [], match or [])
        if not chosen:
            print("No article matches. A pattern must fit a whole path or URL, as '/junk/*' does.")
            return
        views = sum(row.views for row in chosen)
        amount = f"{counted(len(chosen), 'article')} and {counted(views, 'view')}"
        plan = [f"This removes {amount} from {found.name}:"]
        plan += [f"{row.views:>9,}  {row.name[:200]}" for row in chosen[:_LISTED]]
        if rest := chosen[_LISTED:]:
            plan.append(f"and {len(rest):,} with no more views than those.")
        if terminal.goes_ahead(plan, dry_run=dry_run, yes=yes):
            with terminal.stages() as progress:
                corrections.remove(engine, found, chosen, progress)
            print(f"Removed {amount}.")


@app.command()
def clean(
    site: options.Site = None, dry_run: options.DryRun = False, yes: options.Yes = False
) -> None:
    """Apply today's rules to stored URLs and titles: hide addresses, and join split stories."""
    from ..admin import cleaning

    with _open_site(site, dry_run) as (engine, found_site):
        with engine.connect() as connection:
            found = cleaning.find(connection, found_site)
        if not (found.private or found.split):
            return print("There is nothing to clean.")
        plan = [
            f"This takes addresses and secrets out of {counted(len(found.private_urls), 'URL')}, "
            f"{counted(len(found.referrers), 'referrer')} and "
            f"the descriptions of {counted(len(found.described), 'article')}."
        ] * (found.private > len(found.traits))
        if found.traits:
            plan.append(
                f"This takes addresses out of {counted(len(found.traits), 'set')} of traits."
            )
        if found.split:
            plan.append(
                f"This merges {counted(len(found.split), 'article')} into today's URL for each:"
            )
            plan += [f"  {row.name[:200]}" for row in found.split[:_LISTED]]
        if terminal.goes_ahead([*plan, "Every view is kept."], dry_run=dry_run, yes=yes):
            with terminal.stages() as progress:
                cleaning.run(engine, found_site, found, progress)
            print("Cleaned.")
    return None


@contextlib.contextmanager
def _open_site(host: str | None, dry_run: bool) -> Iterator[tuple["Engine", "Site"]]:
    from ..admin import corrections
    from . import wiring

    with wiring.open_site(host) as found:
        with terminal.stages() as progress:
            if not dry_run and corrections.finish_earlier(*found, progress):
                print("Finished an earlier merge or removal, which was cut short.")
        yield found
