"""Articles: their ids, and metadata from beacons or from the publisher."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Row,
    any_,
    case,
    delete,
    exists,
    func,
    literal,
    select,
    text,
)
from sqlalchemy.dialects.postgresql import insert

from . import database, sql, views
from .batches import Shape
from .counters import Tier
from .errors import DwellError
from .tables import articles, rollups

FROM_PAGES = ("title", "author", "section", "published_at")
FROM_PUBLISHER = (*FROM_PAGES, "tags", "text")

_NAMES = Shape(name="text")

# An article's URL and its CMS id. One of them may be None.
Name = tuple[str | None, str | None]


def find(connection: Connection, site_id: int, names: Sequence[Name]) -> list[Row | None]:
    """For each name, the article with its URL, or else the one with its CMS id."""
    by_url = _by(connection, site_id, "url", [url for url, _ in names if url])
    others = [cms_id for url, cms_id in names if cms_id and url not in by_url]
    by_cms_id = _by(connection, site_id, "cms_id", others)
    return [by_url.get(url) or by_cms_id.get(cms_id) for url, cms_id in names]


def unknown(connection: Connection, urls: list[str]) -> list[str]:
    known = set(connection.scalars(select(articles.c.url).where(_among(articles.c.url, urls))))
    return [url for url in urls if url not in known]


def contents(connection: Connection, ids: list[int]) -> Iterator[Row]:
    """What a model reads of each article."""
    # Readers have met a paywall there, so what the fetcher got may be a teaser.
    gated = exists().where(
        rollups.c.article_id == articles.c.id,
        rollups.c.tier == int(Tier.ARTICLE | Tier.DAY),
        rollups.c.gated > 0,
    )
    trusted = (literal("text") == any_(articles.c.supplied)) | ~gated
    columns = articles.c["id", "url", "cms_id", "title", "section", "tags"]
    query = select(*columns, case((trusted, articles.c.text)).label("text"))
    for first in range(0, len(ids), 2000):
        yield from connection.execute(query.where(_among(articles.c.id, ids[first : first + 2000])))


def headings(connection: Connection, ids: list[int]) -> dict[int, Row]:
    """What names and introduces each article, without its text."""
    query = select(*articles.c["id", "url", "cms_id", *FROM_PAGES]).where(
        _among(articles.c.id, ids)
    )
    return {row.id: row for row in connection.execute(query)}


def describe(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> Sequence[Row]:
    """Create or update articles as beacons describe them, and return their url and id.

    Each row has site_id, described_at, FROM_PAGES and a url of its own. The newest beacon that
    gives a value wins, except where the publisher supplied one.
    """
    statement = insert(articles)
    given = statement.excluded
    changes: dict[str, Any] = {
        name: case(
            (literal(name) == any_(articles.c.supplied), articles.c[name]),
            (
                given.described_at < articles.c.described_at,
                func.coalesce(articles.c[name], given[name]),
            ),
            else_=func.coalesce(given[name], articles.c[name]),
        )
        for name in FROM_PAGES
    }
    changes["described_at"] = func.greatest(articles.c.described_at, given.described_at)
    upsert = statement.on_conflict_do_update(index_elements=["url"], set_=changes)
    in_lock_order = sorted(rows, key=lambda row: row["url"])
    return connection.execute(upsert.returning(*articles.c["url", "id"]), in_lock_order).all()


def publish(connection: Connection, site_id: int, rows: Sequence[Mapping[str, Any]]) -> list[int]:
    """Store what the publisher says of articles, and return their ids.

    Each row has a `url`, a `cms_id` and FROM_PUBLISHER. None leaves a value as it is.
    """
    ids = resolve(connection, site_id, [(row["url"], row["cms_id"]) for row in rows])
    given = [
        {"id": article_id, "site_id": site_id} | {name: row[name] for name in FROM_PUBLISHER}
        for article_id, row in zip(ids, rows, strict=True)
    ]
    if given:
        _supply(connection, given)
    return ids


def _supply(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Set the FROM_PUBLISHER values that each row gives for the article with its site_id and id."""
    statement = insert(articles)
    given = statement.excluded
    changes: dict[str, Any] = {
        name: func.coalesce(given[name], articles.c[name]) for name in FROM_PUBLISHER
    }
    changes["supplied"] = text(
        "ARRAY(SELECT DISTINCT unnest(articles.supplied || excluded.supplied))"
    )
    marked = [
        {**row, "supplied": [name for name in FROM_PUBLISHER if row[name] is not None]}
        for row in rows
    ]
    connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=changes), marked)


