"""What is left once views have gone: segments, labels, spent allowances and dead rows."""

import json

from sqlalchemy import Engine, column, func, select, table

from ...core import dimensions
from .. import sql
from ..intake import allowances
from ..postgres import batches
from . import epochs

_SEGMENTS_A_STEP = 50_000
# Rewriting a table stops its writers, so only a small one with few rows left is rewritten.
_MOST_ROWS_REWRITTEN, _MOST_BYTES_REWRITTEN = 30_000, 200_000_000
_FILLED_BY_VIEWS = "^(views|rollups_[0-9]+|segments|labels|(retired_)?articles|article_names)$"
_TABLES = table("pg_class", *map(column, ("oid", "relname", "reltuples")))


def sweep(engine: Engine, site_id: int) -> None:
    """Drop the segments and labels that no view has, and let beacons bring as many new ones."""
    site = {"site": site_id}
    with engine.connect() as connection:
        unused = connection.scalars(sql.statement("find_unused_segments"), site).all()
    for first in range(0, len(unused), _SEGMENTS_A_STEP):
        ids = batches.as_arrays({"ids": unused[first : first + _SEGMENTS_A_STEP]}, ["ids"])
        with engine.begin() as connection:
            epochs.advance(connection)
            connection.execute(sql.statement("drop_unused_segments"), site | ids)
    kinds = {each.name: each.limit.plural for each in dimensions.of_views() if each.limit}
    with engine.begin() as connection:
        given = site | {"kinds": json.dumps(kinds)}
        for kind, count in connection.execute(sql.statement("drop_unused_labels"), given).all():
            allowances.give_back(connection, site_id, kind, count)
    with engine.begin() as connection:
        epochs.advance(connection)  # or workers would go on refusing what now has room


def reclaim(engine: Engine) -> None:
    """Free the space of deleted rows for new ones, and give a small table's back to the disk."""
    names = select(_TABLES.c.relname).where(
        _TABLES.c.relname.regexp_match(_FILLED_BY_VIEWS), func.pg_table_is_visible(_TABLES.c.oid)
    )
    small = names.where(
        _TABLES.c.reltuples <= _MOST_ROWS_REWRITTEN,
        func.pg_table_size(_TABLES.c.oid) <= _MOST_BYTES_REWRITTEN,
    )
    with engine.connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT")
        # Neither waits for a table that is in use, since its writers would queue behind.
        for options, chosen in ("ANALYZE", names), ("FULL", small):
            if listed := ", ".join(connection.scalars(chosen)):
                connection.exec_driver_sql(f"VACUUM ({options}, SKIP_LOCKED) {listed}")
