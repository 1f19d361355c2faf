"""`dwellctl db backup` and `db restore`, through Postgres's own programs."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import Engine, func, select, text

from ..core.errors import DwellError
from ..migrations import schema
from ..store import tables
from ..store.postgres import database, embedded
from .files import output

# Settings for libpq, by name, in the place of those that the engine connects with.
Address = Mapping[str, object]

# With those of earlier releases, whose database may be backed up before it is upgraded.
_TABLES = (*tables.metadata.tables, *schema.FORMER_TABLES, "alembic_version")


def back_up(engine: Engine, address: Address, target: Path) -> None:
    """One consistent snapshot, while ingest goes on. Only its owner can read the file."""
    with output.replacing(target) as draft:
        draft.touch(mode=0o600)
        with engine.connect() as connection:
            if not schema.revision(connection):
                raise DwellError("This database is empty. Check DWELL_HOME and DWELL_DATABASE_URL.")
        wanted = (f"--table-and-children={name}" for name in _TABLES)
        _run(engine, address, "pg_dump", "--format=custom", "--compress=zstd", *wanted, "-f", draft)
        with draft.open("rb") as written:
            os.fsync(written.fileno())


def restore(engine: Engine, address: Address, source: Path) -> None:
    """Load a backup into a database with no site, and bring it up to this release's schema."""
    source = source.resolve(strict=True)
    if " installation " not in _run(engine, None, "pg_restore", "--list", source):
        raise DwellError(f"{source} is not a backup of dwell. Make one with: dwellctl db backup")
    with engine.begin() as connection:
        schema.refuse_unknown(connection)
        if schema.revision(connection):
            connection.execute(text("LOCK sites"))
            if connection.scalar(select(func.count()).select_from(tables.sites)):
                raise DwellError(
                    "This database has sites, and a restore never overwrites. "
                    "Give it a new DWELL_HOME, or an empty database in DWELL_DATABASE_URL."
                )
            # Any command may have created them, and they may be newer than the backup's.
            connection.execute(text(f"DROP TABLE IF EXISTS {', '.join(_TABLES)} CASCADE"))
    options = "--single-transaction", "--no-owner", "--no-privileges"
    _run(engine, address, "pg_restore", *options, source)
    schema.upgrade(engine)
    with engine.begin() as connection:
        connection.execute(text(f"ANALYZE {', '.join(tables.metadata.tables)}"))


def _run(engine: Engine, address: Address | None, program: str, *arguments: object) -> str:
    with engine.connect() as connection:
        major = int((connection.dialect.server_version_info or (0,))[0])
        # As libpq settled them, from the URL, a service file and the environment.
        info = database.driver(connection).info
        settings = {**info.get_parameters(), "password": info.password, **(address or {})}
    settings.pop("service", None)
    # In a private file, since a command's arguments would show the password to every user.
    with tempfile.NamedTemporaryFile("w") as service:
        service.writelines(["[dwell]\n", *(f"{k}={v}\n" for k, v in settings.items() if v)])
        service.flush()
        done = subprocess.run(
            [
                embedded.programs(max(major, embedded.MAJOR_VERSION)) / program,
                *(["--no-password", "--dbname=service=dwell"] if address is not None else []),
                *map(str, arguments),
            ],
            env=os.environ | {"PGSERVICEFILE": service.name},
            capture_output=True,
            text=True,
            errors="replace",
        )
    if done.returncode:
        raise DwellError(done.stderr.strip().partition("\n")[0] or f"{program} was stopped.")
    return done.stdout
