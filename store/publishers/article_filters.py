"""Filters on articles. They are settled first, since the planner cannot tell how many pass."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Text, cast, exists, func, literal, select

from ...core.dimensions import AUTHOR, Dimension
from ..tables import articles
from ..totals.selections import folded


def passing(
    connection: Connection,
    site_id: int,
    values: Mapping[Dimension, str],
    words: Sequence[str],
    published_since: datetime | None,
) -> str | None:
    """The ids of the articles that pass, as a Postgres array. None if no filter is given.

    An empty value matches what has none, and `words` must all be in the headline.
    """
    headline = folded(func.coalesce(*articles.c["title", "url", "cms_id"]))
    conditions = [_has(dimension, folded(literal(value))) for dimension, value in values.items()]
    conditions += [func.strpos(headline, folded(literal(word))) > 0 for word in words]
    conditions += [articles.c.published_at >= published_since] if published_since else []
    if not conditions:
        return None
    ids = cast(func.array_agg(articles.c.id), Text)
    return connection.scalar(select(ids).where(articles.c.site_id == site_id, *conditions)) or "{}"


def _has(dimension: Dimension, wanted: ColumnElement[str]) -> ColumnElement[bool]:
    if dimension is not AUTHOR:
        return folded(articles.c[dimension.name]) == wanted
    # One of its authors, or the whole byline.
    name = func.unnest(func.array_append(*articles.c["authors", "author"])).column_valued()
    return exists(select(name).where(folded(name) == wanted).correlate(articles))
