import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from dwell.models.forecast import documents, information_gain
from dwell.models.forecast.embedding import Embedding, unit
from dwell.models.forecast.information_gain import Curve
from tests.support import planted

GRID = np.linspace(0, 1, 101)


@pytest.fixture(scope="module")
def site():
    return planted.Site(60)


@pytest.fixture(scope="module")
def vocabulary(site):
    return documents.Vocabulary.of(site.texts, "en")


@pytest.fixture(scope="module")
def embedding(site, vocabulary):
    return information_gain.learn([vocabulary.read(text) for text in site.texts], 0)[0]


def test_a_text_that_takes_its_subjects_in_turn_gains_more_slowly(site, vocabulary, embedding):
    in_turn, at_once = (
        information_gain.curve(embedding, vocabulary.read(site.write(400, [0, 1, 2], mixed)))
        for mixed in (False, True)
    )
    assert in_turn.gains[2] < at_once.gains[2] - 0.1
    assert (in_turn.depths[-1], in_turn.gains[-1]) == pytest.approx((1, 1))


def test_depth_is_measured_in_words_and_unknown_ones_gain_nothing(vocabulary, embedding):
    known = " ".join(vocabulary.words[:3])
    curve = information_gain.curve(embedding, vocabulary.read(f"Qqq\n\n{known}\n\nzzz zz z zzzz"))
    assert curve.depths == pytest.approx([1 / 8, 4 / 8, 1])
    assert curve.gains == pytest.approx([0, 1, 1])
    assert information_gain.curve(embedding, vocabulary.read("Qqq zzz")) is None


def test_a_very_long_text_has_a_gain_for_every_paragraph(site, vocabulary, embedding):
    text = "\n\n".join(site.write(140, [part // 40] * 3, False) for part in range(200))
    document = vocabulary.read(text)
    curve = information_gain.curve(embedding, document)
    assert len(document.tokens) > 10_000  # where gensim stops reading
    assert len(curve.gains) == len(document.paragraphs)
    assert np.interp(0.78, curve.depths, curve.gains) < 0.97


def test_another_process_finds_the_same_curve(site, vocabulary, embedding, tmp_path):
    np.savez(tmp_path / "embedding.npz", embedding.frequencies, embedding.weights)
    program = """
import json, sys, numpy
from dwell.models.forecast import documents, embedding, information_gain
words, text = json.load(sys.stdin)
loaded = embedding.Embedding(*numpy.load("embedding.npz").values())
print(information_gain.curve(loaded, documents.Vocabulary(words).read(text)).gains.tolist())
"""
    elsewhere = subprocess.check_output(
        [sys.executable, "-c", program],
        input=json.dumps([vocabulary.words, site.texts[0]]).encode(),
        cwd=tmp_path,
        env=os.environ | {"PYTHONHASHSEED": "random"},
    )
    for _ in range(2):
        here = information_gain.curve(embedding, vocabulary.read(site.texts[0]))
        assert here.gains.tolist() == json.loads(elsewhere)


def test_a_quadratic_within_the_constraints_is_recovered():
    curve = Curve(GRID, np.polyval([-0.8, 1.5, 0.3], GRID))
    assert curve.quadratic == pytest.approx([-0.8, 1.5, 0.3])
    assert curve.r_squared == pytest.approx(1)


@given(st.lists(st.floats(-1, 1), max_size=8))
def test_the_quadratic_is_the_best_under_the_papers_constraints(gains):
    curve = Curve(np.linspace(0, 1, len(gains) + 2)[1:], np.array([*gains, 1]))

    def error(terms):
        return np.mean((np.polyval(terms, GRID) - np.interp(GRID, curve.depths, curve.gains)) ** 2)

    def slack(terms):
        a, b, c = terms
        return np.array([-a, 1 - c, -2 * a - b])

    solved = minimize(error, [-1, 1, 0], constraints={"type": "ineq", "fun": slack})
    assert slack(curve.quadratic).min() > -1e-9
    assert error(curve.quadratic) < solved.fun + 1e-6


def test_real_articles_embed_as_in_the_paper(real_data):
    rows = list(map(json.loads, (real_data / "texts/articles.jsonl").read_bytes().splitlines()))
    vocabulary = documents.Vocabulary.of([row["text"] for row in rows], "en")
    read = [vocabulary.read(row["text"]) for row in rows]
    tokens = [document.tokens for document in read]
    embedding = Embedding(np.bincount(np.concatenate(tokens)))
    trained = unit(embedding.train(tokens))
    inferred = unit(np.array([embedding.infer(part) for part in tokens]))
    stories = np.array([row["url"].rpartition("/")[2] for row in rows])

    alike = ((trained * inferred).sum(axis=1) > 0.8).mean()
    apart = np.median((inferred @ inferred.T)[stories[:, None] != stories])
    fits = [curve.r_squared for curve in information_gain.learn(read, len(read))[1]]
    print(f"self-similar {alike:.3f}, other stories {apart:.3f}, R² {np.mean(fits):.3f}")
    assert alike >= 0.95
    assert apart < 0.4
    assert np.mean(fits) >= 0.85
