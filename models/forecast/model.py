"""A site's fitted forecast, and its file: a zip of plain arrays."""

import io
import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...core.errors import ModelError
from ..modes.measures import Floats
from . import features, information_gain
from .documents import Document, Vocabulary
from .embedding import Embedding
from .information_gain import Curve
from .regression import Regression
from .topics import Topics
from .tune import Tune

FORMAT = 1
_UNFAMILIAR = 1 / 3  # of the usual share of known words


@dataclass(frozen=True)
class Forecast:
    mix: Floats  # (modes,)
    low: Floats  # four articles in five fall between low and high, mode by mode
    high: Floats
    curve: Curve | None
    cautions: list[str]


@dataclass(frozen=True)
class Model:
    vocabulary: Vocabulary
    known_share: float  # of a typical article's words
    embedding: Embedding
    groups: list[str]  # the served feature set, length first
    regression: Regression
    misses: Floats  # (2, modes) low and high cross-validated errors, between shares' square roots
    held_out: dict[int, Floats]  # for each article that it learned from, its cross-validated mix
    lda: Topics | None
    tune: Tune | None

    def forecast(self, text: str, article: int | None = None) -> Forecast:
        """Forecast a text that has words. An article's own engagement never enters its forecast."""
        document = self.vocabulary.read(text)
        curve = information_gain.curve(self.embedding, document)
        if article in self.held_out:
            mix = self.held_out[article]
        else:
            groups = [self._features(group, document, curve)[None] for group in self.groups]
            (mix,) = self.regression.predict(groups)
        low, high = (np.sqrt(mix) + self.misses).clip(0, 1) ** 2
        return Forecast(
            mix, np.minimum(low, mix), np.maximum(high, mix), curve, self._cautions(document)
        )

    def _features(self, group: str, document: Document, curve: Curve | None) -> Floats:
        if group == "sig":
            return information_gain.features(curve)
        if group == "lda" and self.lda:
            return self.lda.proportions(document.tokens)
        if group == "tune" and self.tune:
            return self.tune.features(document.tokens)
        return features.PLAIN[group](document)

    def _cautions(self, document: Document) -> list[str]:
        cautions = []
        shortest, _, longest = self.regression.seen[:, 0]
        if not shortest <= document.length <= longest:
            cautions.append(
                f"The forecast learned from articles of {shortest:,.0f} to {longest:,.0f} words. "
                f"This has {document.length:,}, so it is taken as the nearest of those lengths."
            )
        if document.known_share < _UNFAMILIAR * self.known_share:
            cautions.append(
                f"The model knows {document.known_share:.0%} of these words, and usually "
                f"{self.known_share:.0%}. The subject or the language may be new to the site."
            )
        return cautions

    def to_bytes(self) -> bytes:
        header = {
            "format": FORMAT,
            "words": self.vocabulary.words,
            "known_share": self.known_share,
            "groups": self.groups,
        }
        arrays: dict[str, Any] = {
            "frequencies": self.embedding.frequencies,
            "weights": self.embedding.weights,
            **vars(self.regression),
            "misses": self.misses,
            "articles": list(self.held_out),
            "held_out": list(self.held_out.values()),
        }
        if self.lda:
            arrays |= {"lda": self.lda.counts}
        if self.tune:
            arrays |= {"tune": self.tune.topics.counts, "tune_means": self.tune.means}
        np.savez_compressed(buffer := io.BytesIO(), header=json.dumps(header), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Loading runs no code from the content."""
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            header = json.loads(str(file["header"]))
            if header["format"] != FORMAT:
                raise ModelError(
                    "The forecast was fitted by another version of dwell. "
                    "Fit it again with: dwellctl forecast fit"
                )
            return cls(
                Vocabulary(header["words"]),
                header["known_share"],
                Embedding(file["frequencies"], file["weights"]),
                header["groups"],
                Regression(file["seen"], file["slopes"], file["usual"]),
                file["misses"],
                dict(zip(file["articles"].tolist(), file["held_out"], strict=True)),
                Topics(file["lda"]) if "lda" in file else None,
                Tune(Topics(file["tune"]), file["tune_means"]) if "tune" in file else None,
            )
