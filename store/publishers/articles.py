"""Articles: their ids, and metadata from beacons or from the publisher."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Engine,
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

from ...core.errors import DwellError
from .. import sql
from ..postgres.batches import Shape
from ..tables import articles, rollups
from ..totals.counters import Tier
from ..traffic import views

FROM_PAGES = ("title", "author", "section", "published_at")
FROM_PUBLISHER = (*FROM_PAGES, "tags", "text")

# So many are written in one transaction, since beacons for a locked article must wait.
STEP = 500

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
    # A time that is still to come was a wrong clock's.
    described_at = case(
        (articles.c.described_at <= func.now() + views.CLOCK_SKEW, articles.c.described_at)
    )
    changes: dict[str, Any] = {
        name: case(
            (literal(name) == any_(articles.c.supplied), articles.c[name]),
            (
                given.described_at < described_at,
                func.coalesce(articles.c[name], given[name]),
            ),
            else_=func.coalesce(given[name], articles.c[name]),
        )
        for name in FROM_PAGES
    }
    changes["described_at"] = func.greatest(described_at, given.described_at)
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


def resolve_in_steps(engine: Engine, site_id: int, names: Sequence[Name]) -> list[int]:
    """As `resolve`, in transactions short enough for beacons to wait. A conflict stores nothing."""
    pairs = [(url, cms_id) for url, cms_id in names if url and cms_id]
    with engine.connect() as connection:
        links = _new_links(connection, site_id, pairs)
    # Pairs come first, so that no article is made for an id only to be merged.
    ordered = sorted(dict.fromkeys(names), key=lambda name: not all(name))
    merged = {link.replaces: link.url for link in links if link.replaces}
    if merged:
        _move_views_in_steps(engine, site_id, merged)
    ids: dict[Name, int] = {}
    for first in range(0, len(ordered), STEP):
        with engine.begin() as connection:
            step = ordered[first : first + STEP]
            ids.update(zip(step, resolve(connection, site_id, step), strict=True))
    return [ids[name] for name in names]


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


def _new_links(connection: Connection, site_id: int, pairs: list[tuple[str, str]]) -> list[_Link]:
    by_url = _by(connection, site_id, "url", [url for url, _ in pairs])
    by_cms_id = _by(connection, site_id, "cms_id", [cms_id for _, cms_id in pairs])
    cms_ids = {url: row.cms_id for url, row in by_url.items()}
    taken = {cms_id for cms_id, row in by_cms_id.items() if row.url}
    links = []
    for url, cms_id in pairs:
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


def _link(connection: Connection, site_id: int, pairs: list[tuple[str, str]]) -> None:
    links = _new_links(connection, site_id, pairs)
    by_url = _by(connection, site_id, "url", [link.url for link in links])
    if merges := {link.replaces: by_url[link.url].id for link in links if link.replaces}:
        _merge(connection, merges)
    if rows := [{"id": by_url[url].id, "site_id": site_id, "cms_id": cms} for url, cms, _ in links]:
        statement = insert(articles)
        link = {"cms_id": statement.excluded.cms_id}
        connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=link), rows)


def _merge(connection: Connection, targets: dict[int, int]) -> None:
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
