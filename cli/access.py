"""`site` and `token`."""

from typing import Annotated

import typer

from ..core.errors import DwellError
from . import options, settings, terminal

_LOCAL = "http://127.0.0.1:8000"

site_app = typer.Typer(help="Register the sites that may send beacons.", no_args_is_help=True)
token_app = typer.Typer(help="Tokens for the API, and sign-in links.", no_args_is_help=True)


@site_app.command("add")
def add_site(
    host: Annotated[str, typer.Argument(help="Such as news.example")],
    alias: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="Another host of the same site.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Such as Europe/Berlin. The default is UTC.")
    ] = None,
    fetch_text: Annotated[
        bool | None,
        typer.Option(help="Fetch articles' text from these hosts, at the scheme and port given."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Drop beacons from it and below it. * matches anything."),
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Undo an --exclude.")
    ] = None,
) -> None:
    """Add a site, or change one that exists."""
    from ..core import urls
    from ..store.publishers import sites
    from . import wiring

    name, *aliases = map(urls.host_of, [host, *(alias or [])])
    with wiring.open_database(create=True) as engine:
        with engine.begin() as connection:
            site = sites.add(connection, name, aliases, timezone)
            site = sites.exclude(connection, site, exclude or [], include or [])
            fetched = [host, *(alias or [])] if fetch_text else []
            for given in fetched:
                sites.set_fetch_origin(connection, urls.host_of(given), urls.origin_of(given))
            for known in site.hosts if fetch_text is False else []:
                sites.set_fetch_origin(connection, known, None)
            has_its_days = sites.has_its_days(connection, site)
        if not has_its_days:
            from ..jobs import runner

            with terminal.stages() as progress:
                runner.run(engine, "recount", site.id, progress=progress)
    for given in fetched:
        print(f"Article text will be fetched from {urls.origin_of(given)}")
    address = settings.public_url() or _LOCAL
    print(f"{site.name} ({site.timezone}) takes beacons for {', '.join(sorted(site.hosts))}.")
    if site.excluded_paths:
        print(terminal.inert(f"It drops those from {', '.join(site.excluded_paths)}"))
    print(f'Put this on its pages: <script defer src="{address}/dwell.js"></script>')


@site_app.command("list")
def list_sites(json: options.Json = False) -> None:
    """List the sites."""
    from ..store.publishers import sites
    from . import tables, wiring

    with wiring.open_database() as engine, engine.connect() as connection:
        found = sites.every(connection)
    rows = [{"site": s.name, "timezone": s.timezone.key, "hosts": sorted(s.hosts)} for s in found]
    if json:
        return terminal.print_json({"sites": rows})
    cells = [(row["site"], row["timezone"], " ".join(row["hosts"])) for row in rows]
    return tables.show(tables.plain(["site", "time zone", "hosts"], cells))


@site_app.command("remove")
def remove_site(host: str) -> None:
    """Remove a site that has no articles or views, with its tokens."""
    from ..store.publishers import sites
    from . import wiring

    with wiring.open_site(host or "?") as (engine, site), engine.begin() as connection:
        sites.remove(connection, site)
    print(f"Removed {site.name}.")


@token_app.command("create")
def create_token(
    site: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="Limit it to the sites given. The default is all."),
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Let it write as well as read.")] = False,
    link: Annotated[
        bool, typer.Option("--link", help="Print a link that signs one browser in, within a week.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="Whose it is, for the list.")] = None,
) -> None:
    """Print a new token. It is stored hashed, and cannot be shown again."""
    from ..core import urls
    from ..store.publishers import sites, tokens
    from . import wiring

    if link and write:
        raise DwellError("The dashboard only reads. Give --link or --write.")
    life = tokens.LINK_LIFE if link else None
    with wiring.open_database(create=not site) as engine, engine.begin() as connection:
        only = [sites.find(connection, urls.host_of(host)) for host in site or []]
        secret = tokens.create(connection, *only, writes=write, name=name, link_life=life)
    print(tokens.link(settings.public_url() or _LOCAL, secret) if link else secret)


@token_app.command("list")
def list_tokens() -> None:
    """List the tokens, links and signed-in browsers by number."""
    from ..store.publishers import tokens
    from . import tables, wiring

    with wiring.open_database() as engine, engine.connect() as connection:
        rows = [
            (
                t.id,
                t.name or "",
                "unused link" if t.link_until else "browser" if t.signed_in_at else "token",
                " ".join(t.sites) or "all",
                "write" if t.writes else "read",
                f"{t.created_at:%Y-%m-%d %H:%M}",
            )
            for t in tokens.listing(connection)
        ]
    tables.show(tables.plain(["number", "name", "kind", "site", "scope", "created (UTC)"], rows))


@token_app.command("revoke")
def revoke_token(number: Annotated[int, typer.Argument(min=1, max=10**9)]) -> None:
    """Refuse a token's requests from now on."""
    from ..store.publishers import tokens
    from . import wiring

    with wiring.open_database() as engine, engine.begin() as connection:
        tokens.revoke(connection, number)
    print(f"Revoked token {number}.")
