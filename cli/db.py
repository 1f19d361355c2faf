"""`db` and `set-aside`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import DwellError, NotFoundError
from ..core.formats import counted
from . import options, settings, terminal

app = typer.Typer(help="Look after the database.", no_args_is_help=True)
set_aside_app = typer.Typer(help="Kafka records that could not be stored.", no_args_is_help=True)


@app.command()
def upgrade() -> None:
    """Bring the schema up to date. Every other command does this too, on first use."""
    from ..migrations import schema
    from . import wiring

    with wiring.open_database(create=True):
        print(f"The schema is at revision {schema.revisions()[-1]}.")


@app.command()
def backup(output: options.Output) -> None:
    """Write everything to one file, while dwell runs. It holds the reader key: keep it secret."""
    from ..admin import backups
    from . import wiring

    with wiring.open_database(upgrade=False) as engine, wiring.address() as address:
        backups.back_up(engine, address, output)
    print(f"Wrote {output.stat().st_size / 1e6:,.1f} MB to {output}")


@app.command()
def restore(file: Annotated[Path, typer.Argument(help="From: dwellctl db backup")]) -> None:
    """Load a backup into a database that has no site yet."""
    from ..admin import backups
    from . import wiring

    with wiring.open_database(create=True, upgrade=False) as engine, wiring.address() as address:
        backups.restore(engine, address, file)
    print(f"Restored {file}")


@app.command()
def stop() -> None:
    """Stop the embedded Postgres. The next command starts it again."""
    from ..store.postgres import embedded

    server = embedded.Server(settings.home())
    print(f"{'Stopped Postgres' if server.stop() else 'No Postgres is running'} in {server.data}")


@set_aside_app.command("list")
def list_records() -> None:
    """List the records, with the reason for each."""
    from ..store.intake import set_aside
    from . import wiring

    with wiring.open_database() as engine, engine.connect() as connection:
        entries = set_aside.listing(connection)
    for entry in entries:
        when = f"{entry.created_at:%Y-%m-%d %H:%M} UTC"
        print(terminal.inert(f"{entry.id}  {when}  {entry.bytes:,} bytes  {entry.reason}"))
    if not entries:
        print("No record is set aside.")


@set_aside_app.command()
def show(number: Annotated[int, typer.Argument(min=1, max=10**18)]) -> None:
    """Print one record: its exact bytes to a pipe or file, and escaped to a terminal."""
    from ..store.intake import set_aside
    from . import wiring

    with wiring.open_database() as engine, engine.connect() as connection:
        record = set_aside.record(connection, number)
    if record is None:
        raise _no_record(number)
    sys.stdout.buffer.write(f"{record!r}\n".encode() if sys.stdout.isatty() else record)


@set_aside_app.command()
def drop(number: Annotated[int, typer.Argument(min=1, max=10**18)]) -> None:
    """Delete one record for good."""
    from ..store.intake import set_aside
    from . import wiring

    with wiring.open_database() as engine, engine.begin() as connection:
        if not set_aside.remove(connection, number):
            raise _no_record(number)
    print(f"Dropped record {number}.")


def _no_record(number: int) -> NotFoundError:
    return NotFoundError(f"There is no record {number}. See: dwellctl set-aside list")


@set_aside_app.command()
def replay() -> None:
    """Try the records again, as after an upgrade or adding a site. Those that fail are kept."""
    from ..stream.ingest import Ingest
    from . import wiring

    with wiring.open_database() as engine:
        stored, kept = Ingest(engine).replay_set_aside()
    print(f"Stored {counted(stored, 'record')}.")
    if kept:
        raise DwellError(f"{kept:,} still cannot be stored. See: dwellctl set-aside list")
