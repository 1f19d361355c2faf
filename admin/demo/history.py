"""A simulated week, loaded as a publisher would load theirs: from files."""

import json
import math
import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import Engine

from ...store import sites
from .. import import_articles, import_views
from ..files.tables import Options
from . import audience, news_site

VIEWS = 12_000
SPAN = timedelta(days=7, hours=2)


def load(engine: Engine, folder: Path) -> sites.Site:
    with engine.begin() as connection:
        site = sites.add(connection, news_site.HOST, ["localhost"])
    now, stories = datetime.now(UTC), news_site.stories()
    articles = (
        {"url": story.path, "published_at": (now - SPAN).isoformat()} | vars(story)
        for story in stories
    )
    import_articles.run(engine, site, [_write(folder / "articles.jsonl", articles)], Options())
    import_views.run(
        engine, site, [_write(folder / "views.jsonl", _views(stories, now))], Options()
    )
    return site


def _views(stories: list[news_site.Story], now: datetime) -> Iterator[dict]:
    chance = random.Random(0)
    for _ in range(VIEWS):
        visit = audience.visit(stories, chance)
        yield vars(visit) | {
            "story": None,
            "url": visit.story.path,
            "top": audience.BODY_TOP,
            "source": None if visit.referrer else "direct",
            "started_at": _start(now, chance).isoformat(),
        }


def _start(now: datetime, chance: random.Random) -> datetime:
    while True:
        moment = now - SPAN * chance.random()
        # Busiest in the afternoon.
        if chance.random() < 0.6 - 0.4 * math.cos((moment.hour - 3) / 24 * math.tau):
            return moment


def _write(path: Path, rows: Iterable[dict]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
