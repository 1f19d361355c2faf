"""Doc2Vec, set up so that a text's vector depends on nothing but the text."""

from collections.abc import Sequence

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.models.doc2vec_inner import train_document_dbow

from ..modes.measures import Floats
from .documents import Integers

DIMENSIONS = 48
EPOCHS = 20
_RATES = np.linspace(0.025, 0.0001, EPOCHS)  # gensim's own


class Embedding:
    """Distributed bag of words with a hierarchical softmax, which draws no random samples."""

    def __init__(self, frequencies: Integers, weights: np.ndarray | None = None) -> None:
        self.frequencies = frequencies
        self._model = Doc2Vec(
            vector_size=DIMENSIONS,
            dm=0,
            hs=1,
            negative=0,
            sample=0,
            min_count=1,
            sorted_vocab=0,  # its sort orders ties differently on different processors
            workers=1,  # threads would race
        )
        self._model.build_vocab_from_freq(dict(enumerate(frequencies.tolist())))
        if weights is not None:
            self._model.syn1 = weights

    @property
    def weights(self) -> np.ndarray:
        """The trained weights. With the frequencies, they are all that inference needs."""
        return self._model.syn1

    def train(self, documents: Sequence[Integers]) -> Floats:
        """Learn from these, and return the vector that training gave each."""
        count = len(documents)
        start = np.random.default_rng(0).uniform(-1, 1, (count, DIMENSIONS)) / DIMENSIONS
        self._model.dv.add_vectors(list(range(count)), start)
        tagged = [TaggedDocument(tokens.tolist(), [tag]) for tag, tokens in enumerate(documents)]
        self._model.train(tagged, total_examples=count, epochs=EPOCHS)
        return self._model.dv.vectors.astype(np.float64)

    def infer(self, tokens: Integers) -> Floats:
        """Infer vectors as gensim does, but from zero: it starts from Python's salted hash."""
        vector, words = np.zeros((1, DIMENSIONS), np.float32), tokens.tolist()
        unlocked, scratch = np.ones(1, np.float32), np.zeros(DIMENSIONS, np.float32)
        for rate in _RATES:
            train_document_dbow(
                self._model,
                words,
                [0],
                rate,
                scratch,
                learn_words=False,
                learn_hidden=False,
                doctag_vectors=vector,
                doctags_lockf=unlocked,
            )
        return vector[0].astype(np.float64)


def unit(vectors: Floats) -> Floats:
    """Scaled so that dot products are cosines. A text with no known word stays at zero."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
