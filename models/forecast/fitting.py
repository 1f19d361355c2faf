"""Fitting a site's forecast, and the paper's Table 3 for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.errors import TooLittleDataError
from ...core.progress import Progress, silent
from ..modes.measures import Floats
from . import feature_sets, features, regression, validation
from .model import Model

MIN_VIEWS = 11  # scored ones, for an article's mix to count
MIN_ARTICLES = 50
_RANGE = (0.1, 0.9)

Report = dict[str, Any]


@dataclass(frozen=True)
class Articles:
    """Every text has a word in it."""

    ids: Sequence[int]
    texts: Sequence[str]
    shares: Floats  # (articles, modes)
    background: Sequence[str] = ()  # texts with too few views, which still teach words and topics

    def __post_init__(self) -> None:
        if len(self.texts) < MIN_ARTICLES:
            raise TooLittleDataError(
                f"A forecast takes {MIN_ARTICLES} articles with text and over {MIN_VIEWS - 1} "
                f"settled, scored views each, and there are {len(self.texts)}. Wait for more "
                "views, or supply text with: dwellctl import articles"
            )


def fit(
    articles: Articles, topics: int | None = None, progress: Progress = silent
) -> tuple[Model, Report]:
    """The set of pre-publication features that validates best, fitted on all the articles."""
    # 1. Read the texts.
    corpus = features.read(articles.texts, articles.background, topics, progress)
    shares = articles.shares
    # 2. Try every set that a draft could supply.
    tried = validation.run(corpus.groups, corpus.bags, shares, feature_sets.SERVABLE, progress)
    served = tried.best()
    members = tried.sets[served]
    # 3. Fit the best.
    groups, tune = dict(corpus.groups), None
    if "tune" in members:
        tune, groups["tune"] = corpus.bags.tune_features(np.arange(len(shares)), shares)
    fitted, _ = regression.fit([groups[name] for name in members], shares)
    model = Model(
        corpus.vocabulary,
        known_share=float(np.median([document.known_share for document in corpus.documents])),
        embedding=corpus.embedding,
        groups=members,
        regression=fitted,
        # Square roots, since a large share is missed by more than a small one.
        misses=np.quantile(np.sqrt(shares) - np.sqrt(tried.chosen), _RANGE, axis=0),
        held_out=dict(zip(articles.ids, tried.chosen, strict=True)),
        lda=corpus.bags.lda if "lda" in members else None,
        tune=tune,
    )
    return model, _report(corpus, tried) | {"features": served} | tried.scores(tried.chosen)


def evaluate(
    articles: Articles,
    screens: Floats,
    after_publication: Mapping[str, Floats],
    topics: int | None = None,
    progress: Progress = silent,
) -> Report:
    """Score each set of features. `screens` and the other groups are NaN where unknown."""
    corpus = features.read(articles.texts, articles.background, topics, progress)
    length = corpus.groups["length"]
    baseline = np.column_stack([length, np.log(screens / length[:, 0])])
    groups = {**corpus.groups, "baseline": baseline, **after_publication}
    tried = validation.run(groups, corpus.bags, articles.shares, feature_sets.TABLE_3, progress)
    return _report(corpus, tried)


def _report(corpus: features.Corpus, tried: validation.Validation) -> Report:
    return {
        "articles": len(corpus.documents),
        "language": corpus.language,
        "vocabulary": len(corpus.vocabulary),
        "topics": corpus.bags.lda.counts.shape[1],
        "sets": tried.table(),
    }
