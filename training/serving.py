"""Predictions for stored articles, from whichever version is live."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from ..core.sites import Site
from ..models.san.text import Article, Corpus
from ..store import dwell_models
from ..store.publishers import articles
from ..store.traffic import readers
from . import snapshots, versions

if TYPE_CHECKING:
    from .predictor import Predictor

_MAX_READ_ARTICLES = 10_000
_UNKNOWN = Corpus.of(Article())


class Service:
    """Keeps models and tokenized articles in memory, for as long as they are current."""

    def __init__(self) -> None:
        self._predictors: dict[int, tuple[tuple[int, str], Predictor]] = {}
        self._loading = threading.Lock()
        self._read: dict[tuple[int, str], Corpus] = {}

    def predictor(self, connection: Connection, site: Site) -> tuple[int, "Predictor"]:
        """The live version's number, and its predictor."""
        version = versions.live(connection, site)
        current = version, dwell_models.revision(connection, site.id, version)
        with self._loading:
            if self._predictors.get(site.id, (None,))[0] != current:
                from .predictor import Predictor  # torch, which a server may never need

                model = versions.load(connection, site, version)
                self._predictors[site.id] = current, Predictor(model, readers.key(connection))
            return version, self._predictors[site.id][1]

    def read(
        self, connection: Connection, site: Site, names: Sequence[articles.Name]
    ) -> tuple[list[Corpus], list[int]]:
        """The distinct articles with these names, and each name's position among them."""
        keys = [row and (row.id, row.revision) for row in articles.find(connection, site.id, names)]
        if len(self._read) > _MAX_READ_ARTICLES:
            self._read = {}
        cache = self._read
        missing = dict(key for key in keys if key and key not in cache)
        for article_id, corpus in snapshots.read_articles(connection, list(missing)):
            cache[article_id, missing[article_id]] = corpus
        positions = {key: position for position, key in enumerate(dict.fromkeys(keys))}
        read = [cache.get(key, _UNKNOWN) if key else _UNKNOWN for key in positions]
        return read, [positions[key] for key in keys]
