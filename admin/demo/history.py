"""A simulated fortnight, loaded as a publisher would load theirs: from files."""

import itertools
import json
import math
import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import Engine

from ...core.sites import Site
from ...store.publishers import sites
from .. import import_articles, import_views
from ..files.tables import Options
from . import archive, audience, news_site, traffic

SPAN = timedelta(days=14)
_ARCHIVE_AGE = timedelta(days=50)


def load(engine: Engine, folder: Path) -> Site:
    with engine.begin() as connection:
        site = sites.add(connection, news_site.HOST, ["localhost"])
    now, chance, current = datetime.now(UTC), random.Random(0), news_site.stories()
    older = archive.stories(current, chance)
    articles = (
        {"url": story.path, "published_at": (now - age).isoformat()} | vars(story)
        for stories, age in ((current, SPAN), (older, _ARCHIVE_AGE))
        for story in stories
    )
    long_ago = (now - _ARCHIVE_AGE + SPAN * chance.random() for _ in range(40 * len(older)))
    views = itertools.chain(
        _views(older, long_ago, chance), _views(current, _starts(now, chance), chance)
    )
    import_articles.run(engine, site, [_write(folder / "articles.jsonl", articles)], Options())
    import_views.run(engine, site, [_write(folder / "views.jsonl", views)], Options())
    return site


def _views(
    stories: list[news_site.Story], starts: Iterable[datetime], chance: random.Random
) -> Iterator[dict]:
    for start in starts:
        visit = audience.visit(stories, chance)
        yield vars(visit) | {
            "story": None,
            "url": visit.story.path,
            "top": audience.BODY_TOP,
            "source": None if visit.referrer else "direct",
            "started_at": start.isoformat(),
        }


def _starts(now: datetime, chance: random.Random) -> Iterator[datetime]:
    """Up to where the live traffic takes over."""
    ago = SPAN.total_seconds()
    while (
        ago := ago - chance.expovariate(audience.ARRIVALS_A_SECOND)
    ) > traffic.HEAD_START_SECONDS:
        if chance.random() < 0.04 + 0.96 * math.cos(math.pi * ago / 86_400) ** 12:
            yield now - timedelta(seconds=ago)


def _write(path: Path, rows: Iterable[dict]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
