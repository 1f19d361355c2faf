"""Bringing a database to the schema that this release needs."""

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine, column, func, select, table

from ..core.errors import DwellError
from ..store import sql
from ..store.postgres import database
from ..store.postgres.embedded import MAJOR_VERSION

if TYPE_CHECKING:
    from alembic.config import Config

_FOLDER = Path(__file__).parent
_MIGRATION_LOCK = 0x6477656C6C02
# Those that earlier releases have, and this one has not.
FORMER_TABLES = ("mixtures", "dwell_models", "forecast_models", "training_jobs")


def revisions() -> list[str]:
    # From the file names, so that a command on a current database need not import Alembic.
    return sorted(path.name[:4] for path in _FOLDER.glob("versions/[0-9]*.py"))


def upgrade(engine: Engine) -> None:
    """Apply any missing revisions and this release's SQL functions, all or none.

    Several processes may call this at once.
    """
    with engine.begin() as connection:
        refuse_unfit(connection)
        if is_current(connection):
            return
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        refuse_unknown(connection)
        from alembic import command

        command.upgrade(alembic_config(connection), "head")
        if not is_current(connection):
            stamp = f"COMMENT ON FUNCTION roll_up IS '{_digest_of_functions()}'"
            database.driver(connection).execute((sql.read("functions") + stamp).encode())


def is_current(connection: Connection) -> bool:
    stamp = select(func.obj_description(func.to_regproc("roll_up"), "pg_proc"))
    return (
        revision(connection) == revisions()[-1]
        and connection.scalar(stamp) == _digest_of_functions()
    )


def _digest_of_functions() -> str:
    return hashlib.sha256(sql.read("functions").encode()).hexdigest()


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    return config


def is_declared(name: str | None, kind: str, _parents: object) -> bool:
    """Whether Alembic should compare this. `store.tables` does not list a table's partitions."""
    return not (kind == "table" and re.fullmatch(r"rollups_\d+", name or ""))


def revision(connection: Connection) -> str | None:
    if not connection.scalar(select(func.to_regclass("alembic_version"))):
        return None
    return connection.scalar(select(table("alembic_version", column("version_num"))))


def refuse_unfit(connection: Connection) -> None:
    major = (connection.dialect.server_version_info or (0,))[0]
    if int(major) < MAJOR_VERSION:
        raise DwellError(
            f"The database is Postgres {major}, and dwell needs {MAJOR_VERSION} or later. "
            "Upgrade it, or unset DWELL_DATABASE_URL to use the embedded server."
        )
    encoding = database.driver(connection).info.parameter_status("server_encoding")
    if encoding != "UTF8":
        raise DwellError(
            f"The database's encoding is {encoding}, which cannot hold every headline. "
            "Make one with `createdb --encoding=UTF8 --template=template0 --locale=C NAME`, "
            "and move any data there with `dwellctl db backup` and `db restore`."
        )


def refuse_unknown(connection: Connection) -> None:
    refuse_unfit(connection)
    found = revision(connection)
    if found not in (None, *revisions()):
        raise DwellError(
            f"The database's schema ({found}) is newer than this dwell, or another program's. "
            "Upgrade dwellctl, or give dwell a database of its own."
        )