def resolve(connection: Connection, site_id: int, names: Sequence[Name]) -> list[int]:
    """Each name's article id, creating articles as needed.

    A name with both parts links them. If each already had an article, the two become one.
    """
    urls = sorted({url for url, _ in names if url})
    if urls:
        new = [{"site_id": site_id, "url": url} for url in urls]
        connection.execute(insert(articles).on_conflict_do_nothing(), new)
    cms_ids = sorted({cms_id for _, cms_id in names if cms_id})
    if cms_ids:
        _link(connection, site_id, [(url, cms_id) for url, cms_id in names if url and cms_id])
        new = [{"site_id": site_id, "cms_id": cms_id} for cms_id in cms_ids]
        connection.execute(insert(articles).on_conflict_do_nothing(), new)
    by_url = _by(connection, site_id, "url", urls)
    by_cms_id = _by(connection, site_id, "cms_id", cms_ids)
    return [(by_url[url] if url else by_cms_id[cms_id]).id for url, cms_id in names]


def _link(connection: Connection, site_id: int, pairs: list[tuple[str, str]]) -> None:
    urls, cms_ids = [url for url, _ in pairs], [cms_id for _, cms_id in pairs]
    by_url = _by(connection, site_id, "url", urls)
    by_cms_id = _by(connection, site_id, "cms_id", cms_ids)
    links: dict[int, str] = {}
    merges: dict[int, int] = {}
    taken = {cms_id for cms_id, row in by_cms_id.items() if row.url}
    for url, cms_id in pairs:
        article = by_url[url]
        had = article.cms_id or links.get(article.id)
        if had and had != cms_id:
            raise DwellError(
                f"{url} has the article_id {had}, so it cannot also have {cms_id}. "
                "Give each URL one id."
            )
        # A story that moved keeps its CMS id at the URL where it was first known.
        if not had and cms_id not in taken:
            taken.add(cms_id)
            links[article.id] = cms_id
            if cms_id in by_cms_id:
                merges[by_cms_id[cms_id].id] = article.id
    if merges:
        _merge(connection, merges)
    if links:
        rows = [{"id": key, "site_id": site_id, "cms_id": value} for key, value in links.items()]
        statement = insert(articles)
        link = {"cms_id": statement.excluded.cms_id}
        connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=link), rows)


def _merge(connection: Connection, targets: dict[int, int]) -> None:
    database.hold_scoring_rules(connection)
    views.move(connection, targets)
    connection.execute(
        sql.statement("move_pruned_rollups", batch=views.MOVES.sql), views.moves(targets)
    )
    kept = articles.c["id", "site_id", *FROM_PUBLISHER]
    gone = connection.execute(
        delete(articles).where(_among(articles.c.id, list(targets))).returning(*kept)
    )
    _supply(connection, [{**row._asdict(), "id": targets[row.id]} for row in gone])


def _by(
    connection: Connection, site_id: int, column: str, names: list[str]
) -> dict[str | None, Row]:
    """Each article's id, url and cms_id, and a `revision` that changes whenever its row does."""
    if not names:
        return {}
    query = sql.statement("find_articles", column=column, batch=_NAMES.sql)
    given = _NAMES.parameters({"name": names}) | {"site": site_id}
    return {row[0]: row for row in connection.execute(query, given).all()}


def _among(column: ColumnElement[Any], values: list[Any]) -> ColumnElement[bool]:
    # One array, since IN takes a parameter a value and a statement holds 65,535 at most.
    return column == any_(literal(values, ARRAY(column.type)))
