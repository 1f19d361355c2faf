"""First word vectors, from latent semantic analysis of the site's own articles.

From random vectors, SAN must find the topics and the tastes for them at once, and on a small site
it has overfitted by then.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .text import Corpus
from .vocabulary import Vocabulary

MAX_ARTICLES = 10_000


def from_corpus(corpus: Corpus, words: Vocabulary, dimensions: int, seed: int) -> np.ndarray:
    """(words, dimensions), scaled so that an article's mean word has a length of about 1."""
    from sklearn.utils.extmath import randomized_svd

    counts = _counts(corpus, words, np.random.default_rng(seed))
    vectors = np.zeros((len(words), dimensions), np.float32)
    rank = min(dimensions, *counts.shape) - 1
    if rank < 2:
        return vectors
    rarity = np.log((1 + counts.shape[0]) / (1 + np.bincount(counts.indices, minlength=len(words))))
    weighted = counts.log1p() @ sparse.diags_array(rarity.astype(np.float32))
    weighted = sparse.diags_array(1 / np.sqrt(weighted.power(2).sum(axis=1)).clip(1e-6)) @ weighted
    directions = randomized_svd(weighted, rank, random_state=seed)[2].T * rarity[:, None]

    articles = counts @ directions / counts.sum(axis=1)[:, None]
    spread = articles.std(axis=0) + 1e-9
    # The weak directions are mostly noise, so they start weaker still.
    emphasis = (spread / spread.max()) ** 2
    scale = emphasis / np.linalg.norm(spread * emphasis).clip(1e-3)
    vectors[1:, :rank] = ((directions - articles.mean(axis=0)) * scale)[1:]
    return vectors


def _counts(corpus: Corpus, words: Vocabulary, chance: np.random.Generator) -> Any:
    """(articles, words) for a sample of the articles that have any known word."""
    sampled = np.zeros(len(corpus), bool)
    sampled[chance.permutation(len(corpus))[:MAX_ARTICLES]] = True
    unit_article = np.repeat(np.arange(len(corpus)), corpus.unit_counts)
    chosen = np.flatnonzero(sampled[unit_article])
    units, titles = corpus.units.take(chosen), corpus.titles.take(np.flatnonzero(sampled))
    article = np.append(unit_article[chosen][units.rows], np.flatnonzero(sampled)[titles.rows])
    word = words.rows(np.append(units.values, titles.values))
    article = np.unique(article[word > 0], return_inverse=True)[1]
    entries = np.ones(len(article), np.float32), (article, word[word > 0])
    return sparse.csr_array(entries, (article.max(initial=-1) + 1, len(words)))
