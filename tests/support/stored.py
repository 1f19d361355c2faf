"""Looking at the database directly, without the code under test."""

import json
import math
from collections import Counter, defaultdict
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import text

from dwell.core.modes import MODES


def rows(engine, query="SELECT * FROM views ORDER BY started_at, id", **parameters):
    with engine.begin() as connection:
        result = connection.execute(text(query), parameters)
        return result.all() if result.returns_rows else None


def count(engine, table="views"):
    return rows(engine, f"SELECT count(*) FROM {table}")[0][0]


def everything(engine):
    """All that is stored, as text, but for the list of forgotten readers."""
    tables = rows(engine, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    kept = [name for (name,) in tables if name != "forgotten"]
    return repr([row for name in kept for row in rows(engine, f"SELECT * FROM {name}")]).replace(
        "-", ""
    )


def assert_rollups_equal_rows(engine, alone=()):
    zones = {site.id: ZoneInfo(site.timezone) for site in rows(engine, "SELECT * FROM sites")}
    expected = defaultdict(Counter)
    late = "views WHERE visible AND seen_at < (SELECT closed_before FROM installation)"
    assert count(engine, late) == 0
    for view in rows(engine, "SELECT * FROM views WHERE NOT visible"):
        start = view.started_at
        quarter = start.replace(minute=start.minute // 15 * 15, second=0, microsecond=0)
        day = start.astimezone(zones[view.site_id]).date()
        host = view.referrer and view.referrer.removeprefix("https://").partition("/")[0]
        others = view.dimensions or {}
        combined = {name: value for name, value in others.items() if name not in alone} or None
        who = view.device, view.source, host, json.dumps([view.traits, combined], sort_keys=True)
        credits = [(view.article_id, _counters(view))]
        if view.from_article and view.length != 0:
            credits.append((view.from_article, {"led_on": 1}))
        for article, counters in credits:
            expected[view.site_id, article, who, day].update(counters)
            for name in others.keys() & alone:
                lone = None, None, None, json.dumps([None, {name: others[name]}])
                expected[view.site_id, 0, lone, day].update(counters)
            for period in quarter, day:
                for split in (article, None), (0, who), (0, None):
                    expected[view.site_id, *split, period].update(counters)
    segments = {
        s.id: (s.device, s.source, s.referrer, json.dumps([s.traits, s.dimensions], sort_keys=True))
        for s in rows(engine, "SELECT * FROM segments")
    }
    actual = {}
    for rollup in rows(engine, "SELECT * FROM rollups WHERE NOT pruned"):
        counters = rollup._asdict()
        site, article, segment, start, tier = map(
            counters.pop, ("site_id", "article_id", "segment", "starts_at", "tier")
        )
        assert tier & 1 == bool(article)
        if counters := _nonzero(counters):
            period = start.astimezone(zones[site]).date() if tier >= 4 else start
            actual[site, article, segments[segment] if tier & 10 else None, period] = counters
    assert actual == {key: _nonzero(counters) for key, counters in expected.items()}


def _nonzero(counters):
    return {name: int(count) for name, count in counters.items() if count}


def _time_bin(seconds):
    return 0 if seconds is None else 10 ** (12 * round(math.log(1 + min(seconds, 1800), 1.2)))


def _counters(view):
    measured = view.length and view.depth is not None and not view.gated
    seen = measured and min(20, 20 * max(0, view.depth - (view.top or 0)) // view.length)
    screens = view.length / view.viewport if view.mode_model else 1
    return {
        "dwell_bins": _time_bin(view.dwell),
        "engaged_bins": _time_bin(view.engaged),
        "reach_bins": 10 ** (12 * seen) if measured else 0,
        "log_screens": round(1000 * math.log(screens)),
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
