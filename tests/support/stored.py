"""Looking at the database directly, without the code under test."""

from collections import Counter, defaultdict
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import text

from dwell.models.modes import MODES


def rows(engine, query="SELECT * FROM views ORDER BY started_at, id", **parameters):
    with engine.begin() as connection:
        result = connection.execute(text(query), parameters)
        return result.all() if result.returns_rows else None


def count(engine, table="views"):
    return rows(engine, f"SELECT count(*) FROM {table}")[0][0]


def assert_rollups_equal_rows(engine):
    zones = {site.id: ZoneInfo(site.timezone) for site in rows(engine, "SELECT * FROM sites")}
    expected = defaultdict(Counter)
    for view in rows(engine):
        start = view.started_at
        quarter = start.replace(minute=start.minute // 15 * 15, second=0, microsecond=0)
        counters = _counters(view)
        for article in view.article_id, None:
            for period in quarter, start.astimezone(zones[view.site_id]).date():
                expected[view.site_id, article, period].update(counters)
    actual = {}
    for rollup in rows(engine, "SELECT * FROM rollups"):
        counters = rollup._asdict()
        site, article, start, daily = map(
            counters.pop, ("site_id", "article_id", "starts_at", "daily")
        )
        if any(counters.values()):
            period = start.astimezone(zones[site]).date() if daily else start
            actual[site, article, period] = counters
    assert actual == {key: dict(counters) for key, counters in expected.items()}


def _counters(view):
    return {
        "views": 1,
        "scored": int(view.bounce is not None),
        "gated": int(view.gated),
        "bodiless": int(view.length == 0),
        "dwell_ms": round(min(view.dwell, 1800) * 1000),
        "engaged_views": int(view.engaged is not None),
        "engaged_ms": round(min(view.engaged or 0, 1800) * 1000),
        "depth_views": int(view.depth is not None),
        "depth_px": view.depth or 0,
        **{mode: round(float(np.float32(getattr(view, mode) or 0)) * 1e9) for mode in MODES},
    }
