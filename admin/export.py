"""`dwellctl export`: Postgres streams CSV to disk, and DuckDB converts it."""

from pathlib import Path

import duckdb
from sqlalchemy import Engine, Select
from sqlalchemy.dialects import postgresql

from ..store import database, exports
from ..store.errors import DwellError
from ..web import formulas
from .files import output, sources

_DUCKDB_TYPES = {"TIMESTAMP WITH TIME ZONE": "TIMESTAMPTZ", "JSONB": "JSON", "UUID": "TEXT"}


def run(engine: Engine, query: Select, target: Path) -> int:
    """Write one of `store.exports`' queries, and return how many rows it had."""
    kind, gzipped = sources.format_of(target), sources.is_gzipped(target)
    if kind == "parquet" and gzipped:
        raise DwellError("Parquet is compressed already. Leave .gz out of the name.")
    types = {c.name: c.type.compile(postgresql.dialect()) for c in query.selected_columns}
    types = {name: _DUCKDB_TYPES.get(sql_type, sql_type) for name, sql_type in types.items()}
    separator = "\t" if ".tsv" in target.name.lower() else ","
    settings = {
        "csv": f"FORMAT csv, HEADER, DELIMITER '{separator}'",
        "jsonl": "FORMAT json",
        "parquet": "FORMAT parquet, COMPRESSION zstd",
    }[kind] + (", COMPRESSION gzip" if gzipped else "")
    shown = ", ".join(f'{_shown(name, types[name], kind)} AS "{name}"' for name in types)

    with output.replacing(target) as draft:
        raw = draft.with_name("rows.csv")
        with database.snapshot(engine) as connection, raw.open("wb") as file:
            count = exports.copy(connection, query, file)
        with duckdb.connect(
            config={"memory_limit": "300MB", "temp_directory": str(draft.parent)}
        ) as converter:
            converter.execute("SET timezone = 'UTC'")
            converter.execute(
                f"COPY (SELECT {shown} FROM read_csv($raw, columns = $types, auto_detect = false, "
                f"quote = '\"', escape = '\"', max_line_size = 8000000, buffer_size = 8000000)) "
                f"TO $draft ({settings})",
                {"raw": str(raw), "types": types, "draft": str(draft)},
            )
    return count


def _shown(name: str, sql_type: str, kind: str) -> str:
    column = f'"{name}"'
    if sql_type == "TIMESTAMPTZ" and kind != "parquet":
        return f"strftime({column}::timestamp, '%Y-%m-%dT%H:%M:%S.%fZ')"
    if sql_type == "TEXT" and kind == "csv":
        return f"regexp_replace({column}, $${formulas.PATTERN}$$, '''\\1')"
    if sql_type == "REAL" and kind == "jsonl":
        return f"{column}::text::double"  # or 0.1 would be written as 0.10000000149
    return column
