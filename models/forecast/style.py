"""The difficulty and the sentiment of English, each for the lede and for the whole text."""

import functools
import re

import numpy as np
from readability import KincaidGradeLevel
from readability.langdata import countsyllables_en
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ..modes.measures import Floats

_LEDE = 3  # sentences
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"'”’)\]]* ")
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
# VADER is quadratic in a sentence's length, and slow on a very long text.
_MAX_SENTENCE_CHARACTERS = 600
_MAX_SENTENCES = 200


def difficulty(paragraphs: list[str]) -> Floats:
    """Words a sentence and the Flesch-Kincaid grade, of the lede and then of the whole."""
    sentences = [_WORD.findall(sentence.lower()) for sentence in _sentences(paragraphs)]
    if not sentences:
        return np.full(4, np.nan)
    return np.array([*_difficulty(sentences[:_LEDE]), *_difficulty(sentences)])


def sentiment(paragraphs: list[str]) -> Floats:
    """VADER's mean score a sentence, from -1 to 1, of the lede and then of the whole."""
    scores = [_vader().polarity_scores(s)["compound"] for s in _sentences(paragraphs)] or [np.nan]
    return np.array([np.mean(scores[:_LEDE]), np.mean(scores)], np.float64)


def _difficulty(sentences: list[list[str]]) -> tuple[float, float]:
    # The library takes the e of "the" as silent, and finds no syllable.
    syllables = [max(1, countsyllables_en(word)) for sentence in sentences for word in sentence]
    grade = KincaidGradeLevel(sum(syllables), len(syllables), len(sentences))
    return len(syllables) / len(sentences), grade


def _sentences(paragraphs: list[str]) -> list[str]:
    parts = (
        part[:_MAX_SENTENCE_CHARACTERS] for text in paragraphs for part in _SENTENCE_END.split(text)
    )
    return list(filter(_WORD.search, parts))[:_MAX_SENTENCES]


@functools.cache
def _vader() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()
