"""A simulated site, where length, topic and the order of ideas each move the mix of modes."""

import itertools

import numpy as np
from readability.langdata import LANGDATA
from scipy.special import softmax
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from dwell.models.forecast.fitting import Articles
from dwell.models.modes import starter

SUBJECTS = 6
# In the order of MODES: the usual odds, and how far one standard deviation of a cause moves them.
_USUAL = np.log([0.3, 0.02, 0.17, 0.15, 0.2, 0.16])
EFFECTS = {
    "length": np.array([0, 0, -0.4, 0, 0, 0.6]),
    "topic": np.array([-0.6, 0, 0, 0.4, 0, 0]),
    "gain": np.array([0, 0, 0.3, 0, -0.6, 0]),
}
_PLAIN = sorted(filter(str.isalpha, LANGDATA["en"]["basicwords"] - ENGLISH_STOP_WORDS))
_GLUE = ["the", "of", "and", "that", "was", "with", "which", "for"]


class Site:
    """Each article covers three subjects, one after another or all at once."""

    def __init__(self, articles, effects=tuple(EFFECTS), words=200, vocabulary=360, seed=0):
        self._chance = chance = np.random.default_rng(seed)
        # Past the list's end, words are compounds.
        pairs = map("".join, itertools.product(_PLAIN[::9], repeat=2))
        known = list(itertools.islice(itertools.chain(_PLAIN[1::2], pairs), vocabulary))
        self._words = chance.permutation(known).reshape(SUBJECTS, -1)
        ranks = np.arange(self._words.shape[1]) + 10.0
        self._frequencies = (1 / ranks) / (1 / ranks).sum()

        subjects = np.array([chance.permutation(SUBJECTS)[:3] for _ in range(articles)])
        causes = {
            "length": chance.standard_normal(articles).clip(-2.5, 2.5),
            "topic": np.where((subjects == 0).any(axis=1), 1.0, -1.0),
            "gain": chance.choice([-1.0, 1.0], articles),
        }
        lengths = (words * np.exp(0.35 * causes["length"])).astype(int)
        self.texts = list(map(self.write, lengths, subjects, causes["gain"] > 0))
        logits = _USUAL + chance.normal(0, 0.15, (articles, len(_USUAL)))
        for name in effects:
            logits += np.outer(causes[name], EFFECTS[name])
        self.shares = softmax(logits, axis=1)

    def write(self, length, subjects, all_at_once):
        """Both orders draw the same words, so no bag of words tells them apart."""
        chance = self._chance
        about = np.repeat(subjects, length // 6)
        if all_at_once:
            chance.shuffle(about)
        told = self._words[
            about, chance.choice(len(self._frequencies), len(about), p=self._frequencies)
        ]
        pairs = np.char.add(np.char.add(chance.choice(_GLUE, len(told)), " "), told).tolist()
        sentences = [f"{' '.join(part).capitalize()}." for part in _batches(pairs, 6)]
        return "\n\n".join(map(" ".join, _batches(sentences, 1 + length // 150)))

    def articles(self, count=None, views=100):
        """With their mixes as so many views would show them."""
        shares = self._chance.multinomial(views, self.shares[:count]) / views
        return Articles(range(len(shares)), self.texts[:count], shares)

    def article_rows(self):
        for number, text in enumerate(self.texts):
            yield {"url": url(number), "title": f"Story {number}", "text": text}

    def view_rows(self, views):
        """So many an article, each near the paper's typical view of its mode."""
        chance = self._chance
        typical = np.vstack([[800, 4, 2, 0.3, 0, 6], starter.TABLE_2])
        for number, shares in enumerate(self.shares):
            drawn = typical[chance.choice(len(shares), views, p=shares)]
            drawn *= chance.lognormal(0, 0.1, drawn.shape)
            for depth, dwell, engaged, relative_depth, _, _ in drawn.tolist():
                yield {
                    "url": url(number),
                    "started_at": f"2026-03-02T{chance.integers(24):02}:00:00Z",
                    "dwell": round(dwell, 1),
                    "engaged": round(engaged, 1),
                    "depth": round(depth),
                    "viewport": 700,
                    "length": round(depth / relative_depth),
                    "device": "mobile" if chance.random() < 0.6 else "desktop",
                }


def url(number):
    return f"https://news.example/story/{number}"


def _batches(items, size):
    return [items[first : first + size] for first in range(0, len(items), size)]
