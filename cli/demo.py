"""`demo`."""

import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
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
        process.run(
            _train(home),
            traffic.run(listener.getsockname()[1]),
            _show_live(engine, site),
            served.forecasts.keep_ready(engine),
            server.serve(served, listener),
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


async def _train(home: Path) -> None:
    """Fit the forecast and the dwell model, in processes that leave the dashboard quick."""
    import asyncio

    settings = {name: value for name, value in os.environ.items() if not name.startswith("DWELL_")}
    for command in "forecast fit", "retrain --epochs 2 --device cpu":
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", "from dwell.cli.main import run; run()", *command.split()),
            env=settings | {"DWELL_HOME": str(home), "OMP_NUM_THREADS": "1"},
            stdout=asyncio.subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            await child.wait()
        finally:
            if child.returncode is None:
                child.kill()
                await child.wait()
    await asyncio.Event().wait()


async def _show_live(engine: "Engine", site: "Site") -> None:
    import asyncio

    from rich.console import Group

    from ..admin.demo import traffic
    from ..answers import asking, live
    from . import reports, tables

    def picture() -> Group:
        with asking.about(engine, site) as ask:
            now = reports.live(live.now(ask, limit=8))
        return Group(now, "", *map(reports.view_line, traffic.real_views(engine)))

    with tables.screen() as draw:
        while True:
            await asyncio.sleep(1)
            draw(await asyncio.to_thread(picture))
