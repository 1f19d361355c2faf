"""Each site's forecast model. A fit replaces the last."""

from typing import Any

from sqlalchemy import Connection, Row, func, select
from sqlalchemy.dialects.postgresql import insert

from .tables import forecast_models


def save(connection: Connection, site_id: int, report: dict[str, Any], content: bytes) -> None:
    values = {"report": report, "content": content, "created_at": func.clock_timestamp()}
    statement = insert(forecast_models).values(site_id=site_id, **values)
    replacement = {name: statement.excluded[name] for name in values}
    connection.execute(
        statement.on_conflict_do_update(index_elements=["site_id"], set_=replacement)
    )


def latest(connection: Connection, site_id: int) -> Row | None:
    """Its report and when it was made, without the model itself."""
    query = select(*forecast_models.c["report", "created_at"]).filter_by(site_id=site_id)
    return connection.execute(query).first()


def content(connection: Connection, site_id: int) -> bytes:
    query = select(forecast_models.c.content).filter_by(site_id=site_id)
    return connection.execute(query).scalar_one()
