"""Whole tables, streamed out of Postgres as CSV."""

from typing import IO

from sqlalchemy import Connection, Select, Text, cast, func, select
from sqlalchemy.dialects.postgresql import JSONB

from ...core import dimensions
from ...core.modes import MODES
from ...core.periods import EARLIEST, LATEST, Period
from ...core.sites import Site
from ..postgres import database
from ..publishers.articles import broken_links
from ..tables import articles, views
from ..totals.selections import value_of
from .views import RELATIVE_MEASURES


def of_views(site: Site, period: Period) -> Select:
    return (
        select(
            views.c.id.label("view"),
            articles.c.url,
            articles.c.cms_id.label("article_id"),
            *views.c["started_at", "dwell", "engaged", "depth", "top", "viewport", "length"],
            *views.c["device", "source", "referrer", "gated"],
            func.replace(cast(views.c.reader, Text), "-", "", type_=Text).label("reader_hash"),
            *views.c["traits", *RELATIVE_MEASURES, *MODES, "mode_model"],
            *(value_of(each, views).label(each.name) for each in dimensions.without_column()),
        )
        .join_from(views, articles, articles.c.id == views.c.article_id)
        .where(
            views.c.site_id == site.id,
            views.c.started_at >= (period.since or EARLIEST),
            views.c.started_at < (period.until or LATEST),
        )
    )


def of_articles(site: Site) -> Select:
    return (
        select(
            articles.c.url,
            articles.c.cms_id.label("article_id"),
            *articles.c["title", "author", "section", "published_at"],
            func.to_jsonb(articles.c.tags, type_=JSONB).label("tags"),
            articles.c.text,
            articles.c.image,
            func.to_jsonb(func.array_remove(articles.c.authors, ""), type_=JSONB).label("authors"),
        )
        .where(articles.c.site_id == site.id, articles.c.id.not_in(broken_links(site.id)))
        .order_by(articles.c.id)
    )


def copy(connection: Connection, query: Select, file: IO[bytes], separator: str) -> int:
    """Write a header and the query's rows, and return how many rows there were."""
    compiled = query.compile(connection, compile_kwargs={"render_postcompile": True})
    statement = f"COPY ({compiled}) TO STDOUT (FORMAT csv, HEADER, DELIMITER '{separator}')"
    with database.driver(connection).cursor() as cursor:
        with cursor.copy(statement.encode(), compiled.params) as rows:
            file.writelines(rows)
        return cursor.rowcount
