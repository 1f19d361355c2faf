"""Taking removed articles out of the site's totals, on days whose views were pruned.

An article's own rollups say what to take off each of the site's, but for those by quarter and
segment. Those follow too if it had one segment or one quarter that day. Otherwise the day is
*blurred*: they are dropped, and a question that needs them is answered for whole days.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec
from sqlalchemy import ColumnElement, Connection, Engine, Row, delete, func, select, update

from ...core.periods import midnight
from .. import sql, tables
from ..postgres import locks
from ..postgres.batches import among
from ..publishers import sites
from ..tables import retired_articles, rollups
from ..totals import counters, recounts
from ..totals.counters import Tier

_PLACE = ("tier", "starts_at", "segment", "import_id")
_ALONE = int(Tier.ALONE | Tier.DAY)

# The tier, start and segment of one of the site's rollups, and an article's row to take off it.
_Part = tuple[int, datetime, int, Row]


def remove(engine: Engine, site_id: int, ids: Sequence[int]) -> None:
    """Delete the pruned rollups of those of these articles that are removed, a day at a time."""
    removed = select(retired_articles.c.article_id).where(
        among(retired_articles.c.article_id, ids), retired_articles.c.target.is_(None)
    )
    theirs = rollups.c.article_id.in_(removed) & rollups.c.pruned
    with engine.connect() as connection:
        starts = connection.scalars(select(rollups.c.starts_at).where(theirs).distinct()).all()
        zone = sites.zone_of(connection, site_id)
    for start in sorted({midnight(start, zone) for start in starts}):
        day = start, midnight(start, zone, 1)
        with engine.begin() as connection:
            locks.hold_scoring_rules(connection)
            deletion = delete(rollups).where(theirs, _of_day(site_id, day)).returning(rollups)
            _take_off(connection, site_id, day, connection.execute(deletion).all())
        with engine.begin() as connection:
            recounts.drop_empty(connection, site_id, day)


def _take_off(connection: Connection, site_id: int, day: recounts.Day, gone: Sequence[Row]) -> None:
    by_article: defaultdict[tuple[int, int], list[Row]] = defaultdict(list)
    for row in gone:
        by_article[row.article_id, row.import_id].append(row)
    finest = [_by_quarter_and_segment(rows) for rows in by_article.values()]
    # Nothing says which values of a dimension that is rolled up alone an article had.
    alone = select(rollups.c.tier).filter_by(pruned=True, tier=_ALONE).where(_of_day(site_id, day))
    is_blurred = (
        not all(finest)
        or day[0] in sites.blurred_days(connection, site_id)
        or connection.scalar(alone.limit(1))
    )
    parts = [(row.tier - Tier.ARTICLE, row.starts_at, row.segment, row) for row in gone]
    parts += [] if is_blurred else [part for each in finest for part in each]
    differences = msgspec.json.encode(list(_negated(site_id, parts))).decode()
    connection.execute(sql.statement("mend_rollups"), {"differences": differences})
    if is_blurred:
        _blur(connection, site_id, day)


def _by_quarter_and_segment(rows: list[Row]) -> list[_Part]:
    """Of one article's day. Empty if it cannot be told."""
    quarters = [row for row in rows if row.tier == Tier.ARTICLE]
    segments = [row for row in rows if row.tier & Tier.SEGMENT]
    if len(segments) == 1:
        return [(Tier.SEGMENT, row.starts_at, segments[0].segment, row) for row in quarters]
    if len(quarters) == 1:
        return [(Tier.SEGMENT, quarters[0].starts_at, row.segment, row) for row in segments]
    return []


def _negated(site_id: int, parts: list[_Part]) -> Iterator[dict[str, object]]:
    sums: defaultdict[tuple, Counter[str]] = defaultdict(Counter)
    for tier, starts_at, segment, row in parts:
        counted = {name: int(getattr(row, name)) for name in counters.ALL}
        sums[int(tier), starts_at, segment, row.import_id].subtract(counted)
    fixed = {"site_id": site_id, "article_id": 0, "pruned": True}
    for place, counted in sums.items():
        yield {**fixed, **dict(zip(_PLACE, place, strict=True)), **counted}


def _blur(connection: Connection, site_id: int, day: recounts.Day) -> None:
    finest = rollups.c.tier.in_([int(Tier.SEGMENT), _ALONE])
    connection.execute(delete(rollups).where(_of_day(site_id, day), rollups.c.pruned, finest))
    days = func.array_append(func.array_remove(tables.sites.c.blurred_days, day[0]), day[0])
    connection.execute(update(tables.sites).filter_by(id=site_id).values(blurred_days=days))


def _of_day(site_id: int, day: recounts.Day) -> ColumnElement[bool]:
    starts_at = rollups.c.starts_at
    return (rollups.c.site_id == site_id) & (starts_at >= day[0]) & (starts_at < day[1])
