"""An article has an id, and any number of names that lead to it."""

from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec
from sqlalchemy import Connection, Row, update

from .. import sql
from ..postgres import batches
from ..tables import articles

# An alias is a URL at which a beacon showed an article. Since anyone can claim that, it only
# credits clicks and answers questions, and never takes in views. A guid is a feed's id for a story.
Kind = Literal["url", "cms_id", "alias", "guid"]
# An article's URL and its CMS id. One of them may be None.
Name = tuple[str | None, str | None]

MOST_ALIASES = 20


def look_up(
    connection: Connection, site_id: int, kind: Kind, names: Sequence[str]
) -> dict[str | None, Row]:
    """The article that each known name leads to: its id, url, cms_id and `revision`."""
    if not names:
        return {}
    found = connection.execute(sql.statement("find_articles"), _parameters(site_id, kind, names))
    return {row.wanted: row for row in found.all()}


def create(
    connection: Connection,
    site_id: int,
    kind: Kind,
    names: Sequence[str],
    import_id: int | None = None,
) -> dict[str | None, Row]:
    """Look names up, after making an article for each that has none."""
    if names:
        given = _parameters(site_id, kind, names) | {"import_id": import_id}
        connection.execute(sql.statement("create_articles"), given)
    return look_up(connection, site_id, kind, names)


def find(connection: Connection, site_id: int, names: Sequence[Name]) -> list[Row | None]:
    """For each name, the article with its URL, or else the one with its CMS id or its alias."""
    by_url = look_up(connection, site_id, "url", [url for url, _ in names if url])
    others = [(url, cms_id) for url, cms_id in names if url not in by_url]
    by_cms_id = look_up(connection, site_id, "cms_id", [cms_id for _, cms_id in others if cms_id])
    unknown = [url for url, cms_id in others if url and cms_id not in by_cms_id]
    by_alias = look_up(connection, site_id, "alias", unknown)
    return [by_url.get(url) or by_cms_id.get(cms_id) or by_alias.get(url) for url, cms_id in names]


def add_aliases(connection: Connection, aliases: Iterable[tuple[int, str, int]]) -> None:
    """Each is a site's id, a URL and an article's id."""
    rows = [{"site_id": site, "name": url, "article_id": article} for site, url, article in aliases]
    if rows:
        given = {"aliases": msgspec.json.encode(rows).decode(), "most": MOST_ALIASES}
        connection.execute(sql.statement("add_aliases"), given)


def show_at(connection: Connection, article_id: int, url: str) -> None:
    """Show an article under another of its URLs."""
    connection.execute(update(articles).filter_by(id=article_id).values(url=url))


def _parameters(site_id: int, kind: Kind, names: Sequence[str]) -> dict[str, object]:
    return {"site": site_id, "kind": kind, **batches.as_json({"names": names}, ["names"])}
