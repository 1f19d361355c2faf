"""Alembic revisions, and the step that applies them."""
