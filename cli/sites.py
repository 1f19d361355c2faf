"""`site`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..core.errors import DwellError
from ..core.formats import counted
from . import options, settings, terminal

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from ..core.sites import Site

app = typer.Typer(help="Register the sites that may send beacons.", no_args_is_help=True)

Several = list[str] | None


def _option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


@app.command()
def add(
    host: Annotated[str, typer.Argument(help="Such as news.example")],
    alias: Annotated[Several, _option("HOST", "Another host of the same site.")] = None,
    timezone: Annotated[
        str | None, _option("ZONE", "Such as Europe/Berlin. The default is UTC.")
    ] = None,
    fetch_text: Annotated[
        bool | None,
        typer.Option(help="Fetch articles' text from these hosts, at the scheme and port given."),
    ] = None,
    feed: Annotated[
        Several, _option("URL", "Follow this RSS or Atom feed, or news sitemap.")
    ] = None,
    drop_feed: Annotated[Several, _option("URL", "Undo a --feed.")] = None,
    exclude: Annotated[
        Several, _option("PATH", "Drop beacons from it and below it. * matches anything.")
    ] = None,
    include: Annotated[Several, _option("PATH", "Undo an --exclude.")] = None,
    exclude_network: Annotated[
        Several, _option("CIDR", "Drop beacons from it, such as your staff's.")
    ] = None,
    include_network: Annotated[Several, _option("CIDR", "Undo an --exclude-network.")] = None,
    ignore_parameter: Annotated[
        Several, _option("NAME", "Leave it out of articles' URLs. * matches anything.")
    ] = None,
    keep_parameter: Annotated[Several, _option("NAME", "Undo an --ignore-parameter.")] = None,
) -> None:
    """Add a site, or change one that exists."""
    from ..core import urls
    from ..store.publishers import feeds, site_rules, sites
    from . import wiring

    name, *aliases = map(urls.host_of, [host, *(alias or [])])
    with wiring.open_database(create=True) as engine:
        with engine.begin() as connection:
            site = sites.add(connection, name, aliases, timezone)
            site_rules.exclude_paths(connection, site, exclude or [], include or [])
            site_rules.exclude_networks(
                connection, site, exclude_network or [], include_network or []
            )
            site_rules.ignore_parameters(
                connection, site, ignore_parameter or [], keep_parameter or []
            )
            added = [feeds.add(connection, site, url) for url in feed or []]
            for url in drop_feed or []:
                feeds.remove(connection, site, url)
            fetched = [host, *(alias or [])] if fetch_text else []
            for given in fetched:
                sites.set_fetch_origin(connection, urls.host_of(given), urls.origin_of(given))
            for known in site.hosts if fetch_text is False else []:
                sites.set_fetch_origin(connection, known, None)
            site = sites.get(connection, site.id)
            has_its_days = sites.has_its_days(connection, site)
        if not has_its_days:
            from ..jobs import runner

            with terminal.stages() as progress:
                runner.run(engine, "recount", site.id, progress=progress)
        if added:
            _read_feeds(engine, site, added)
    for given in fetched:
        print(f"Article text will be fetched from {urls.origin_of(given)}")
    print(f"{site.name} ({site.timezone}) takes beacons for {', '.join(sorted(site.hosts))}.")
    if dropped := [*site.excluded_paths, *map(str, site.excluded_networks)]:
        print(terminal.inert(f"It drops those from {', '.join(dropped)}"))
    if site.ignored_parameters:
        print(terminal.inert(f"It ignores the parameters {', '.join(site.ignored_parameters)}"))
    if ignore_parameter:
        print("To join stories that they have already split, run: dwellctl articles clean")
    print(f'Put this on its pages: <script defer src="{settings.printed_url()}/dwell.js"></script>')


def _read_feeds(engine: "Engine", site: "Site", added: list[str]) -> None:
    from ..jobs import feed_reader
    from ..jobs.downloads import UnusableError
    from ..store.publishers import feeds

    with engine.connect() as connection:
        new = [feed for feed in feeds.of(connection, site.id) if feed.url in added]
    for feed in new:
        try:
            count = feed_reader.follow(engine, site, feed)
            print(
                terminal.inert(f"{feed.url} lists {count:,} of its stories, and will be followed.")
            )
        except UnusableError as error:
            terminal.note(f"{feed.url} was not read, because {error}. Servers will keep trying.")


@app.command("list")
def list_sites(json: options.Json = False) -> None:
    """List the sites."""
    from ..store.publishers import feeds, sites
    from . import tables, wiring

    with wiring.open_database() as engine, engine.connect() as connection:
        rows = [
            {
                "site": site.name,
                "timezone": site.timezone.key,
                "hosts": sorted(site.hosts),
                "feeds": [feed.url for feed in feeds.of(connection, site.id)],
                "excluded_paths": site.excluded_paths,
                "excluded_networks": [*map(str, site.excluded_networks)],
                "ignored_parameters": site.ignored_parameters,
            }
            for site in sites.every(connection)
        ]
    if json:
        return terminal.print_json({"sites": rows})
    cells = [(row["site"], row["timezone"], " ".join(row["hosts"])) for row in rows]
    return tables.show(tables.plain(["site", "time zone", "hosts"], cells))


@app.command()
def remove(
    host: str,
    everything: Annotated[
        bool, typer.Option("--everything", help="Also delete its articles, views and models.")
    ] = False,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
) -> None:
    """Remove a site with its tokens. One that has articles or views needs --everything."""
    from ..admin import corrections
    from ..store.corrections import choosing
    from . import wiring

    with wiring.open_site(host or "?") as (engine, site):
        with engine.connect() as connection:
            held = choosing.with_views(connection, site.id)
        views = sum(row.views for row in held)
        amount = f"{counted(len(held), 'article')} and {counted(views, 'view')}"
        if held and not everything:
            raise DwellError(f"{site.name} has {amount}. To delete those too, pass --everything.")
        plan = [f"This removes {site.name} with {amount}, its models and its tokens."]
        if terminal.goes_ahead(plan * bool(held or dry_run), dry_run=dry_run, yes=yes or not held):
            corrections.remove_site(engine, site, views)
            print(f"Removed {site.name}.")
