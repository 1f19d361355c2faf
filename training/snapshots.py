"""From Postgres to the arrays that training takes."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from sqlalchemy import Connection, Engine, Row

from ..core.errors import TooLittleDataError
from ..core.sites import Site
from ..models.san import views as arrays
from ..models.san.ragged import Ragged
from ..models.san.snapshot import MIN_VIEWS, Snapshot
from ..models.san.text import Article, Corpus
from ..store.models import Versions
from ..store.postgres import database
from ..store.publishers import articles
from ..store.traffic import learning, readers
from .request import Request

MAX_REPLAY = 200_000
# A model's word vectors and priors date from its last full run, and are outgrown in time.
OUTGROWN = 4


def take(engine: Engine, site: Site, request: Request, now: datetime | None = None) -> Snapshot:
    mark = learning.take_watermark(engine, now or datetime.now(UTC))
    window = timedelta(days=request.window_days)
    with database.snapshot(engine) as connection:
        stored = Versions(connection, "dwell", site.id)
        version = stored.live_version()
        live = row.report if version and (row := stored.get(version)) else None
        candidates = learning.TrainingViews(
            connection, site.id, mark, _watermark(live) if live else None
        )
        table, full, at_full, since_full = _Table(), True, 0, 0
        if live and not request.full:
            table.add(candidates.fresh())
            _require(
                site,
                len(table),
                f"that are new since version {version} (--full takes the old ones too)",
            )
            at_full, since_full = live["views_at_full"], live["views_since_full"] + len(table)
            full = since_full > OUTGROWN * at_full
        if full:
            table = _Table()
            table.add(candidates.recent(window))
            _require(site, len(table), f"in its latest {request.window_days:g} days (--window)")
            at_full, since_full = len(table), 0
        else:
            table.add(candidates.replay(window, min(len(table), MAX_REPLAY)))
        about = {
            "site": site.name,
            "installation": fingerprint(connection),
            "compared_with": version,
            "watermark": [mark.generation, mark.settled_by.isoformat()],
            "window_days": request.window_days,
            "views_at_full": at_full,
            "views_since_full": since_full,
        }
        content = stored.content(version) if version else b""
        return Snapshot(*table.finish(connection), full, content, about)


def recent_views(engine: Engine, site: Site, window_days: float) -> arrays.Views:
    """The views to evaluate on, with the characters that Char CNN reads."""
    mark, table = learning.take_watermark(engine, datetime.now(UTC)), _Table()
    with database.snapshot(engine) as connection:
        table.add(
            learning.TrainingViews(connection, site.id, mark, None).recent(
                timedelta(days=window_days)
            )
        )
        _require(site, len(table), f"in its latest {window_days:g} days (--window)")
        return table.finish(connection, characters=True)[0]


def fingerprint(connection: Connection) -> str:
    """Tells installations apart. Reader hashes and watermarks mean nothing in another."""
    return hashlib.sha256(readers.key(connection)).hexdigest()[:16]


def read_articles(
    connection: Connection, ids: list[int], *, characters: bool = False
) -> Iterator[tuple[int, Corpus]]:
    for row in articles.contents(connection, ids):
        article = Article(row.url, row.title, row.text, row.section, row.tags, row.cms_id)
        yield row.id, Corpus.of(article, characters=characters)


def _watermark(report: dict[str, Any]) -> learning.Watermark:
    generation, settled_by = report["watermark"]
    return learning.Watermark(generation, datetime.fromisoformat(settled_by))


def _require(site: Site, count: int, which: str) -> None:
    if count < MIN_VIEWS:
        raise TooLittleDataError(
            f"{site.name} has {count or 'no'} settled views {which}, and training needs "
            f"{MIN_VIEWS}. Views settle on import, or after 30 minutes of silence."
        )


class _Table:
    """Views, gathered a block of rows at a time."""

    def __init__(self) -> None:
        self._blocks: list[tuple[np.ndarray, ...]] = []
        self._contexts: dict[tuple, int] = {}

    def __len__(self) -> int:
        return sum(len(block[0]) for block in self._blocks)

    def add(self, blocks: Iterable[Sequence[Row]]) -> None:
        for rows in blocks:
            *numbers, reader, device, source, traits = zip(*rows, strict=True)
            contexts = zip(device, source, traits, strict=True)
            context = [self._contexts.setdefault(key, len(self._contexts)) for key in contexts]
            keys = list(map(arrays.reader_key, reader))
            self._blocks.append(tuple(map(np.array, (*numbers, keys, context))))

    def finish(
        self, connection: Connection, *, characters: bool = False
    ) -> tuple[arrays.Views, np.ndarray]:
        """The views, oldest first, and whether each is fresh."""
        view, article_id, time, dwell, fresh, reader, context = map(
            np.concatenate, zip(*self._blocks, strict=True)
        )
        ids, article = np.unique(article_id, return_inverse=True)
        read = dict(read_articles(connection, ids.tolist(), characters=characters))
        contexts = (
            arrays.context_keys(device, source, traits and json.loads(traits))
            for device, source, traits in self._contexts
        )
        corpus = Corpus.stack([read[article_id] for article_id in ids.tolist()])
        views = arrays.Views(
            corpus, Ragged.of(contexts), article, context, reader, view, time, dwell
        )
        order = np.lexsort((view, time))
        return views[order], fresh[order]
