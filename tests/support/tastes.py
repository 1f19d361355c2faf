"""A simulated site whose readers have planted tastes for topics."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from dwell.models.san import text
from dwell.models.san.ragged import Ragged
from dwell.models.san.views import DAY, Views, context_keys

START = 1_790_000_000.0


@dataclass
class Site:
    """log dwell = 4 + reader + 0.5 log length + the article's quirk + taste + appeal + noise."""

    readers: int = 500
    articles: int = 1500
    topics: int = 8
    vocabulary: int = 3000
    typical_words: int = 150
    taste: float = 0.45  # spread between readers for one topic
    appeal: float = 0.0  # spread between topics, shared by all readers
    noise: float = 0.35
    seed: int = 0

    def __post_init__(self):
        chance = self.chance = np.random.default_rng(self.seed)
        self.topic = chance.integers(self.topics, size=self.articles)
        self.lengths = (self.typical_words * chance.lognormal(-0.08, 0.4, self.articles)).astype(
            int
        )
        self.quirk = chance.normal(0, 0.15, self.articles)
        self.pace = chance.normal(0, 0.4, self.readers)
        self.tastes = chance.normal(0, self.taste, (self.readers, self.topics))
        self.appeals = chance.normal(0, self.appeal, self.topics)
        self._ranks = np.cumsum(1 / np.arange(1, self.vocabulary // 2 + 1))

    def article(self, number):
        """Seven words in ten are common to all topics. Neither section nor tags give it away."""
        chance, half = np.random.default_rng([self.seed, number]), self.vocabulary // 2

        def words(count):
            common = np.searchsorted(self._ranks, chance.random(count) * self._ranks[-1])
            own = (
                half
                + self.topic[number]
                + self.topics * chance.integers(half // self.topics, size=count)
            )
            return [
                f"w{word}" for word in np.where(chance.random(count) < 0.3, own, common).tolist()
            ]

        body = words(self.lengths[number])
        sentences = (" ".join(body[at : at + 14]) + "." for at in range(0, len(body), 14))
        return text.Article(url(number), " ".join(words(7)), " ".join(sentences))

    def corpus(self, **options):
        return text.Corpus.stack(
            [text.Corpus.of(self.article(n), **options) for n in range(self.articles)]
        )

    def drift(self, share):
        """Replace so large a share of the variance of everyone's tastes."""
        fresh = self.chance.normal(0, self.taste, self.tastes.shape)
        self.tastes = (1 - share) ** 0.5 * self.tastes + share**0.5 * fresh

    def views(self, corpus, count, articles, days, readers=None):
        """Views of a range of articles over a range of days, and what an oracle would expect."""
        chance = self.chance
        reader = chance.integers(readers or self.readers, size=count)
        article = chance.integers(*articles, size=count)
        topic = self.topic[article]
        expected = 4 + self.pace[reader] + 0.5 * np.log(self.lengths[article] / self.typical_words)
        expected += self.tastes[reader, topic] + self.appeals[topic]
        views = Views(
            corpus,
            Ragged.of(context_keys(device, None, None) for device in ("mobile", "desktop")),
            article=article,
            context=reader % 2,
            reader=reader + 1,
            id=chance.integers(2**62, size=count),
            time=START + DAY * np.sort(chance.uniform(*days, count)),
            dwell=np.exp(expected + self.quirk[article] + chance.normal(0, self.noise, count)),
        )
        return views, expected


def joined(first, second):
    arrays = {n: np.concatenate([getattr(first, n), getattr(second, n)]) for n in Views.ARRAYS}
    return Views(first.corpus, first.contexts, **arrays)


def rows(views):
    """As the rows of a views file."""
    for article, reader, time, dwell in zip(
        views.article, views.reader, views.time, views.dwell, strict=True
    ):
        started_at = datetime.fromtimestamp(time, UTC).isoformat()
        yield {
            "url": url(article),
            "started_at": started_at,
            "dwell": dwell,
            "reader": f"r{reader}",
        }


def url(number):
    return f"https://news.example/{number}"


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
