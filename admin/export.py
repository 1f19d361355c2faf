"""`dwellctl export`: Postgres writes CSV, which DuckDB converts if another format is wanted."""

from pathlib import Path

from sqlalchemy import (
    Boolean,
    ColumnElement,
    DateTime,
    Engine,
    Select,
    Text,
    case,
    cast,
    func,
)
from sqlalchemy.dialects import postgresql

from ..core import formulas
from ..core.errors import DwellError
from ..store.postgres import database
from ..store.traffic import exports
from .files import output, sources

_DUCKDB_TYPES = {"TIMESTAMP WITH TIME ZONE": "TIMESTAMPTZ", "JSONB": "JSON", "UUID": "TEXT"}


def run(engine: Engine, query: Select, target: Path) -> int:
    """Write one of `store.exports`' queries, and return how many rows it had."""
    kind, gzipped = sources.format_of(target), sources.is_gzipped(target)
    if kind == "parquet" and gzipped:
        raise DwellError("Parquet is compressed already. Leave .gz out of the name.")
    query = query.with_only_columns(
        *(_shown(column, kind).label(column.name) for column in query.selected_columns)
    )
    separator = sources.separator_for(target)
    with output.replacing(target) as draft:
        rows = draft if kind == "csv" else draft.with_name("rows.csv")
        with (
            database.snapshot(engine) as connection,
            output.opened(rows, gzipped and kind == "csv") as file,
        ):
            count = exports.copy(connection, query, file, separator)
        if kind != "csv":
            _convert(rows, query, draft, kind, gzipped=gzipped)
    return count


def _shown(column: ColumnElement, kind: str) -> ColumnElement:
    if isinstance(column.type, DateTime) and kind != "parquet":
        return func.to_char(column, 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"', type_=Text)
    if isinstance(column.type, Boolean) and kind == "csv":
        return cast(column, Text)  # or it would be t and f
    if isinstance(column.type, Text) and kind == "csv":
        may_match = func.ascii(column).in_([*map(ord, formulas.STARTS)])
        return case((may_match, func.regexp_replace(column, formulas.PATTERN, "'")), else_=column)
    return column


def _convert(rows: Path, query: Select, draft: Path, kind: str, *, gzipped: bool) -> None:
    import duckdb

    types = {c.name: c.type.compile(postgresql.dialect()) for c in query.selected_columns}
    # As a 4-byte float, 0.1 would be written to JSON as 0.10000000149.
    renamed = _DUCKDB_TYPES | ({"REAL": "DOUBLE"} if kind == "jsonl" else {})
    types = {name: renamed.get(sql_type, sql_type) for name, sql_type in types.items()}
    settings = "FORMAT json" if kind == "jsonl" else "FORMAT parquet, COMPRESSION zstd"
    limits = {"memory_limit": "300MB", "temp_directory": str(draft.parent)}
    with duckdb.connect(config={**limits}) as converter:
        converter.execute(
            "COPY (FROM read_csv($rows, columns = $types, header = true, auto_detect = false, "
            "quote = '\"', escape = '\"', max_line_size = 8000000, buffer_size = 8000000)) "
            f"TO $draft ({settings}{', COMPRESSION gzip' * gzipped})",
            {"rows": str(rows), "types": types, "draft": str(draft)},
        )
