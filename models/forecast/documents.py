"""A text as the models read it: paragraphs of the words that the site often uses."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.errors import ModelError
from ..modes.measures import Floats
from ..san.text import words

Integers = NDArray[np.intp]

ENGLISH = "en"
_MIN_ARTICLES_A_WORD = 10  # the paper's, which a site of under 300 articles scales down
_MAX_VOCABULARY = 30_000
_MIN_VOCABULARY = 20
_STOP_WORD_SHARE = 0.6  # of articles, in a language with no list
_BLANK_LINE = re.compile(r"\n\s*\n")


@dataclass(frozen=True)
class Document:
    paragraphs: list[str]
    lengths: Integers  # (paragraphs,) in words of any kind
    tokens: Integers  # the known words, as positions in the vocabulary
    ends: Integers  # (paragraphs,) how many tokens there are up to the end of each

    @property
    def length(self) -> int:
        return int(self.lengths.sum())

    @property
    def known_share(self) -> float:
        return len(self.tokens) / self.length


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]

    @classmethod
    def of(cls, texts: Sequence[str], language: str) -> Self:
        """The texts' words, less stop words and rare ones."""
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        articles = Counter(word for text in texts for word in dict.fromkeys(words(text)))
        if language == ENGLISH:
            # Lone letters are what apostrophes leave behind.
            stop_words = ENGLISH_STOP_WORDS | {word for word in articles if len(word) == 1}
        else:
            stop_words = {w for w, n in articles.items() if n > _STOP_WORD_SHARE * len(texts)}
        fewest = min(_MIN_ARTICLES_A_WORD, max(2, len(texts) // 30))
        kept = [w for w, n in articles.most_common() if n >= fewest and w not in stop_words]
        if len(kept) < _MIN_VOCABULARY:
            raise ModelError(
                f"The articles have only {len(kept)} telling words in common, too few to learn "
                "from. Supply their whole text with: dwellctl import articles"
            )
        return cls(kept[:_MAX_VOCABULARY])

    def __len__(self) -> int:
        return len(self.words)

    def read(self, text: str) -> Document:
        """The text must have a word in it."""
        parts = paragraphs(text)
        split = [words(part) for part in parts]
        known = [[self._positions[w] for w in part if w in self._positions] for part in split]
        return Document(
            parts,
            lengths=np.array([len(part) for part in split]),
            tokens=np.array([token for part in known for token in part], dtype=np.intp),
            ends=np.cumsum([len(part) for part in known]),
        )

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {word: position for position, word in enumerate(self.words)}


def paragraphs(text: str) -> list[str]:
    """Those with a word in them. A text with no blank line has one a line, as Word pastes it."""
    text = unicodedata.normalize("NFC", text.strip())
    blocks = _BLANK_LINE.split(text)
    parts = blocks if len(blocks) > 1 else text.splitlines()
    return [" ".join(part.split()) for part in parts if words(part)]


def language(texts: Sequence[str]) -> str:
    """The ISO 639 code that most of a sample of the texts are in."""
    import py3langid

    sample = texts[:: 1 + len(texts) // 50]
    return Counter(py3langid.classify(text[:2000])[0] for text in sample).most_common(1)[0][0]


def relative_depths(lengths: ArrayLike) -> Floats:
    """The share of the words that lie behind the end of each paragraph."""
    return np.cumsum(lengths) / np.sum(lengths)
