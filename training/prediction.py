"""What a predictor is asked and what it answers. Unlike `predictor`, this needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..core import texts


@dataclass(frozen=True)
class Prediction:
    dwell: float  # the median, in seconds
    low: float  # four views in five should fall between low and high
    high: float
    lift: float  # dwell, over what this reader usually gives an article of this length
    known_reader: bool  # the model has learned from this reader's views
    known_article: bool  # it has learned from this article's views, or was given its text
    fallback: bool  # the article is unknown, or a reader was named who is


@dataclass(frozen=True)
class Visitor:
    reader_hash: str | None = None
    traits: Mapping[str, texts.Trait] | None = None
    device: str | None = None
    source: str | None = None
