"""Reading what is known of articles."""

from collections.abc import Iterator

from sqlalchemy import Connection, Row, Select, case, exists, func, literal_column, select

from ...core import urls
from ..postgres.batches import among
from ..tables import articles, rollups
from ..totals.counters import Tier

FROM_PAGES = ("title", "author", "section", "published_at")
# Whose word a field is, if it is not from beacons.
SUPPLIED, FEED, PAGE = "supplied", "feed", "page"


def contents(connection: Connection, ids: list[int]) -> Iterator[Row]:
    """What a model reads of each article."""
    # Readers have met a paywall there, so what the fetcher got may be a teaser.
    gated = exists().where(
        rollups.c.article_id == articles.c.id,
        rollups.c.tier == int(Tier.ARTICLE | Tier.DAY),
        rollups.c.gated > 0,
    )
    trusted = (articles.c.origins["text"].astext != PAGE) | ~gated
    columns = articles.c["id", "url", "cms_id", "title", "section", "tags"]
    query = select(*columns, case((trusted, articles.c.text)).label("text"))
    for first in range(0, len(ids), 2000):
        yield from connection.execute(query.where(among(articles.c.id, ids[first : first + 2000])))


def headings(connection: Connection, ids: list[int]) -> dict[int, Row]:
    """What names and introduces each article, without its text."""
    query = select(*articles.c["id", "url", "cms_id", *FROM_PAGES]).where(among(articles.c.id, ids))
    return {row.id: row for row in connection.execute(query)}


def particulars(connection: Connection, article_id: int) -> Row:
    query = select(*articles.c["authors", "tags", "image", "headlines"]).filter_by(id=article_id)
    return connection.execute(query).one()


def broken_links(site_id: object) -> Select:
    """The ids under which views of pages that were not found are kept."""
    # Spelled out, since the planner must see that it is the index's condition.
    ending = func.right(articles.c.url, literal_column(str(len(urls.BROKEN))))
    is_broken = ending == literal_column(f"'{urls.BROKEN}'")
    return select(articles.c.id).where(articles.c.site_id == site_id, is_broken)
