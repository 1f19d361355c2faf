"""What is known of articles: from beacons, or from the publisher."""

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
)
from sqlalchemy.dialects.postgresql import array, insert

from ..tables import articles, rollups
from ..totals.counters import Tier
from ..traffic import views

FROM_PAGES = ("title", "author", "section", "published_at")
FROM_PUBLISHER = (*FROM_PAGES, "tags", "text")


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


def describe(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Update articles as beacons describe them.

    Each row has site_id, described_at, FROM_PAGES and an id of its own. The newest beacon that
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
    # With RETURNING they go as one statement, not as one a row.
    _update(connection, statement.returning(articles.c.id), changes, rows)


def supply(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Store what the publisher says of articles. None leaves a value as it is.

    Each row has an id, a site_id and FROM_PUBLISHER.
    """
    statement = insert(articles)
    given = statement.excluded
    changes: dict[str, Any] = {
        name: func.coalesce(given[name], articles.c[name]) for name in FROM_PUBLISHER
    }
    # In a fixed order, with each name once.
    both = articles.c.supplied + given.supplied
    marks = [case((literal(name) == any_(both), name)) for name in FROM_PUBLISHER]
    changes["supplied"] = func.array_remove(array(marks), None)
    marked = [
        {**row, "supplied": [name for name in FROM_PUBLISHER if row[name] is not None]}
        for row in rows
    ]
    _update(connection, statement, changes, marked)


def fold_into(connection: Connection, targets: Mapping[int, int]) -> None:
    """Delete each key's article, and keep what was supplied for it with the one that it maps to."""
    deletion = delete(articles).where(_among(articles.c.id, list(targets)))
    kept = articles.c["id", "site_id", "supplied", *FROM_PUBLISHER]
    rows = [
        {"id": targets[gone.id], "site_id": gone.site_id}
        | {name: getattr(gone, name) if name in gone.supplied else None for name in FROM_PUBLISHER}
        for gone in connection.execute(deletion.returning(*kept))
    ]
    supply(connection, rows)


def _update(
    connection: Connection,
    statement: Any,
    changes: Mapping[str, Any],
    rows: Sequence[Mapping[str, Any]],
) -> None:
    if in_lock_order := sorted(rows, key=lambda row: row["id"]):
        upsert = statement.on_conflict_do_update(index_elements=["id"], set_=changes)
        connection.execute(upsert, in_lock_order)


def _among(column: ColumnElement[Any], values: list[Any]) -> ColumnElement[bool]:
    # One array, since IN takes a parameter a value and a statement holds 65,535 at most.
    return column == any_(literal(values, ARRAY(column.type)))
