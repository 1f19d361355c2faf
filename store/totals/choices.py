"""The values that a site's filters can take."""

from sqlalchemy import Connection, text

from .selections import UNICODE

_MOST = 300
_SOURCES = {
    "section": "SELECT section FROM articles",
    "author": "SELECT unnest(authors) FROM articles",
    "device": "SELECT device FROM segments",
    "source": "SELECT source FROM segments",
    "referrer": "SELECT referrer FROM segments",
    "trait": "SELECT key || '=' || value FROM segments, jsonb_each_text(traits)",
}


def of(connection: Connection, site_id: int) -> dict[str, list[str]]:
    """The commonest of each, in alphabetical order."""

    def commonest(source: str) -> list[str]:
        query = text(
            f"SELECT min(name) FROM ({source} WHERE site_id = :site) AS named (name) "
            f"WHERE name <> '' GROUP BY lower(name {UNICODE}) ORDER BY count(*) DESC LIMIT {_MOST}"
        )
        return sorted(connection.scalars(query, {"site": site_id}), key=str.casefold)

    return {name: commonest(source) for name, source in _SOURCES.items()}
