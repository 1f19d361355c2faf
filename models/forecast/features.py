"""The groups of features that come from a text, for a site's articles and for a draft alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.progress import Progress, silent, tracked
from ..modes.measures import Floats
from . import documents, information_gain, style, topics, tune
from .documents import Document, Integers, Vocabulary
from .embedding import Embedding
from .topics import Topics

# The groups that need no model of the site's texts.
PLAIN: dict[str, Callable[[Document], Floats]] = {
    "length": lambda document: np.array([document.length, np.log(document.length)]),
    "difficulty": lambda document: style.difficulty(document.paragraphs),
    "sentiment": lambda document: style.sentiment(document.paragraphs),
}
_ENGLISH_ONLY = ("difficulty", "sentiment")


@dataclass(frozen=True)
class Bags:
    """Articles as bags of words, with the topics that LDA gave them. No engagement is in it."""

    tokens: Sequence[Integers]
    assigned: Sequence[Integers]
    lda: Topics

    @classmethod
    def of(
        cls, tokens: Sequence[Integers], shape: tuple[int, int], progress: Progress = silent
    ) -> "Bags":
        assigned = topics.lda(tokens, shape[1], progress)
        return cls(tokens, assigned, Topics.counted(tokens, assigned, shape))

    def first(self, count: int) -> "Bags":
        return Bags(self.tokens[:count], self.assigned[:count], self.lda)

    def lda_features(self) -> Floats:
        return np.array(list(map(self.lda.proportions, self.tokens, self.assigned)))

    def tune_features(self, rows: Integers, shares: Floats) -> tuple[tune.Tune, Floats]:
        """TUNE as it learns from these rows and their shares, and every article's features."""
        tokens, start = ([part[row] for row in rows] for part in (self.tokens, self.assigned))
        model, assigned = tune.fit(tokens, shares, start, self.lda.counts.shape)
        by_row = dict(zip(rows.tolist(), assigned, strict=True))
        features = [
            model.features(tokens, by_row.get(row)) for row, tokens in enumerate(self.tokens)
        ]
        return model, np.array(features)


@dataclass(frozen=True)
class Corpus:
    """What a site's texts say, before any engagement is looked at."""

    language: str
    vocabulary: Vocabulary
    embedding: Embedding
    documents: list[Document]
    bags: Bags
    groups: dict[str, Floats]  # each (articles, features)


def read(
    texts: Sequence[str],
    background: Sequence[str] = (),
    topic_count: int | None = None,
    progress: Progress = silent,
) -> Corpus:
    """Features of `texts`, from models that also learn from `background`. Each needs a word."""
    everything = [*texts, *background]
    language = documents.language(everything)
    vocabulary = Vocabulary.of(everything, language)
    every_document = [vocabulary.read(text) for text in tracked(progress, "Reading", everything)]
    tokens, wanted = [document.tokens for document in every_document], every_document[: len(texts)]

    embedding, curves = information_gain.learn(every_document, len(texts), progress)
    shape = len(vocabulary), topic_count or topics.count_for(len(everything))
    bags = Bags.of(tokens, shape, progress).first(len(texts))
    groups = {
        "sig": np.array([information_gain.features(curve) for curve in curves]),
        "lda": bags.lda_features(),
    }
    for name, measure in PLAIN.items():
        if language == documents.ENGLISH or name not in _ENGLISH_ONLY:
            groups[name] = np.array([*map(measure, tracked(progress, f"Measuring {name}", wanted))])
    return Corpus(language, vocabulary, embedding, wanted, bags, groups)
