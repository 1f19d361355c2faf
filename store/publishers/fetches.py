"""Which article's text to fetch next, and storing it."""

from datetime import timedelta

from sqlalchemy import Connection, Row, case, func, update

from .. import sql
from ..tables import articles
from ..totals.counters import Tier


def claim(connection: Connection, gap: timedelta) -> Row | None:
    """An article's id, url and origin, and whether readers found an `open_article` there."""
    parameters = {"gap": gap, "article_days": int(Tier.ARTICLE | Tier.DAY)}
    return connection.execute(sql.statement("claim_fetch"), parameters).first()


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
