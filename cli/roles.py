"""`serve`, and the roles that it can be split into."""

import contextlib
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import DwellError
from . import options, settings

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from ..collector.endpoint import Collector
    from ..stream.kafka.broker import Broker

app = typer.Typer()

# A server that has just started has beacons to catch up with, and trains only after this.
_SETTLING_IN = timedelta(seconds=30)


@app.command()
def serve(
    host: options.Host = "127.0.0.1",
    port: options.Port = 8000,
    link: Annotated[bool, typer.Option(help="Print a sign-in link, until one is used.")] = True,
) -> None:
    """Run everything on one machine: collector, dashboard, API, jobs and a Kafka worker."""
    _serve(host, port, everything=True, link=link)


@app.command()
def collect(host: options.Host = "127.0.0.1", port: options.Port = 8000) -> None:
    """Run a collector alone. It serves the snippet and takes beacons."""
    _serve(host, port, everything=False)


@app.command()
def worker(
    host: options.Host = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve /healthz and /metrics there.")
    ] = None,
) -> None:
    """Run a Faust worker alone. It moves beacons from Kafka to Postgres."""
    broker = settings.broker()
    if not broker:
        raise DwellError(
            "A worker reads from Kafka. Set DWELL_KAFKA=host:port, or run: dwellctl serve"
        )
    from ..jobs.schedule import Schedule
    from ..stream.worker import Worker
    from . import process, wiring

    with wiring.open_database(create=True) as engine, contextlib.ExitStack() as stack:
        broker.wait_for_topic()
        worker, tasks = Worker(broker, engine), []
        if port is not None:
            from ..web import server
            from ..web.app import App

            listener = stack.enter_context(server.listen(host, port))
            served = App(engine, None, broker=broker)
            served.checks["worker"] = worker.problem
            tasks.append(server.serve(served, listener))
            print(f"Health and metrics are at {server.address(listener)}", flush=True)
        with Schedule(engine, wiring.launcher()).running():
            process.run(*tasks, worker.run())


@app.command(hidden=True)
def run_job(number: int) -> None:
    """Run one queued job, as the child of a server."""
    from ..jobs import children, runner
    from ..training.hardware import Hardware
    from . import logs, wiring

    children.end_with_parent()
    logs.set_up()
    with wiring.open_database(upgrade=False) as engine:
        runner.work_once(engine, lambda job: job.id == number, Hardware())


def _serve(host: str, port: int, *, everything: bool, link: bool = False) -> None:
    from ..jobs.schedule import Schedule
    from ..store.publishers import tokens
    from ..web import server
    from ..web.app import EVERYTHING, App
    from . import process, wiring

    broker, retrain_every = settings.broker(), settings.retrain_every()
    with (
        server.listen(host, port) as listener,
        wiring.open_database(create=True) as engine,
        open_collector(engine, broker) as collector,
    ):
        routers = EVERYTHING if everything else ()
        served = App(engine, collector, *routers, broker=broker, public_url=settings.public_url())
        tasks = [server.serve(served, listener)]
        if everything:
            tasks.append(served.keep_models_loaded())
        if broker:
            tasks.append(served.stream_watch.run())
        if broker and everything:
            from ..stream.worker import Worker

            worker = Worker(broker, engine)
            served.checks["worker"] = worker.problem
            tasks.append(worker.run())
        address = server.address(listener)
        print(f"Listening on {address}, writing to {'Kafka' if broker else 'Postgres'}.")
        origin = settings.public_url() or address
        with engine.begin() as connection:
            secret = tokens.first_link(connection) if link else None
        if secret:
            print(f"Sign in, once and within the hour: {tokens.link(origin, secret)}")
        print(f'<script defer src="{origin}/dwell.js"></script>', flush=True)
        schedule = Schedule(engine, wiring.launcher(), retrain_every, _SETTLING_IN)
        with schedule.running() if everything else contextlib.nullcontext():
            process.run(*tasks)


@contextlib.contextmanager
def open_collector(engine: "Engine", broker: "Broker | None") -> Iterator["Collector"]:
    from ..collector.endpoint import Collector
    from ..collector.group_commit import GroupCommit

    with contextlib.ExitStack() as stack:
        if broker:
            from ..stream.kafka.producer import Producer

            broker.wait_for_topic()
            sink = stack.enter_context(contextlib.closing(Producer(broker))).write
        else:
            from ..stream.ingest import Ingest

            sink = Ingest(engine).write
        yield Collector(engine, GroupCommit(sink), settings.proxies())
