import numpy as np
import pytest

from dwell.models.forecast import topics, tune
from dwell.models.forecast.topics import Topics

WORDS = 40
HALVES = np.arange(60) % 2


def bags(chance):
    """Even documents use the first half of the words, and odd ones the second."""
    return [chance.integers(WORDS // 2, size=80) + half * WORDS // 2 for half in HALVES]


def test_lda_separates_two_subjects_and_allows_an_empty_document():
    documents = [np.array([], np.intp), *bags(np.random.default_rng(0))]
    found = Topics.counted(documents, topics.lda(documents, 2), (WORDS, 2))
    empty, *first_topic = (found.proportions(tokens)[0] for tokens in documents)
    assert empty == 0.5
    assert abs(np.corrcoef(first_topic, HALVES)[0, 1]) > 0.99


def test_a_document_is_read_as_if_its_own_words_had_never_been_counted():
    chance = np.random.default_rng(0)
    documents = bags(chance)
    assigned = [chance.integers(3, size=len(tokens)) for tokens in documents]
    every, others = (Topics.counted(documents[n:], assigned[n:], (WORDS, 3)) for n in (0, 1))
    expected = others.proportions(documents[0])
    assert every.proportions(documents[0], assigned[0]) == pytest.approx(expected)
    assert every.proportions(documents[0]) != pytest.approx(expected)


def test_a_topics_dirichlet_is_recovered_from_its_articles():
    truth = np.array([[8, 1, 2, 3, 1, 5], [1, 1, 9, 2, 6, 1]])
    chance = np.random.default_rng(0)
    shares = np.concatenate([chance.dirichlet(row, 3000) for row in truth])
    by_document = np.repeat(100 * np.eye(2, dtype=int), 3000, axis=0)
    assert tune.dirichlets(by_document, shares) == pytest.approx(truth, rel=0.1)


def test_tune_sorts_even_shared_words_by_engagement_and_predicts_from_text():
    chance = np.random.default_rng(0)
    documents = [np.append(tokens, [WORDS] * 20) for tokens in bags(chance)]
    mixes = np.array([[30, 1, 3, 3, 3, 0.001], [3, 1, 3, 3, 30, 0.001]])
    shares = np.array([chance.dirichlet(mixes[half]) for half in HALVES])
    start = [chance.integers(2, size=len(tokens)) for tokens in documents]
    model, assigned = tune.fit(documents, shares, start, (WORDS + 1, 2))

    shared_words_topic = [part[-20:].mean() for part in assigned]
    assert np.ptp(shared_words_topic[::2]) == np.ptp(shared_words_topic[1::2]) == 0
    assert sorted(model.means[:, 0]) == pytest.approx([0.075, 0.75], abs=0.04)
    bounced, read = (model.features(tokens)[2:] for tokens in bags(chance)[:2])
    assert (bounced.argmax(), read.argmax()) == (0, 4)
    assert read.sum() == pytest.approx(1)
