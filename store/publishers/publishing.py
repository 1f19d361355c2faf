"""Storing what a publisher says of its articles: by `PUT`, in a file, or in a feed."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Engine

from ..postgres import locks
from . import article_names, articles, described
from .article_names import Name
from .described import STEP
from .links import Linker, Pair

# It has a `url` or a `cms_id`, and any of `described.FIELDS`. None leaves a value as it is.
Given = Mapping[str, Any]


def publish(engine: Engine, site_id: int, rows: Sequence[Given]) -> list[int]:
    """Store all of these, and return their ids. Ids that conflict store nothing."""
    linker, pairs = Linker(engine, site_id), pairs_of(names_of(rows))
    linker.check(pairs)
    linker.link(pairs)
    with engine.begin() as connection:
        return list(describe(connection, site_id, rows, articles.SUPPLIED))


def describe(
    connection: Connection,
    site_id: int,
    rows: Sequence[Given],
    origin: str,
    import_id: int | None = None,
) -> dict[int, dict[str, Any]]:
    """Describe articles that are already linked. Returns what was replaced in each, by its id."""
    ids = ids_of(connection, site_id, names_of(rows), import_id)
    replaced: dict[int, dict[str, Any]] = {article: {} for article in ids}
    has_text = any(row.get("text") for row in rows)
    with described.editing(connection, ids, with_text=has_text) as held:
        for article, row in zip(ids, rows, strict=True):
            replaced[article] = held[article].take(origin, row) | replaced[article]
    return replaced


def ids_of(
    connection: Connection, site_id: int, names: Sequence[Name], import_id: int | None = None
) -> list[int]:
    """Each name's article, made as needed. None is merged or removed until the transaction ends."""
    locks.hold_scoring_rules(connection)
    urls, others = [url for url, _ in names if url], [i for url, i in names if i and not url]
    by_url = article_names.create(connection, site_id, "url", urls, import_id)
    by_cms_id = article_names.create(connection, site_id, "cms_id", others, import_id)
    return [(by_url[url] if url else by_cms_id[cms_id]).id for url, cms_id in names]


def ids_in_steps(engine: Engine, site_id: int, names: Sequence[Name], import_id: int) -> list[int]:
    ids = []
    for first in range(0, len(names), STEP):
        with engine.begin() as connection:
            ids += ids_of(connection, site_id, names[first : first + STEP], import_id)
    return ids


def names_of(rows: Sequence[Given]) -> list[Name]:
    return [(row.get("url"), row.get("cms_id")) for row in rows]


def pairs_of(names: Sequence[Name]) -> list[Pair]:
    return [(url, cms_id) for url, cms_id in names if url and cms_id]
