"""`dwellctl import articles`: check every row, and only then store them."""

from collections.abc import Container, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Engine

from ..core import texts
from ..core.sites import Site
from ..store.corrections import imports
from ..store.publishers import article_names, described, publishing, sites
from ..store.publishers.links import Linker, Pair
from .files import fields, tables
from .files.tables import Text, Time


class Outcome(NamedTuple):
    articles: int
    reader: tables.Reader  # with the rows that it skipped
    number: int | None


def run(engine: Engine, site: Site, paths: Sequence[Path], options: tables.Options) -> Outcome:
    with engine.connect() as connection:
        layout = _layout(site, sites.by_host(connection))
    checker, reader = (tables.Reader(layout, options, site.timezone) for _ in range(2))
    names = [name for rows in _read(checker, paths) for name in publishing.names_of(rows)]
    pairs, ids = publishing.pairs_of(names), set()
    Linker(engine, site.id).check(pairs)
    with imports.under_way(engine, site, "articles", paths) as number:
        _note_moves(engine, site, number, pairs)
        Linker(engine, site.id, import_id=number).link(pairs)
        origin = described.origin_of_import(number)
        for rows in _read(reader, paths):
            for first in range(0, len(rows), described.STEP):
                with engine.begin() as connection:
                    step = rows[first : first + described.STEP]
                    replaced = publishing.describe(connection, site.id, step, origin, number)
                    imports.remember(connection, number, replaced)
                ids.update(replaced)
        with engine.connect() as connection:
            changed = len(imports.changed_articles(connection, site.id, number))
        return Outcome(len(ids), reader, imports.end(engine, site.id, number, changed))


def _note_moves(engine: Engine, site: Site, number: int, pairs: Sequence[Pair]) -> None:
    urls = {cms_id: url for url, cms_id in pairs}
    with engine.begin() as connection:
        known = article_names.look_up(connection, site.id, "cms_id", list(urls))
        moved = [
            (known[i], url)
            for i, url in urls.items()
            if i in known and known[i].url not in (None, url)
        ]
        imports.remember(
            connection,
            number,
            {row.id: {"url": {"from": row.url, "to": url}} for row, url in moved},
        )


def _read(reader: tables.Reader, paths: Sequence[Path]) -> Iterator[list[dict[str, Any]]]:
    for table in (table for path in paths for table in reader.read(path)):
        given = table.columns
        given["url"] = [link.article if link else None for link in given["url"]]
        given["cms_id"] = given.pop("article_id")
        given["published_at"] = [
            None if time is None else datetime.fromtimestamp(time, UTC)
            for time in given["published_at"]
        ]
        named = zip(given["author"], given["authors"], strict=True)
        given["author"] = [author or texts.byline(names)["author"] for author, names in named]
        yield [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]


def _layout(site: Site, known_hosts: Container[str]) -> tables.Layout:
    return tables.Layout(
        {
            "url": fields.link(site, known_hosts),
            "article_id": fields.identifier(),
            "title": fields.prose(texts.TITLE),
            "text": Text(fields.body, prose=True),
            "author": fields.prose(texts.BYLINE),
            "authors": Text(fields.names),
            "image": Text(texts.picture),
            "section": fields.prose(texts.BYLINE),
            "tags": Text(fields.tags),
            "published_at": Time(first_year=1600),
        },
        required=[("url", "article_id")],
        expected=("title", "text"),
    )
