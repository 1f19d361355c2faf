"""`demo`."""

import contextlib
import signal
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from . import options

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from ..core.sites import Site

app = typer.Typer()


@app.command()
def demo(port: options.Port = 0) -> None:
    """Run a small news site with simulated readers. Nothing is kept."""
    from ..admin.demo import history, news_site, traffic
    from ..jobs.schedule import Schedule
    from ..store.publishers import tokens
    from ..web import server
    from ..web.app import EVERYTHING, App
    from . import process, roles, wiring

    with (
        server.listen(news_site.HOST, port) as listener,
        _passing_home() as home,
        wiring.open_database(home, create=True) as engine,
        roles.open_collector(engine, None) as collector,
    ):
        site = history.load(engine, home)
        with engine.begin() as connection:
            token = tokens.create(connection)
            secret = tokens.create(connection, link_life=tokens.LINK_LIFE)
        address = server.address(listener)
        print(
            f"\nThe dashboard: {tokens.link(address, secret)}\n"
            f"Read a story:  {address}{news_site.FRONT_PAGE}\n"
            f"Ask the CLI:   DWELL_HOME={home} dwellctl top\n"
            f"Ask the API:   curl -H 'Authorization: Bearer {token}' "
            f"{address}/v1/sites/{site.name}/summary\n\n"
            "The history and every reader but you are simulated. Ctrl-C ends the demo.\n",
            flush=True,
        )
        served = App(engine, collector, *EVERYTHING, news_site.router())
        briefly = {"retrain": {"epochs": 2}}
        with Schedule(engine, wiring.launcher(home), timedelta(days=1), requests=briefly).running():
            process.run(
                traffic.run(listener.getsockname()[1]),
                _show_live(engine, site),
                served.keep_models_loaded(),
                server.serve(served, listener),
                seconds_to_leave=600,  # for Postgres to stop, and its folder to go
            )


@contextlib.contextmanager
def _passing_home() -> Iterator[Path]:
    from ..store.postgres import embedded

    signal.signal(signal.SIGHUP, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="dwell-demo-") as folder:
        try:
            yield Path(folder)
        finally:
            # An impatient second Ctrl-C must not leave Postgres behind.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            embedded.Server(Path(folder)).stop()


async def _show_live(engine: "Engine", site: "Site") -> None:
    import asyncio

    from rich.console import Group

    from ..admin.demo import traffic
    from ..answers import contexts, live
    from . import reports, tables

    def picture() -> Group:
        with contexts.of_site(engine, site) as context:
            now = reports.live(live.now(context, limit=8))
        return Group(now, "", *map(reports.view_line, traffic.real_views(engine)))

    with tables.screen() as draw:
        while True:
            await asyncio.sleep(1)
            draw(await asyncio.to_thread(picture))
