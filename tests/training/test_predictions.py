import csv
import stat

import numpy as np
import pytest

from dwell.admin import forget
from dwell.models.san import views
from dwell.models.san.model import Model
from dwell.store.publishers import tokens
from dwell.training import dwell_models
from dwell.training.predictor import Article, Predictor
from tests.support import stored

SITE = "/v1/sites/news.example"


def predict(http, urls, **visitor):
    response = http.post(f"{SITE}/predict", json={"urls": urls} | visitor)
    assert response.status_code == 200, response.text
    return response.json()["predictions"]


@pytest.fixture
def writer(engine, site):
    with engine.begin() as connection:
        return {"authorization": f"Bearer {tokens.create(connection, site, writes=True)}"}


def test_http_the_cli_and_python_give_the_same_predictions(publisher, http, dwellctl, tmp_path):
    publisher.retrain(epochs=30)
    articles = [publisher.articles[number] for number in (75, 3, 75, 71)]
    urls = [article.url + "/?utm_source=x" for article in articles]
    served = predict(http, urls, reader="r7")
    assert [entry["url"] for entry in served] == urls
    assert all(e["low"] < e["dwell"] < e["high"] and not e["fallback"] for e in served)

    (tmp_path / "in.csv").write_text("url,reader\n" + "".join(f"{url},r7\n" for url in urls))
    dwellctl("predict", "in.csv", "-o", "out.csv")
    written = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["url"], row["reader"]) for row in written] == [(url, "r7") for url in urls]

    dwellctl("model", "export", "-o", "model.pt")
    assert stat.S_IMODE((tmp_path / "model.pt").stat().st_mode) == 0o600
    local = Predictor.load(tmp_path / "model.pt").predict(articles, reader="r7")
    for name in "dwell", "low", "high", "lift":
        expected = pytest.approx([entry[name] for entry in served], abs=0.011)
        assert [float(row[name]) for row in written] == expected
        assert [getattr(prediction, name) for prediction in local] == expected
    assert not Predictor.load(tmp_path / "model.pt").predict([Article(text="New.")])[0].known_reader


def test_lift_follows_a_readers_taste_on_articles_nobody_has_read(publisher, http):
    publisher.retrain(epochs=30)
    simulated, urls = publisher.simulated, [article.url for article in publisher.articles[70:]]
    lifts = [
        [entry["lift"] for entry in predict(http, urls, reader=f"r{n + 1}")] for n in range(30)
    ]
    tastes = simulated.tastes - simulated.tastes.mean(axis=1, keepdims=True)
    assert np.corrcoef(np.log(lifts).ravel(), tastes[:, simulated.topic[70:]].ravel())[0, 1] > 0.7


def test_unknown_readers_and_urls_get_a_flagged_fallback(publisher, http):
    publisher.retrain()
    known = publisher.articles[0].url
    found = predict(
        http, [known, "https://news.example/absent", "junk\0"], reader="r1", device="tv"
    )
    assert [entry["fallback"] for entry in found] == [False, True, True]
    assert all(5 < entry["dwell"] < 500 for entry in found)
    assert predict(http, [known], reader="stranger")[0]["fallback"]
    assert (predict(http, [known])[0]["fallback"], predict(http, [])) == (False, [])


def test_a_server_takes_up_new_versions_and_new_text_without_a_restart(
    publisher, http, dwellctl, writer
):
    url = publisher.articles[75].url
    missing = http.post(f"{SITE}/predict", json={"urls": [url]})
    assert (missing.status_code, "dwellctl retrain" in missing.text) == (404, True)
    publisher.retrain(epochs=1)
    first = predict(http, [url], reader="r1")
    publisher.receive(2000, days=(6, 7))
    publisher.retrain()
    assert predict(http, [url], reader="r1") != first
    dwellctl("model", "use", 1)
    assert predict(http, [url], reader="r1") == first

    longer = [{"url": url, "article_id": 75, "text": publisher.articles[75].text * 9}]
    assert http.put(f"{SITE}/articles", json=longer, headers=writer).json() == {"articles": 1}
    (by_id,) = http.post(f"{SITE}/predict", json={"article_ids": [75], "reader": "r1"}).json()[
        "predictions"
    ]
    assert (by_id["article_id"], by_id["dwell"] > 1.3 * first[0]["dwell"]) == (75, True)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({}, "urls"),
        ({"urls": "a"}, "$.urls"),
        ({"urls": ["a"] * 1001}, "1000"),
        ({"urls": [], "user": 1}, "user"),
    ],
)
def test_a_bad_question_is_refused_with_the_reason(http, body, reason):
    response = http.post(f"{SITE}/predict", json=body)
    assert (response.status_code, reason in response.json()["error"]) == (400, True)


def test_putting_articles_needs_a_write_token_and_stores_all_or_none(http, engine, writer):
    good = {
        "url": "/a",
        "title": "A\0",
        "text": "One.\r\n\r\nTwo.",
        "tags": ["x"],
        "published_at": "2026-10-25",
    }
    assert http.put(f"{SITE}/articles", json=[good]).status_code == 403
    for bad in {"title": "B"}, {"url": "https://other.example/"}, good | {"published_at": "soon"}:
        response = http.put(f"{SITE}/articles", json=[good, bad], headers=writer)
        assert (response.status_code, response.json()["error"][:9]) == (400, "Article 1")
    assert (
        http.put(f"{SITE}/articles", content=b" " * 20_000_001, headers=writer).status_code == 413
    )
    assert stored.count(engine, "articles") == 0
    http.put(f"{SITE}/articles", json=[good, {"url": "/a", "section": "News"}], headers=writer)
    assert stored.rows(engine, "SELECT title, text, section FROM articles") == [
        ("A", "One.\n\nTwo.", "News")
    ]


def test_a_forgotten_reader_leaves_every_version_and_the_running_server(
    publisher, http, engine, site
):
    publisher.retrain()
    publisher.receive(300, days=(6, 7))
    publisher.retrain(epochs=1)
    urls, reader_hash = [publisher.articles[75].url], forget.hash_of(engine, "r7")
    theirs, others = (predict(http, urls, reader=name) for name in ("r7", "r8"))
    assert theirs[0]["known_reader"]

    def contents():
        return [
            row.content
            for row in stored.rows(engine, "SELECT content FROM models WHERE kind = 'dwell'")
        ]

    key = np.array([views.reader_key(reader_hash)])
    traces = [each.tobytes() for each in (key, key << 3 | 1, key << 3 | 2)]
    in_training = contents()[0]
    assert all(trace in in_training for trace in traces)
    assert forget.run(engine, reader_hash).models == 2
    assert predict(http, urls, reader="r7") == predict(http, urls, reader="a stranger")
    assert predict(http, urls, reader="r8") == others

    # One that was trained before they were forgotten, and comes in afterwards.
    late = Model.from_bytes(in_training)
    with engine.begin() as connection:
        dwell_models.admit(connection, site, late)
    publisher.receive(300, days=(7, 8))
    assert publisher.retrain(epochs=1)["mode"] == "incremental"
    assert not any(trace in content for trace in traces for content in contents())
