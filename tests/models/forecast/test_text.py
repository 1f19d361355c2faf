import json

import numpy as np
import pytest

from dwell.core.errors import ModelError
from dwell.models.forecast import documents, feature_sets, features, markup, style

PARAGRAPHS = "The tide turns twice a day.\n\nIt's the Moon & the Sun."


@pytest.mark.parametrize(
    ("format", "draft"),
    [
        ("text", "\ufeffThe tide turns\r\ntwice a day.\r\n \r\n\r\nIt's the Moon & the Sun.\r\n"),
        ("text", "The tide turns twice a day.\rIt's the Moon & the Sun."),
        ("text", "The tide turns twice\xa0a day.\n\n* * *\n\nIt's the Moon & the Sun.\0"),
        (
            "markdown",
            "The [tide](/t) *turns*\ntwice a day.\n\n![x](y)\n\n> It's the Moon & the Sun.",
        ),
        ("markdown", f"---\nauthor: Someone\n\ntags: [sea]\n---\n{PARAGRAPHS}"),
        ("html", "<p><b>T</b>he tide\n\nturns twice a day.<p>It&#39;s the Moon &amp; the Sun."),
        ("html", "The tide turns<br>twice a day.<br><br>It's the Moon <!-- no -->& the Sun."),
        ("html", "<ul><li>The tide turns twice a day.<li>It's the Moon & the Sun.</ul><style>p{}"),
    ],
)
def test_every_form_of_a_draft_gives_the_same_paragraphs(format, draft):
    assert markup.read(draft, format) == (None, PARAGRAPHS)


def test_a_whole_page_gives_its_heading_and_its_article():
    page = """<?xml version="1.0" encoding="latin-1"?><!doctype html><html><head>
        <meta charset="latin-1"><title>Site</title><script>alert("no")</script></head>
        <body><nav>Home</nav><article><h1>Marées</h1><p>The tide turns twice a day.</p>
        <aside>Subscribe</aside><p>It's the Moon & the Sun.</p></article>Comments</body></html>"""
    assert markup.read(page, "html") == ("Marées", PARAGRAPHS)
    assert markup.read(f"# Marées\n{PARAGRAPHS}", "markdown") == ("Marées", PARAGRAPHS)


def test_accents_are_read_alike_however_they_are_composed():
    assert markup.read("Mare\u0301es", "text") == (None, "Marées")


def test_plain_text_keeps_what_looks_like_markup():
    assert markup.read("# 1 <b> is *bold*", "text") == (None, "# 1 <b> is *bold*")


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
@pytest.mark.parametrize(
    ("draft", "cause"),
    [("", "no words"), (" \n… !", "no words"), ("a" * 200_001, "most is 200,000")],
    ids=["empty", "punctuation", "long"],
)
def test_an_empty_or_huge_draft_is_refused(format, draft, cause):
    with pytest.raises(ModelError, match=cause):
        markup.read(draft, format)


def test_difficulty_is_the_flesch_kincaid_grade_of_the_lede_and_the_whole():
    found = style.difficulty(
        ["The cat sat. A dog ran! Was it fun?", "Big fat red hens sat on top."]
    )
    assert found == pytest.approx([3, 0.39 * 3 + 11.8 - 15.59, 4, 0.39 * 4 + 11.8 - 15.59])


def test_sentiment_tells_the_lede_from_the_whole():
    lede, whole = style.sentiment(["What a joy. It is lovely. We won.", "A horrible death. " * 9])
    assert lede > 0.3 > -0.3 > whole


def test_a_text_with_no_sentence_has_no_style():
    assert np.isnan([*style.difficulty(["🙂"]), *style.sentiment(["🙂"])]).all()


def test_another_language_has_no_english_features_and_finds_its_own_stop_words():
    nouns = [f"{a}{b}" for a in ("Haus", "Berg", "Stadt", "Wald") for b in ("tür", "weg", "rand")]
    nouns += [f"{noun}schild" for noun in nouns]
    texts = [f"Wir haben gestern nicht über die {noun} gesprochen." for noun in nouns * 2]
    corpus = features.read(texts)
    assert corpus.language == "de"
    assert set(corpus.vocabulary.words) == {noun.casefold() for noun in nouns}
    sets = feature_sets.possible(feature_sets.SERVABLE, corpus.groups)
    assert sets["length+text"] == ["length", "lda", "sig"]
    assert not any("difficulty" in name or "sentiment" in name for name in sets)


def test_texts_with_nothing_in_common_are_refused():
    with pytest.raises(ModelError, match="telling words in common"):
        documents.Vocabulary.of([f"word{number}" for number in range(60)], "en")


def test_elementary_versions_score_easier_than_advanced_ones(real_data):
    grades = {}
    for row in map(json.loads, (real_data / "texts/articles.jsonl").read_bytes().splitlines()):
        grade = style.difficulty(documents.paragraphs(row["text"]))[-1]
        grades.setdefault(row["url"].rpartition("/")[2], {})[row["section"]] = grade
    easier = np.mean([story["elementary"] < story["advanced"] for story in grades.values()])
    print(f"elementary is easier in {easier:.3f} of {len(grades)} stories")
    assert easier >= 0.95
