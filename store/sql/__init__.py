"""Whole statements, one a file. Each can be pasted into psql, given its `:variables`."""

import functools
from importlib import resources

from sqlalchemy import TextClause, text


def read(name: str) -> str:
    return resources.files(__name__).joinpath(f"{name}.sql").read_text(encoding="utf-8")


@functools.cache
def statement(name: str) -> TextClause:
    return text(read(name))
