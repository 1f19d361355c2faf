"""Choosing articles to correct, and saying what they hold."""

import re
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, Row, func, or_, select

from ..postgres.batches import among
from ..tables import article_names, articles, retired_articles, rollups, views
from ..totals.counters import Tier

_IS_CURRENT = articles.c.id.not_in(select(retired_articles.c.article_id))


def matching(connection: Connection, site_id: int, pattern: str) -> Sequence[int]:
    """The articles whose URL fits a pattern in which only `*` is special, ignoring case."""
    like = re.sub(r"[\\%_]", r"\\\g<0>", pattern).replace("*", "%")
    url = func.regexp_replace(articles.c.url, "#.*", "")
    path = func.regexp_replace(url, "^https://[^/]*", "")
    fits = (each.ilike(like) for each in (articles.c.url, url, path))
    query = select(articles.c.id).where(articles.c.site_id == site_id, _IS_CURRENT, or_(*fits))
    return connection.scalars(query).all()


def with_views(
    connection: Connection, site_id: int, ids: Sequence[int] | None = None
) -> Sequence[Row]:
    """The id, name and `views` of these articles or of all, the most viewed first."""
    closed = select(*rollups.c["article_id", "views"]).filter_by(
        site_id=site_id, tier=int(Tier.ARTICLE)
    )
    closed = closed if ids is None else closed.where(among(rollups.c.article_id, ids))
    still_open = func.visible_views(site_id).table_valued("article_id")
    both = closed.union_all(select(still_open.c.article_id, 1)).subquery()
    counts = select(both.c.article_id, func.sum(both.c.views).label("views"))
    counts = counts.group_by(both.c.article_id).subquery()
    name = func.coalesce(articles.c.url, articles.c.cms_id).label("name")
    query = (
        select(articles.c.id, name, func.coalesce(counts.c.views, 0).label("views"))
        .outerjoin(counts, counts.c.article_id == articles.c.id)
        .where(articles.c.site_id == site_id, _IS_CURRENT)
        .order_by(counts.c.views.desc().nulls_last(), name)
    )
    return connection.execute(
        query if ids is None else query.where(among(articles.c.id, ids))
    ).all()


def still_current(connection: Connection, ids: Sequence[int]) -> Sequence[int]:
    return connection.scalars(
        select(articles.c.id).where(among(articles.c.id, ids), _IS_CURRENT)
    ).all()


def urls_of(connection: Connection, ids: Sequence[int]) -> Sequence[str]:
    query = select(article_names.c.name).filter_by(kind="url")
    return connection.scalars(query.where(among(article_names.c.article_id, ids))).all()


def views_since(
    connection: Connection, site_id: int, ids: Sequence[int], since: datetime
) -> Sequence[Row]:
    """The `id` and `article_id` of their views that came from beacons."""
    theirs = views.c.article_id.in_(select(articles.c.id).where(among(articles.c.id, ids)))
    query = select(*views.c["id", "article_id"]).filter_by(site_id=site_id).where(theirs)
    return connection.execute(
        query.where(views.c.started_at >= since, views.c.seen_at.is_not(None))
    ).all()
