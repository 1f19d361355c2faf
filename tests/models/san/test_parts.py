import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from dwell.models.san import scores, text
from dwell.models.san.effects import Effects
from dwell.models.san.lookup import Lookup
from dwell.models.san.vocabulary import Vocabulary
from tests.support import tastes


def unit_sizes(body):
    return text.Corpus.of(text.Article(text=body)).units.sizes.tolist()


@pytest.mark.parametrize(
    ("body", "sizes"),
    [
        ("One two. Three! “Four five?” Six 3.5 seven.\n\nA heading\n\nEight.", [3, 6, 3]),
        ("潮水每天来两次。月亮是原因！太阳也有份？“是的。”", [12, 7]),
        ("潮は一日に二回来る。iPhoneで見た。", [13]),
        ("ज्वार दिन में दो बार आता है। चाँद कारण है। सूरज भी।", [10, 2]),
        ("word " * 150, [64, 64, 22]),
        ("", []),
    ],
)
def test_units_are_two_sentences_in_any_script(body, sizes):
    assert unit_sizes(body) == sizes


@given(st.sets(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 60)), st.sets(st.integers(0, 60)))
def test_a_lookup_finds_each_key_and_no_other(keys, others):
    keys = list(keys)
    found = Lookup(np.array(keys, np.int64))(np.array([*others, *keys], np.int64))
    assert found.tolist() == [keys.index(key) if key in keys else -1 for key in (*others, *keys)]


def test_a_long_article_is_capped_but_keeps_its_true_length():
    corpus = text.Corpus.of(text.Article(text="A short sentence. " * 5000))
    assert (corpus.unit_counts[0], corpus.lengths[0]) == (text.MAX_UNITS, 15_000)


def test_case_and_width_do_not_make_a_new_word():
    assert text.words("ＴＩＤＥ Tide, STRASSE straße") == ["tide", "tide", "strasse", "strasse"]


@given(st.lists(st.lists(st.integers(0, 30), max_size=40), max_size=6))
def test_a_vocabulary_stays_bounded_and_never_moves_a_row(runs):
    vocabulary, everything = Vocabulary(capacity=8), np.arange(31)
    for seen in runs:
        before = vocabulary.rows(everything)
        vocabulary, fresh = vocabulary.grown(np.array(seen, np.int64), at_least=2)
        after = vocabulary.rows(everything)
        assert len(vocabulary) <= 9
        assert sorted(after[after > 0]) == list(range(1, len(vocabulary)))
        assert ((before == after) | (before == 0) | (after == 0)).all()
        assert sorted(after[(before == 0) & (after > 0)]) == sorted(fresh)


@pytest.fixture(scope="module")
def site():
    return tastes.Site(readers=50, articles=100, typical_words=30, taste=0)


def test_ndcg_agrees_with_scikit_learn_ties_included(site):
    views, expected = site.views(site.corpus(), 600, (0, 100), (0, 1))
    predicted = expected.round(1)
    readers = [views.reader == reader for reader in np.unique(views.reader)]
    reference = np.mean([ndcg_score([views.held_dwell[r]], [predicted[r]], k=5) for r in readers])
    assert scores.ndcg(views, predicted, 5) == pytest.approx(reference)


def test_effects_learned_in_two_steps_are_as_good_as_in_one(site):
    views, _ = site.views(site.corpus(), 6000, (0, 100), (0, 6))
    past, test = views[:5000], views[5000:]
    blank = Effects.tuned_on(past)
    once, twice = blank.learn(past), blank.learn(past[:2500]).learn(past[2500:])
    errors = [
        scores.of(test, effects.estimate(test).total)["log_rmse"] for effects in (once, twice)
    ]
    assert errors[1] == pytest.approx(errors[0], rel=0.01)
    assert errors[0] == pytest.approx(site.noise, rel=0.06)


def test_effects_favour_recent_views_when_readers_change():
    site = tastes.Site(readers=50, articles=100, typical_words=30, taste=0)
    corpus = site.corpus()
    old, _ = site.views(corpus, 6000, (0, 100), (0, 6))
    site.pace = -site.pace
    new, _ = site.views(corpus, 5000, (0, 100), (6, 11))
    past, test = tastes.joined(old, new[:4000]), new[4000:]
    effects = Effects.tuned_on(past).learn(past)
    assert effects.half_life <= 1
    assert scores.of(test, effects.estimate(test).total)["log_rmse"] < 1.15 * site.noise
