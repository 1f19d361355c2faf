"""The views that are open now, and the past ones that they are compared with."""

import functools
from datetime import datetime, timedelta

import msgspec
from sqlalchemy import REAL, Connection, Select, Text, bindparam, cast, func, literal, select

from .. import sql
from ..traffic import views
from . import counters, facts, sums
from .counters import LONGEST_SECONDS
from .rollups import Rollups, Totals
from .selections import Filters, Selection

PAST_VIEWS = 20_000


def by_page(rollups: Rollups) -> list[Totals]:
    """The site's totals, then each page's from the busiest down, named by their top source."""
    totals = []
    for row in rollups.connection.execute(_by_page(), _open(rollups)).mappings():
        counts = {name: row[name] or 0 for name in counters.SUMS}
        totals.append(Totals(row["article_id"], row["top_source"], counts, counts))
    return totals


def progress(rollups: Rollups, selection: Selection, *, each: bool) -> dict[int, list[list[float]]]:
    """Dwell, engaged time and screens of open, scored views: by article with `each`, or under 0."""
    since, until = selection.period.bounds
    parameters = selection.parameters | _open(rollups) | {"since": since, "until": until}
    rows = rollups.connection.execute(_progress(selection.filters, each), parameters)
    return {key: msgspec.json.decode(arrays) for key, arrays in rows}


def endings(connection: Connection, site_id: int, now: datetime) -> list[list[float]]:
    """The same three and the six posteriors, for each of the latest views that has ended."""
    given = {"site": site_id, "before": now - views.SETTLED_AFTER, "limit": PAST_VIEWS}
    return msgspec.json.decode(connection.scalar(sql.statement("find_endings"), given) or "[]")


def count_at(connection: Connection, site_id: int, moment: datetime) -> int | None:
    """An estimate, which takes each view's dwell to be unbroken. None if no view is that old."""
    earliest = moment - timedelta(seconds=LONGEST_SECONDS)
    given = {"site": site_id, "moment": moment, "earliest": earliest}
    return connection.scalar(sql.statement("count_readers_at"), given)


@functools.cache
def _by_page() -> Select:
    visible = facts.visible_views()
    counted = facts.of_views(select(visible).where(facts.is_open(visible)).subquery())
    article, top_source = counted.c.article_id, func.mode().within_group(counted.c.source)
    return (
        select(article, top_source.label("top_source"), *sums.totals(counted, counters.SUMS))
        .where(counted.c.views > 0)
        .group_by(func.rollup(article))
        .order_by(article.is_(None).desc(), func.sum(counted.c.views).desc(), article)
    )


@functools.lru_cache(maxsize=100)
def _progress(filters: Filters, each: bool) -> Select:
    visible = facts.visible_views()
    view = visible.c
    # One that has not said goodbye has gone on since its last beacon.
    since_heard = func.date_part("epoch", bindparam("now") - view.seen_at)
    measures = {
        "dwell": func.floor(view.dwell + since_heard),
        "engaged": func.floor(view.engaged),
        "screens": cast(view.length, REAL).op("/")(cast(view.viewport, REAL)),
    }
    rows = (
        select(view.article_id, *facts.dimensions_of(visible))
        .add_columns(*(measure.label(name) for name, measure in measures.items()))
        .where(facts.is_open(visible), view.mode_model.is_not(None))
        .where(facts.between(view.started_at, "since", "until"))
        .subquery()
    )
    arrays = func.json_build_array(*(func.json_agg(rows.c[name]) for name in measures))
    key = rows.c.article_id if each else literal(0)
    return select(key.label("key"), cast(arrays, Text)).where(*filters.on(rows)).group_by("key")


def _open(rollups: Rollups) -> dict[str, object]:
    return {"site": rollups.site.id, "now": rollups.now, **views.open_window(rollups.now)}
