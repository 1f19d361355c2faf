"""Which article's text to fetch next, and storing it."""

from datetime import timedelta

from sqlalchemy import Connection, Row, case, func, select, update

from .. import sql
from ..tables import articles, hosts


def any_due(connection: Connection) -> bool:
    lacking = (articles.c.site_id == hosts.c.site_id) & articles.c.text.is_(None)
    on_host = func.split_part(articles.c.url, "/", 3) == hosts.c.host
    due = select(articles.c.id).where(lacking, on_host, articles.c.fetch_after <= func.now())
    query = select(hosts.c.host).where(hosts.c.fetch_origin.is_not(None), due.exists())
    return connection.execute(query.limit(1)).first() is not None


def claim(connection: Connection, gap: timedelta) -> Row | None:
    """The id, site_id, url and origin of an article that lacks text."""
    return connection.execute(sql.statement("claim_fetch"), {"gap": gap}).first()


def save(connection: Connection, article_id: int, title: str | None, text: str) -> None:
    """Fill in what is missing. A title that comes from here is safe from beacons."""
    changes = {"text": text}
    if title:
        marked = func.array_append(articles.c.supplied, "title")
        changes |= {
            "title": func.coalesce(articles.c.title, title),
            "supplied": case((articles.c.title.is_(None), marked), else_=articles.c.supplied),
        }
    lacking = update(articles).where(articles.c.id == article_id, articles.c.text.is_(None))
    connection.execute(lacking.values(changes))
