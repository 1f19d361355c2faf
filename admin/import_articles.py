"""`dwellctl import articles`: all of the files' rows, in one transaction."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Engine

from ..collector import texts
from ..store import articles
from ..store.sites import Site
from .files import fields, tables
from .files.tables import Text, Time


def run(
    engine: Engine, site: Site, paths: Sequence[Path], options: tables.Options
) -> tuple[int, tables.Reader]:
    """Returns the number of articles, and the reader with the rows that it skipped."""
    # Checked first, so that a long file's articles are locked only while they are written.
    checker = tables.Reader(_layout(site), options, site.timezone)
    for path in paths:
        for _ in checker.read(path):
            pass
    reader = tables.Reader(_layout(site), options, site.timezone)
    stored: set[int] = set()
    with engine.begin() as connection:
        for table in (table for path in paths for table in reader.read(path)):
            given = table.columns
            given["published_at"] = [
                None if time is None else datetime.fromtimestamp(time, UTC)
                for time in given["published_at"]
            ]
            given["url"] = [link.article if link else None for link in given["url"]]
            given["cms_id"] = given.pop("article_id")
            rows = [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]
            stored.update(articles.publish(connection, site.id, rows))
    return len(stored), reader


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
