"""The views that are open now, and the past ones that they are compared with."""

from datetime import datetime, timedelta

import msgspec
from sqlalchemy import Connection, text

from ...core.modes import MODES
from .. import sql
from ..traffic import views
from . import counters
from .counters import LONGEST_SECONDS
from .rollups import Rollups, Totals
from .selections import Selection

PAST_VIEWS = 20_000


def by_page(rollups: Rollups) -> list[Totals]:
    """The site's totals, then each page's from the busiest down, named by their top source."""
    statement = sql.statement("open_totals", sums=sql.each("sum({0}) AS {0}", counters.SUMS))
    totals = []
    for row in rollups.connection.execute(statement, _open(rollups)).mappings():
        sums = {name: row[name] or 0 for name in counters.SUMS}
        totals.append(Totals(row["article_id"], row["top_source"], sums, sums))
    return totals


def progress(rollups: Rollups, selection: Selection, *, each: bool) -> dict[int, list[list[float]]]:
    """Dwell, engaged time and screens of open, scored views: by article with `each`, or under 0."""
    statement = sql.statement(
        "open_progress", key="article_id" if each else "0", conditions=selection.conditions
    )
    since, until = selection.period.bounds
    parameters = selection.parameters | _open(rollups) | {"since": since, "until": until}
    rows = rollups.connection.execute(statement, parameters)
    return {row.key: msgspec.json.decode(row.progress) for row in rows}


def endings(connection: Connection, site_id: int, now: datetime) -> list[list[float]]:
    """The same three and the six posteriors, for each of the latest views that has ended."""
    query = text(f"""
        SELECT json_agg(ARRAY[dwell, engaged, screens, {", ".join(MODES)}]::real[])::text
        FROM (
            SELECT *, length::real / viewport AS screens FROM views
            WHERE site_id = :site AND started_at < :before AND mode_model IS NOT NULL
            ORDER BY started_at DESC LIMIT {PAST_VIEWS}
        ) AS past
    """)
    found = connection.scalar(query, {"site": site_id, "before": now - views.SETTLED_AFTER})
    return msgspec.json.decode(found or "[]")


def count_at(connection: Connection, site_id: int, moment: datetime) -> int | None:
    """An estimate, which takes each view's dwell to be unbroken. None if no view is that old."""
    query = text("""
        SELECT count(*) FILTER (WHERE started_at + dwell * interval '1 second' > :moment)
        FROM views
        WHERE site_id = :site AND started_at > :earliest AND started_at <= :moment
        HAVING (SELECT min(started_at) FROM views WHERE site_id = :site) <= :moment
    """)
    earliest = moment - timedelta(seconds=LONGEST_SECONDS)
    return connection.scalar(query, {"site": site_id, "moment": moment, "earliest": earliest})


def _open(rollups: Rollups) -> dict[str, object]:
    return {"site": rollups.site.id, "now": rollups.now, **views.open_window(rollups.now)}
