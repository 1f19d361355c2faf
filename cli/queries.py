"""`article`, `summary` and `top`."""

import time
from typing import Annotated

import typer

from ..store.errors import DwellError
from . import options, terminal

app = typer.Typer()


@app.command()
def article(
    url: Annotated[str, typer.Argument(help="Its URL, in any form, or its CMS id.")],
    site: options.Site = None,
    since: options.Since = None,
    until: options.Until = None,
    json: options.Json = False,
) -> None:
    """Show how one article was read, over all time by default."""
    from ..web import answers
    from . import wiring

    named_host = url if "." in url.partition("?")[0] and not url.startswith("/") else None
    with wiring.open_site(site or named_host) as found, answers.about(*found) as ask:
        _show(ask.article(url, since, until), json)


@app.command()
def summary(
    site: options.Site = None,
    since: options.Since = None,
    until: options.Until = None,
    json: options.Json = False,
) -> None:
    """Show how a whole site was read, over all time by default."""
    from ..web import answers
    from . import wiring

    with wiring.open_site(site) as found, answers.about(*found) as ask:
        _show(ask.summary(since, until), json)


@app.command()
def top(
    site: options.Site = None,
    sort: Annotated[
        str,
        typer.Option(help="views, reading_now, dwell_mean, engaged_mean, depth_mean or a mode."),
    ] = "views",
    limit: Annotated[int, typer.Option(help="How many to list.")] = 20,
    since: options.Since = None,
    until: options.Until = None,
    live: Annotated[bool, typer.Option("--live", help="Follow the views open now.")] = False,
    json: options.Json = False,
) -> None:
    """List the top articles, of the last 24 hours by default."""
    from ..web import answers
    from . import wiring

    if live and (since or until or sort not in ("views", "reading_now")):
        raise DwellError("--live ranks by readers now. Leave out --since, --until and --sort.")
    with wiring.open_site(site) as found:
        if not live:
            with answers.about(*found) as ask:
                return _show(ask.top(sort, limit, since, until), json)
        from . import tables

        with tables.screen() as draw:
            while True:
                with answers.about(*found) as ask:
                    answer = ask.live(limit)
                if json:
                    terminal.print_json(answer)
                else:
                    draw(tables.live(answer))
                time.sleep(1)


def _show(answer: dict, json: bool) -> None:
    if json:
        return terminal.print_json(answer)
    from . import tables

    return tables.show(tables.ranking(answer) if "articles" in answer else tables.figures(answer))
