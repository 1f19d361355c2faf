"""Which article's page to fetch next."""

from datetime import timedelta

from sqlalchemy import Connection, Row, func, select

from .. import sql
from ..tables import articles, hosts


def any_due(connection: Connection) -> bool:
    on_site = articles.c.site_id == hosts.c.site_id
    on_host = func.split_part(articles.c.url, "/", 3) == hosts.c.host
    due = select(articles.c.id).where(on_site, on_host, articles.c.fetch_after <= func.now())
    query = select(hosts.c.host).where(hosts.c.fetch_origin.is_not(None), due.exists())
    return connection.execute(query.limit(1)).first() is not None


def claim(connection: Connection, gap: timedelta) -> Row | None:
    """The id, site_id, url and origin of an article that lacks text, or has a new headline."""
    return connection.execute(sql.statement("claim_fetch"), {"gap": gap}).first()
