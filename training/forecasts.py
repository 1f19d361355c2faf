"""Fitting and evaluating a site's forecast on its stored articles."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, Engine

from ..core.modes import MODES
from ..core.progress import Progress, silent
from ..core.sites import Site
from ..models.forecast import fitting
from ..models.forecast.fitting import Report
from ..models.modes.measures import Floats
from ..models.san import text
from ..store.models import Versions
from ..store.postgres import database
from ..store.publishers import articles, sites
from ..store.totals import outcomes

MAX_ARTICLES = 10_000


def fit(
    engine: Engine, site: Site, progress: Progress = silent, topics: int | None = None
) -> tuple[Report, bytes]:
    """A new version of the site's forecast, for `versions.admit`. Nothing is stored."""
    with database.snapshot(engine) as connection:
        known = _articles(connection, site)
        mode_model = Versions(connection, "modes").live_version()
    model, report = fitting.fit(known, topics, progress)
    return {"site": site.name, "mode_model": mode_model} | report, model.to_bytes()


def evaluate(
    engine: Engine, site: Site, progress: Progress = silent, topics: int | None = None
) -> Report:
    """The paper's Table 3. Nothing is stored."""
    with database.snapshot(engine) as connection:
        known = _articles(connection, site)
        averages, audiences, times = (
            _aligned(query(connection, site), known.ids)
            for query in (outcomes.averages, outcomes.audiences, outcomes.times_of_day)
        )
    screens, measures = averages[:, 0], np.log1p(averages[:, 1:])
    after_publication = {
        "audience": np.hstack([audiences, times]),
        "dwell": measures[:, :1],
        "engagement": measures,
    }
    table = fitting.evaluate(known, screens, after_publication, topics, progress)
    return {"site": site.name} | table


def _articles(connection: Connection, site: Site) -> fitting.Articles:
    sites.require_its_days(connection, site)
    found = outcomes.mixes(connection, site, fitting.MIN_VIEWS, MAX_ARTICLES)
    contents = articles.contents(connection, [row.id for row in found])
    texts = {row.id: row.text for row in contents if text.words(row.text or "")}
    read = [row for row in found if row.id in texts and row.enough]
    sums = np.array([row[2:] for row in read]).reshape(-1, len(MODES)).clip(min=0)
    return fitting.Articles(
        ids=[row.id for row in read],
        texts=[texts[row.id] for row in read],
        shares=sums / sums.sum(axis=1, keepdims=True),
        background=[texts[row.id] for row in found if row.id in texts and not row.enough],
    )


def _aligned(values: outcomes.ByArticle, ids: Sequence[int]) -> Floats:
    """A row an article, with NaN for what is not known."""
    unknown = [None] * max(map(len, values.values()), default=1)
    return np.array([values.get(article, unknown) for article in ids], dtype=np.float64)
