"""Filters on articles. They are settled first, since the planner cannot tell how many pass."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, text

from ..totals.selections import UNICODE

# An empty text matches what has no such value.
_CONDITIONS = {
    "section": f"lower(coalesce(section, '') {UNICODE}) = lower(:section {UNICODE})",
    "author": f"lower(:author {UNICODE}) IN (SELECT lower(unnest(authors || author) {UNICODE}))",
    "words": f"(SELECT bool_and(strpos(lower(coalesce(title, url, cms_id) {UNICODE}), word) > 0) "
    f"FROM string_to_table(lower(:words {UNICODE}), ' ') AS word)",
    "published_since": "published_at >= :published_since",
}


class Filters(NamedTuple):
    section: str | None
    author: str | None
    words: str | None  # of the headline, between single spaces
    published_since: datetime | None


def passing(connection: Connection, site_id: int, filters: Filters) -> str | None:
    """The ids of the articles that pass, as a Postgres array. None if no filter is given."""
    given = {name: value for name, value in filters._asdict().items() if value is not None}
    if not given:
        return None
    query = text(
        "SELECT ARRAY(SELECT id FROM articles "
        f"WHERE site_id = :site AND {' AND '.join(map(_CONDITIONS.__getitem__, given))})::text"
    )
    return connection.scalar(query, given | {"site": site_id})
