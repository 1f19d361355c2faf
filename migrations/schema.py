"""Bringing a database to the schema that this release needs."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine, text

from ..core.errors import DwellError
from ..store.postgres import database
from ..store.postgres.embedded import MAJOR_VERSION
from ..store.publishers import sites
from ..store.totals import recounts

if TYPE_CHECKING:
    from alembic.config import Config

_FOLDER = Path(__file__).parent
_MIGRATION_LOCK = 0x6477656C6C02
# The latest revision after which the rollups must be counted afresh.
_ROLLUPS_EMPTIED_BY = "0002"


def revisions() -> list[str]:
    # From the file names, so that a command on a current database need not import Alembic.
    return sorted(path.name[:4] for path in _FOLDER.glob("versions/[0-9]*.py"))


def upgrade(engine: Engine) -> None:
    """Apply any missing revisions, all or none. Several processes may call this at once."""
    with engine.begin() as connection:
        refuse_unfit(connection)
        if revision(connection) == revisions()[-1]:
            return
    with engine.begin() as connection:
        connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
        refuse_unknown(connection)
        from alembic import command

        before = revision(connection)
        command.upgrade(alembic_config(connection), "head")
        emptied = sites.every(connection) if before and before < _ROLLUPS_EMPTIED_BY else []
    for site in emptied:
        list(recounts.mend(engine, site.id))


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    return config


def is_declared(name: str | None, kind: str, _parents: object) -> bool:
    """For Alembic's comparisons. `store.tables` does not list the partitions of a table."""
    return not (kind == "table" and re.fullmatch(r"rollups_\d", name or ""))


def revision(connection: Connection) -> str | None:
    if not connection.scalar(text("SELECT to_regclass('alembic_version')")):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))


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
