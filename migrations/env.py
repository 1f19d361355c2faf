"""Alembic's entry point. `schema.py` hands it the connection."""

from alembic import context

# Alembic loads this file by its path, where a relative import has no package to start from.
from dwell.migrations import schema  # pyright: ignore[reportMissingImports]
from dwell.store.tables import metadata  # pyright: ignore[reportMissingImports]

context.configure(
    connection=context.config.attributes["connection"],
    include_name=schema.is_declared,
    target_metadata=metadata,
)
context.run_migrations()
