"""`dwellctl import articles`: check every row, and only then store them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Engine

from ..core import texts
from ..core.sites import Site
from ..store.publishers import article_names
from .files import fields, tables
from .files.tables import Text, Time


def run(
    engine: Engine, site: Site, paths: Sequence[Path], options: tables.Options
) -> tuple[int, tables.Reader]:
    """Import articles. Returns how many, and the reader with the rows that it skipped."""
    checker, reader = (tables.Reader(_layout(site), options, site.timezone) for _ in range(2))
    names = [(row["url"], row["cms_id"]) for rows in _read(checker, paths) for row in rows]
    count = len(set(article_names.resolve_in_steps(engine, site.id, names)))
    for rows in _read(reader, paths):
        for first in range(0, len(rows), article_names.STEP):
            with engine.begin() as connection:
                article_names.publish(connection, site.id, rows[first : first + article_names.STEP])
    return count, reader


def _read(reader: tables.Reader, paths: Sequence[Path]) -> Iterator[list[dict[str, Any]]]:
    for table in (table for path in paths for table in reader.read(path)):
        given = table.columns
        given["url"] = [link.article if link else None for link in given["url"]]
        given["cms_id"] = given.pop("article_id")
        given["published_at"] = [
            None if time is None else datetime.fromtimestamp(time, UTC)
            for time in given["published_at"]
        ]
        yield [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]


def _layout(site: Site) -> tables.Layout:
    return tables.Layout(
        {
            "url": fields.link(site),
            "article_id": fields.identifier(),
            "title": fields.prose(texts.TITLE),
            "text": Text(fields.body, prose=True),
            "author": fields.prose(texts.BYLINE),
            "section": fields.prose(texts.BYLINE),
            "tags": Text(fields.tags),
            "published_at": Time(first_year=1600),
        },
        required=[("url", "article_id")],
        expected=("title", "text"),
    )
