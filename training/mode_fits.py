"""Fitting the mode mixture to stored views, and saying what the fit would change."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, Engine, Row

from ..core.progress import Progress
from ..models.modes import mixture_files, mixture_fitting
from ..models.modes.measures import FEATURES, Floats, Measures, from_features
from ..models.modes.mixture import COMPONENTS, Mixture
from ..models.san import text
from ..store.publishers import articles, sites
from ..store.traffic import samples, views
from ..stream import scoring

Report = dict[str, Any]


@dataclass(frozen=True)
class Request:
    views: int
    starts: int
    seed: int = 0
    site_id: int | None = None  # None for all


def fit(engine: Engine, request: Request, progress: Progress) -> Report:
    """Fit the modes, and store nothing. The report is also a file for `modes import`."""
    with engine.begin() as connection:
        live = scoring.live(connection)
    sample = _sample(engine, request, progress)
    measures = _measures(sample)
    features = measures.features()
    fitted = mixture_fitting.fit(features, live.mixture, request.starts, request.seed, progress)

    with engine.connect() as connection:
        names = {site.id: site.name for site in sites.every(connection)}
        paces = _word_counts(connection, sample) * measures.relative_depth * 60 / measures.dwell
        compared, changed = _changes(connection, live.mixture, fitted, progress)
    modes = _likeliest(fitted, features)
    table = [
        {"mode": name, "share": float(fitted.weights[mode])}
        | dict(zip(FEATURES, from_features(fitted.means)[mode].tolist(), strict=True))
        | {"words_a_minute": _quartiles(paces[modes == mode])}
        for mode, name in enumerate(COMPONENTS)
    ]
    strata = Counter((names[row.site_id], row.device) for row in sample).most_common()
    return mixture_files.to_json(fitted) | {
        "views": len(sample),
        "sample": [{"site": site, "device": device, "views": n} for (site, device), n in strata],
        "table": table,
        "compared_with": live.version,
        "compared_views": compared,
        "changed_views": changed,
    }


def select(engine: Engine, request: Request, progress: Progress) -> Report:
    """The BIC of other numbers and shapes of component."""
    features = _measures(_sample(engine, request, progress)).features()
    return {
        "views": len(features),
        "components": list(mixture_fitting.COMPONENT_COUNTS),
        "bic": mixture_fitting.compare(features, request.starts, request.seed, progress),
    }


def _sample(engine: Engine, request: Request, progress: Progress) -> Sequence[Row]:
    progress("Sampling views", 0, 0)
    with engine.connect() as connection:
        return samples.balanced(connection, request.views, request.seed, request.site_id)


def _measures(rows: Sequence[Row]) -> Measures:
    return Measures.of(*([getattr(row, name) for row in rows] for name in views.MEASURES))


def _likeliest(mixture: Mixture, features: Floats) -> np.ndarray:
    return mixture.responsibilities(features).argmax(axis=1)


def _word_counts(connection: Connection, sample: Sequence[Row]) -> Floats:
    """Of each view's article, or NaN where its text is not known."""
    found = articles.contents(connection, list({row.article_id for row in sample}))
    counts = {article.id: len(text.words(article.text)) for article in found if article.text}
    return np.array([counts.get(row.article_id, np.nan) for row in sample])


def _quartiles(values: Floats) -> list[float] | None:
    known = values[~np.isnan(values)]
    return np.percentile(known, [25, 50, 75]).round().tolist() if len(known) else None


def _changes(
    connection: Connection, live: Mixture, fitted: Mixture, progress: Progress
) -> tuple[int, int]:
    """Counted over all of history, since a balanced sample does not stand for it."""
    compared = changed = 0
    for rows in samples.every(connection):
        progress("Comparing with the live model", compared, 0)
        features = _measures(rows).features()
        compared += len(rows)
        changed += int((_likeliest(live, features) != _likeliest(fitted, features)).sum())
    return compared, changed
