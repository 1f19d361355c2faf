"""`token`."""

from typing import Annotated

import typer

from ..core.errors import DwellError
from . import settings

app = typer.Typer(help="Tokens for the API, and sign-in links.", no_args_is_help=True)


@app.command("create")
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
    print(tokens.link(settings.printed_url(), secret) if link else secret)


@app.command("list")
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


@app.command("revoke")
def revoke_token(number: Annotated[int, typer.Argument(min=1, max=10**9)]) -> None:
    """Refuse a token's requests from now on."""
    from ..store.publishers import tokens
    from . import wiring

    with wiring.open_database() as engine, engine.begin() as connection:
        tokens.revoke(connection, number)
    print(f"Revoked token {number}.")
