"""Versions of each site's dwell model."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, insert, literal_column, select, update

from ..core.errors import NotFoundError
from .postgres import database
from .tables import dwell_models, sites

# An hourly trainer would otherwise fill a disk. Every version's report is kept.
KEPT_WEIGHTS = 20


def live_version(connection: Connection, site_id: int, *, hold: bool = False) -> int | None:
    """With `hold`, it stays live until this transaction ends."""
    query = select(sites.c.dwell_model).where(sites.c.id == site_id)
    return connection.scalar(query.with_for_update(key_share=True) if hold else query)


def listing(connection: Connection, site_id: int) -> Sequence[Row]:
    """Newest first."""
    kept = dwell_models.c.content.is_not(None).label("kept")
    query = select(*dwell_models.c["version", "created_at", "report"], kept)
    newest_first = query.order_by(dwell_models.c.version.desc())
    return connection.execute(newest_first.where(dwell_models.c.site_id == site_id)).all()


def report(connection: Connection, site_id: int, version: int) -> dict[str, Any]:
    query = select(dwell_models.c.report).filter_by(site_id=site_id, version=version)
    return connection.execute(query).scalar_one()


def content(connection: Connection, site_id: int, version: int) -> bytes:
    # In binary, since text would be hexadecimal and twice the size.
    query = "SELECT content FROM dwell_models WHERE site_id = %s AND version = %s"
    row = database.driver(connection).execute(query, (site_id, version), binary=True).fetchone()
    if not row or not row[0]:
        raise _gone(version)
    return row[0]


def add(connection: Connection, site_id: int, report: dict[str, Any], content: bytes) -> int:
    """Store the next version. The caller holds the live version."""
    mine = dwell_models.c.site_id == site_id
    version = 1 + (connection.scalar(select(func.max(dwell_models.c.version)).where(mine)) or 0)
    row = {"site_id": site_id, "version": version, "report": report, "content": content}
    connection.execute(insert(dwell_models), row)
    old = dwell_models.c.version <= version - KEPT_WEIGHTS
    not_live = dwell_models.c.version.is_distinct_from(live_version(connection, site_id))
    has_weights = dwell_models.c.content.is_not(None)
    connection.execute(
        update(dwell_models).where(mine, old, not_live, has_weights).values(content=None)
    )
    return version


def rewrite(connection: Connection, site_id: int, version: int, content: bytes) -> None:
    statement = update(dwell_models).filter_by(site_id=site_id, version=version)
    connection.execute(statement.values(content=content))


def revision(connection: Connection, site_id: int, version: int) -> str:
    """It changes whenever the version is rewritten."""
    query = select(literal_column("xmin::text")).select_from(dwell_models)
    return connection.execute(query.filter_by(site_id=site_id, version=version)).scalar_one()


def make_live(connection: Connection, site_id: int, version: int) -> None:
    live_version(connection, site_id, hold=True)
    if not any(row.version == version and row.kept for row in listing(connection, site_id)):
        raise _gone(version)
    connection.execute(update(sites).where(sites.c.id == site_id).values(dwell_model=version))


def _gone(version: int) -> NotFoundError:
    return NotFoundError(f"There are no weights of version {version}. See: dwellctl model list")
