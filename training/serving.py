"""The live models of a process that answers with them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from ..core.sites import Site
from ..models.san.text import Article, Corpus
from ..store.models import LiveCache, Versions
from ..store.publishers import article_names
from ..store.traffic import readers
from . import dwell_models, snapshots

if TYPE_CHECKING:
    from ..models.forecast.model import Model
    from .predictor import Predictor

_MAX_READ_ARTICLES = 10_000
_UNKNOWN = Corpus.of(Article())


def _load_predictor(stored: Versions, version: int) -> "Predictor":
    from .predictor import Predictor  # torch, which a server may never need

    return Predictor(dwell_models.load(stored, version), readers.key(stored.connection))


def _load_forecast(stored: Versions, version: int) -> "Model":
    from ..models.forecast.model import Model  # and gensim

    return Model.from_bytes(stored.content(version))


class LiveModels:
    """Keeps models and tokenized articles in memory, for as long as they are current."""

    def __init__(self) -> None:
        self.dwell = LiveCache("dwell", _load_predictor)
        self.forecast = LiveCache("forecast", _load_forecast)
        self._read: dict[tuple[int, str], Corpus] = {}

    def predictor(self, connection: Connection, site: Site) -> tuple[int, "Predictor"]:
        """The live dwell model's version, and its predictor. Raises if there is none."""
        if found := self.dwell.get(connection, site.id):
            return found
        raise dwell_models.none_yet(site)

    def read(
        self, connection: Connection, site: Site, names: Sequence[article_names.Name]
    ) -> tuple[list[Corpus], list[int]]:
        """The distinct articles with these names, and each name's position among them."""
        keys = [
            row and (row.id, row.revision) for row in article_names.find(connection, site.id, names)
        ]
        if len(self._read) > _MAX_READ_ARTICLES:
            self._read = {}
        cache = self._read
        missing = dict(key for key in keys if key and key not in cache)
        for article_id, corpus in snapshots.read_articles(connection, list(missing)):
            cache[article_id, missing[article_id]] = corpus
        positions = {key: position for position, key in enumerate(dict.fromkeys(keys))}
        read = [cache.get(key, _UNKNOWN) if key else _UNKNOWN for key in positions]
        return read, [positions[key] for key in keys]
