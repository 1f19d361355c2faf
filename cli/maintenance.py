"""`doctor`, `forget`, `prune` and `replay`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import DwellError
from ..core.formats import counted
from . import options, settings, terminal

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from ..admin.doctor import Finding
    from ..stream.kafka.broker import Broker

app = typer.Typer()


@app.command()
def doctor(
    verify_rollups: Annotated[
        bool, typer.Option("--verify-rollups", help="Also recount every view.")
    ] = False,
    rebuild_rollups: Annotated[
        bool, typer.Option("--rebuild-rollups", help="Recount, and mend what differs.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Check each part, and send a probe the way of a beacon. It exits with 1 if a check fails."""
    findings = []
    for finding in _examine(verify_rollups or rebuild_rollups, rebuild_rollups):
        findings.append(finding)
        if not json:
            print(terminal.inert(f"{finding.state:8}{finding.check:19}{finding.found}"), flush=True)
            if finding.remedy:
                print(f"{'':27}→ {finding.remedy}")
    if json:
        terminal.print_json({"checks": [finding._asdict() for finding in findings]})
    if any(finding.state == "failed" for finding in findings):
        raise typer.Exit(1)


def _examine(recount: bool, mend: bool) -> Iterator["Finding"]:
    from ..admin import doctor
    from ..store.postgres import database
    from . import wiring

    broker = settings.broker()
    try:
        with wiring.open_database(upgrade=recount) as engine:
            home = None if settings.database_url() else settings.home()
            findings = list(doctor.of_database(engine, home))
            yield from findings
            if doctor.has_schema(findings):
                yield doctor.of_writing(engine)
                yield from doctor.of_rollups(engine, mend=mend) if recount else ()
            yield from _examine_broker(broker, engine if doctor.has_schema(findings) else None)
    except (DwellError, *database.FAILURES) as error:
        yield doctor.unreachable(error)
        yield from _examine_broker(broker, None)
    yield doctor.of_gpu()


def _examine_broker(broker: "Broker | None", engine: "Engine | None") -> Iterator["Finding"]:
    from ..admin import doctor

    if broker:
        from ..admin import doctor_kafka

        yield from doctor_kafka.check(broker, engine)
    else:
        yield doctor.of_no_broker(engine)


@app.command()
def forget(
    reader: Annotated[
        str, typer.Argument(help="The id that your site gave them, or - to read it from input.")
    ],
    hashed: Annotated[
        bool, typer.Option("--hashed", help="It is a reader_hash, as exports give.")
    ] = False,
) -> None:
    """Remove a reader from every site's views and models, for good."""
    from ..admin import forget
    from ..admin.files import fields
    from . import wiring

    reader = (sys.stdin.readline() if reader == "-" else reader).strip()
    if not reader:
        raise DwellError("The reader's id is empty.")
    with wiring.open_database() as engine:
        try:
            reader_hash = fields.hexadecimal(reader) if hashed else forget.hash_of(engine, reader)
        except ValueError as error:
            raise DwellError(f"That reader_hash {error}.") from None
        views, models, records = forget.run(engine, reader_hash)
    places = [counted(views, "view"), counted(models, "model")]
    places += [counted(records, "set-aside record")] * bool(records)
    print(f"Removed the reader from {' and '.join(places)}.")


@app.command()
def prune(
    older_than: Annotated[str, typer.Option(metavar="AGE", help="Such as 400d or 26w, or a date.")],
    site: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="Only the sites given. The default is all."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and delete nothing.")] = False,
) -> None:
    """Delete the views of whole days before then. Every total stays."""
    from datetime import UTC, datetime

    from ..admin import prune
    from ..core import urls
    from ..store.publishers import sites
    from . import wiring

    prune.check_age(older_than)
    now = datetime.now(UTC)
    with wiring.open_database() as engine:
        latest = prune.latest_cutoff(now, settings.broker(), engine)
        with engine.connect() as connection:
            named = [sites.find(connection, urls.host_of(host)) for host in site or []]
            chosen = dict.fromkeys(named or sites.every(connection))
        for each in chosen:
            before = min(prune.cutoff(older_than, each, now), latest)
            (horizon, count), done = prune.plan(engine, each, before), 0
            with terminal.stages() as progress:
                for gone in prune.run(engine, each, horizon) if count and not dry_run else ():
                    progress("Pruning", done := done + gone, count)
            verb, number = ("would prune", count) if dry_run else ("pruned", done)
            day = horizon.astimezone(each.timezone).date()
            print(f"{each.name}: {verb} {counted(number, 'view')} from before {day}.")


@app.command()
def replay() -> None:
    """Store all that Kafka still holds, again. What is stored already stays as it is."""
    from ..stream import ingest
    from ..stream.kafka import replay
    from . import wiring

    broker, done = settings.broker(), 0
    if not broker:
        raise DwellError("A replay reads from Kafka. Set DWELL_KAFKA=host:port")
    with wiring.open_database() as engine, terminal.stages() as progress:
        for done, total in replay.run(broker, ingest.Ingest(engine).write_records):
            progress("Replaying", done, total)
    print(f"Replayed {counted(done, 'record')}.")
