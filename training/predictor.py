"""Predicting dwell from Python. An exported model needs no database.

>>> predictor = Predictor.load("model.pt")
>>> predictor.predict([Article(title="…", text="…")], reader="u17", device="mobile")
"""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from ..core import texts, urls
from ..core.errors import DwellError, ModelError
from ..models.san import views
from ..models.san.model import Model
from ..models.san.ragged import Ragged
from ..models.san.text import Article, Corpus
from ..store.traffic import readers
from .prediction import Prediction, Visitor

__all__ = ["Article", "Prediction", "Predictor"]


class Predictor:
    def __init__(self, model: Model, reader_key: bytes) -> None:
        self._model = model
        self.hash_reader = readers.hasher(reader_key)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Predictor":
        """Open a file from `dwellctl model export`. No code in it is run."""
        model = Model.from_bytes(Path(path).read_bytes())
        if "reader_key" not in model.report:
            raise ModelError(
                f"{path} cannot recognise readers. Use a file from: dwellctl model export"
            )
        return cls(model, bytes.fromhex(model.report["reader_key"]))

    def predict(
        self,
        articles: Sequence[Article],
        reader: str | int | None = None,
        traits: Mapping[str, texts.Trait] | None = None,
        device: str | None = None,
        source: str | None = None,
    ) -> list[Prediction]:
        """How long this reader will stay on each article, in the same order."""
        visitor = Visitor(self.hashed(reader), traits, device, source)
        read = [
            Corpus.of(_with_canonical_url(article, self._model.report["site"]))
            for article in articles
        ]
        return self.predict_pairs(read, range(len(read)), [visitor] * len(read))

    def hashed(self, reader: str | int | None) -> str | None:
        name = "" if reader is None else str(reader).strip()
        return self.hash_reader(name) if name else None

    def predict_pairs(
        self, read: Sequence[Corpus], positions: Sequence[int], visitors: Sequence[Visitor]
    ) -> list[Prediction]:
        """Predict for each visitor, on the article at the matching position in `read`."""
        if not visitors:
            return []
        distinct = {id(visitor): visitor for visitor in visitors}
        row = {identity: number for number, identity in enumerate(distinct)}
        contexts = Ragged.of(
            views.context_keys(texts.label(v.device), texts.label(v.source), texts.traits(v.traits))
            for v in distinct.values()
        )
        asked = views.Views.asked(
            Corpus.stack(read),
            contexts,
            article=np.array(positions),
            context=np.array([row[id(visitor)] for visitor in visitors]),
            reader=np.array([views.reader_key(visitor.reader_hash) for visitor in visitors]),
        )
        found = self._model.predict(asked)
        seconds = (values.round(2) for values in (found.dwell, found.low, found.high))
        known_article = found.seen_article | (asked.corpus.lengths[asked.article] > 0)
        fallback = ~known_article | ((asked.reader != 0) & ~found.known_reader)
        columns = (*seconds, found.lift.round(3), found.known_reader, known_article, fallback)
        return [Prediction(*values) for values in zip(*(c.tolist() for c in columns), strict=True)]


def _with_canonical_url(article: Article, host: str) -> Article:
    with contextlib.suppress(DwellError):
        return replace(article, url=urls.parse(urls.typed(article.url or "", host)).article)
    return article
