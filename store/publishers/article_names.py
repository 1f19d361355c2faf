"""An article has an id, and any number of URLs and CMS ids that lead to it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Engine, Row, bindparam, update
from sqlalchemy.dialects.postgresql import insert

from ...core.errors import DwellError
from .. import sql, tables
from ..postgres import batches
from ..traffic import views
from . import articles

# So many are written in one transaction, since beacons for a locked article must wait.
STEP = 500

Kind = Literal["url", "cms_id"]
# An article's URL and its CMS id. One of them may be None.
Name = tuple[str | None, str | None]


def look_up(
    connection: Connection, site_id: int, kind: Kind, names: Sequence[str]
) -> dict[str | None, Row]:
    """The article that each known name leads to: its id, url, cms_id and `revision`."""
    if not names:
        return {}
    found = connection.execute(sql.statement("find_articles"), _parameters(site_id, kind, names))
    return {row.wanted: row for row in found.all()}


def create(
    connection: Connection, site_id: int, kind: Kind, names: Sequence[str]
) -> dict[str | None, Row]:
    """Look names up, after making an article for each that has none."""
    if names:
        connection.execute(sql.statement("create_articles"), _parameters(site_id, kind, names))
    return look_up(connection, site_id, kind, names)


def find(connection: Connection, site_id: int, names: Sequence[Name]) -> list[Row | None]:
    """For each name, the article with its URL, or else the one with its CMS id."""
    by_url = look_up(connection, site_id, "url", [url for url, _ in names if url])
    others = [cms_id for url, cms_id in names if cms_id and url not in by_url]
    by_cms_id = look_up(connection, site_id, "cms_id", others)
    return [by_url.get(url) or by_cms_id.get(cms_id) for url, cms_id in names]


def publish(connection: Connection, site_id: int, rows: Sequence[Mapping[str, Any]]) -> list[int]:
    """Store what the publisher says of articles, and return their ids.

    Each row has a `url`, a `cms_id` and FROM_PUBLISHER. None leaves a value as it is.
    """
    ids = resolve(connection, site_id, [(row["url"], row["cms_id"]) for row in rows])
    given = [
        {"id": article, "site_id": site_id} | {name: row[name] for name in articles.FROM_PUBLISHER}
        for article, row in zip(ids, rows, strict=True)
    ]
    articles.supply(connection, given)
    return ids


def resolve(connection: Connection, site_id: int, names: Sequence[Name]) -> list[int]:
    """Each name's article id, creating articles as needed.

    A name with both parts links them. If each already had an article, the two become one.
    """
    by_url = create(connection, site_id, "url", [url for url, _ in names if url])
    if links := _new_links(connection, site_id, names):
        merge(connection, {link.replaces: by_url[link.url].id for link in links if link.replaces})
        _add_cms_ids(connection, site_id, {link.cms_id: by_url[link.url].id for link in links})
    by_cms_id = create(
        connection, site_id, "cms_id", [cms for url, cms in names if cms and not url]
    )
    return [(by_url[url] if url else by_cms_id[cms_id]).id for url, cms_id in names]


def resolve_in_steps(engine: Engine, site_id: int, names: Sequence[Name]) -> list[int]:
    """Resolve names in transactions that beacons can wait for. A conflict stores nothing."""
    with engine.connect() as connection:
        links = _new_links(connection, site_id, names)
    if merged := {link.replaces: link.url for link in links if link.replaces}:
        _move_views_in_steps(engine, site_id, merged)
    # Pairs come first, so that no article is made for an id only to be merged.
    ordered = sorted(dict.fromkeys(names), key=lambda name: not all(name))
    ids: dict[Name, int] = {}
    for first in range(0, len(ordered), STEP):
        with engine.begin() as connection:
            step = ordered[first : first + STEP]
            ids.update(zip(step, resolve(connection, site_id, step), strict=True))
    return [ids[name] for name in names]


def merge(connection: Connection, targets: Mapping[int, int]) -> None:
    """Give each key's views, totals and names to the article that it maps to, and delete it."""
    if targets:
        views.move(connection, targets, views.of_articles(connection, list(targets)))
        connection.execute(sql.statement("merge_articles"), views.moves(targets))
        articles.fold_into(connection, targets)


def _move_views_in_steps(engine: Engine, site_id: int, urls: Mapping[int, str]) -> None:
    """Give each key's views to the article at its URL, which leaves the merge little to do."""
    ids = resolve_in_steps(engine, site_id, [(url, None) for url in urls.values()])
    targets = dict(zip(urls, ids, strict=True))
    with engine.connect() as connection:
        moving = views.of_articles(connection, list(targets))
    for first in range(0, len(moving), views.STEP):
        with engine.begin() as connection:
            views.move(connection, targets, moving[first : first + views.STEP])


class _Link(NamedTuple):
    url: str
    cms_id: str
    replaces: int | None  # the article that was known only by that id


def _new_links(connection: Connection, site_id: int, names: Sequence[Name]) -> list[_Link]:
    pairs = [(url, cms_id) for url, cms_id in names if url and cms_id]
    by_url = look_up(connection, site_id, "url", [url for url, _ in pairs])
    by_cms_id = look_up(connection, site_id, "cms_id", [cms_id for _, cms_id in pairs])
    cms_ids = {url: row.cms_id for url, row in by_url.items()}
    taken = {cms_id for cms_id, row in by_cms_id.items() if row.url}
    links = []
    for url, cms_id in pairs:
        if url in by_url and cms_id in by_cms_id and by_url[url].id == by_cms_id[cms_id].id:
            continue
        had = cms_ids.get(url)
        if had and had != cms_id:
            raise DwellError(
                f"{url} has the article_id {had}, so it cannot also have {cms_id}. "
                "Give each URL one id."
            )
        # A story that moved keeps its CMS id at the URL where it was first known.
        if not had and cms_id not in taken:
            taken.add(cms_id)
            cms_ids[url] = cms_id
            links.append(_Link(url, cms_id, by_cms_id[cms_id].id if cms_id in by_cms_id else None))
    return links


def _add_cms_ids(connection: Connection, site_id: int, ids: Mapping[str, int]) -> None:
    rows = [{"given": cms_id, "article": article} for cms_id, article in ids.items()]
    article, cms_id = bindparam("article"), bindparam("given")
    naming = insert(tables.article_names).on_conflict_do_nothing()
    naming = naming.values(site_id=site_id, kind="cms_id", name=cms_id, article_id=article)
    connection.execute(naming, rows)
    connection.execute(update(tables.articles).filter_by(id=article).values(cms_id=cms_id), rows)


def _parameters(site_id: int, kind: Kind, names: Sequence[str]) -> dict[str, object]:
    return {"site": site_id, "kind": kind, **batches.as_json({"names": names}, ["names"])}
