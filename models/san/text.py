"""Articles as the network reads them: units of two sentences, with each word a 32-bit key."""

import hashlib
import re
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .ragged import Ragged

SENTENCES_A_UNIT = 2
MAX_UNITS = 48
MAX_UNIT_WORDS = 64
OPENING_CHARACTERS = 1014  # what Char CNN reads, as in its own paper

# Scripts with no spaces between words, where each character counts as one: Thai, Lao, Tibetan,
# Burmese, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_PUNCTUATION = "\0-/:-@\\[-`{-\xbf\u060c\u061b\u061f\u06d4\u0964\u0965\u2000-\u2bff\u3000-\u303f"
# Not \w, which would break Hindi and Arabic words at their vowel signs.
_WORD = re.compile(f"[^{_PUNCTUATION}{_UNSPACED}]+|[{_UNSPACED}]")
_SENTENCE_END = re.compile(r"[.!?][\"'”’»)\]]*(?:\s|(?=[^\x00-\u2bff]))|[。؟۔।]|\n\s*\n")


@dataclass(frozen=True)
class Article:
    """What the model reads. Its URL, or else its CMS id, identifies it. A draft needs neither."""

    url: str | None = None
    title: str | None = None
    text: str | None = None
    section: str | None = None
    tags: Sequence[str] | None = None
    article_id: str | None = None


@dataclass(frozen=True)
class Corpus:
    keys: np.ndarray  # (articles,) 0 for one with no name
    lengths: np.ndarray  # (articles,) in words, however many units were cut off
    unit_counts: np.ndarray  # (articles,)
    units: Ragged  # a row a unit
    titles: Ragged
    labels: Ragged  # section and tags
    openings: Ragged  # characters; empty rows unless they were asked for

    @classmethod
    def of(cls, article: Article, *, characters: bool = False) -> Self:
        name = article.url or article.article_id
        units, length = _units(article.text or "")
        labels = [f"tag={tag}" for tag in article.tags or ()]
        labels += [f"section={article.section}"] if article.section else []
        opening = (article.text or "")[: OPENING_CHARACTERS * characters].lower()
        return cls(
            keys=np.array([wide_key(name) if name else 0], dtype=np.int64),
            lengths=np.array([length]),
            unit_counts=np.array([len(units)]),
            units=Ragged(
                keys([word for unit in units for word in unit]),
                np.array([len(unit) for unit in units], dtype=np.int64),
            ),
            titles=Ragged.of([keys(words(article.title or "")[:MAX_UNIT_WORDS]).tolist()]),
            labels=Ragged.of([keys(sorted({label.casefold() for label in labels})).tolist()]),
            openings=Ragged.of([[ord(character) for character in opening]]),
        )

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        def joined(name: str) -> Ragged | np.ndarray:
            columns = [getattr(part, name) for part in parts]
            return (
                Ragged.stack(columns) if isinstance(columns[0], Ragged) else np.concatenate(columns)
            )

        return cls(*map(joined, vars(parts[0])))  # pyright: ignore[reportArgumentType]

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def readable(self) -> np.ndarray:
        """Whether each article has anything for the network to read."""
        return self.unit_counts + self.titles.sizes + self.labels.sizes > 0


def words(text: str) -> list[str]:
    return _WORD.findall(_normalized(text))


def keys(names: Sequence[str]) -> np.ndarray:
    """Stable across processes. Among a site's words and labels, 32 bits seldom collide."""
    return np.fromiter(map(zlib.crc32, map(str.encode, names)), np.uint32, len(names))


def wide_key(name: str) -> int:
    """A key for an article, of which there are too many for 32 bits."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _units(text: str) -> tuple[list[list[str]], int]:
    sentences = [
        found for part in _SENTENCE_END.split(_normalized(text)) if (found := _WORD.findall(part))
    ]
    units: list[list[str]] = []
    for first in range(0, min(len(sentences), MAX_UNITS * SENTENCES_A_UNIT), SENTENCES_A_UNIT):
        unit = [
            word for sentence in sentences[first : first + SENTENCES_A_UNIT] for word in sentence
        ]
        # Text with few full stops goes on in the next unit.
        units += (unit[at : at + MAX_UNIT_WORDS] for at in range(0, len(unit), MAX_UNIT_WORDS))
    return units[:MAX_UNITS], sum(map(len, sentences))
