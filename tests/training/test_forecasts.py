import asyncio
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from dwell.admin import import_articles, import_views
from dwell.admin.files.tables import Options
from dwell.cli import main
from dwell.core.errors import DwellError, ModelError
from dwell.core.modes import MODES
from dwell.jobs import runner
from dwell.models.forecast import feature_sets
from dwell.models.modes import starter
from dwell.store.models import Versions
from dwell.store.totals import outcomes
from dwell.stream import rescoring
from dwell.stream.ingest import Ingest
from dwell.training import forecasts
from dwell.training.serving import LiveModels
from dwell.web.app import App
from tests.support import commands, planted, stored, tastes
from tests.support.newsroom import forecast_of
from tests.support.samples import observation

ROUTE = "/v1/sites/news.example/forecast"


@pytest.fixture
def publish(engine, site, tmp_path):
    def load(simulated, views):
        for job, rows in (
            (import_articles, simulated.article_rows()),
            (import_views, simulated.view_rows(views)),
        ):
            job.run(engine, site, [tastes.write_lines(tmp_path / "rows.jsonl", rows)], Options())
        return simulated

    return load


@pytest.fixture
def forecast(database_url):
    return commands.in_process(database_url, "forecast")


def test_a_draft_is_forecast_alike_over_http_and_in_the_cli(publish, forecast, http, tmp_path):
    simulated = publish(planted.Site(60, ["length"]), views=50)
    short, long = (simulated.write(words, [0, 1, 2], False) for words in (120, 360))
    unfitted = http.post(ROUTE, json={"text": long}).json()
    assert (unfitted["modes"], unfitted["words"]) == (None, 360)
    assert "dwellctl forecast fit" in unfitted["reason"]
    assert "Serving length" in forecast("fit")

    markdown = f"# A [red]headline\x1b[2J\n\n{long}"
    answer = http.post(ROUTE, json={"text": markdown, "format": "markdown"}).json()
    (tmp_path / "draft.MD").write_text(markdown)
    assert json.loads(forecast("draft", tmp_path / "draft.MD", "--json")) == answer
    assert answer.keys() == unfitted.keys()
    assert [paragraph["text"] for paragraph in answer["paragraphs"]] == long.split("\n\n")
    assert answer["paragraphs"][0]["gain"] < answer["paragraphs"][-1]["gain"] == 1
    assert sum(answer["modes"].values()) == pytest.approx(1)
    assert all(answer["low"][m] <= answer["modes"][m] <= answer["high"][m] for m in MODES)
    assert answer["validation"]["skill"] > 0.2
    brief = json.loads(forecast("draft", "-", "--json", input=short))
    assert brief["modes"]["long_read"] < answer["usual"]["long_read"] < answer["modes"]["long_read"]
    shown = forecast("draft", tmp_path / "draft.MD")
    assert shown.startswith("A [red]headline\ufffd[2J · 360 words")
    assert "long_read" in shown

    published = http.get(ROUTE, params={"url": planted.url(5)}).json()
    assert json.loads(forecast("article", "/story/5", "--json")) == published
    assert published["modes"] != http.post(ROUTE, json={"text": simulated.texts[5]}).json()["modes"]
    read = http.get("/v1/sites/news.example/article", params={"url": planted.url(5)}).json()
    assert (published["outcome"]["scored"], published["outcome"]["modes"]) == (50, read["modes"])
    assert "outcome" in forecast("article", "/story/5")


def test_a_refit_that_is_no_better_than_the_average_withdraws_the_mix(
    engine, site, publish, database_url
):
    models, simulated = LiveModels(), publish(planted.Site(60, ["length"]), views=30)
    runner.run(engine, "forecast", site.id)
    assert forecast_of(simulated.texts[0], engine, site, models)["modes"]

    publish(planted.Site(60, seed=1), views=0)  # other texts, which say nothing of these views
    runner.run(engine, "forecast", site.id)
    mixture = starter.mixture()
    rescoring.make_live(engine, replace(mixture, means=mixture.means + 0.1), "another")
    assert rescoring.restore(engine, 1) == 3
    assert forecast_of(simulated.texts[0], engine, site, models)["cautions"] == []
    rescoring.restore(engine, 2)
    answer = forecast_of(simulated.texts[0], engine, site, models)
    assert answer["modes"] is answer["low"] is answer["high"] is None
    assert "no better than the site's average" in answer["reason"]
    assert "mode model has changed" in answer["cautions"][-1]
    assert answer["usual"]
    assert answer["quadratic"]["a"] <= 0

    model = commands.in_process(database_url, "model")
    assert "Version 1 of news.example's forecast is live" in model("use", 1, "--kind", "forecast")
    assert forecast_of(simulated.texts[0], engine, site, models)["modes"]
    listed = json.loads(model("list", "--json"))["forecasts"]
    assert [(each["version"], each["pinned"]) for each in listed] == [(2, False), (1, True)]
    assert "live, pinned" in model("list", "--kind", "forecast")


def test_a_server_loads_a_model_before_anyone_asks(engine, site, publish, monkeypatch):
    app, simulated = App(engine, None), publish(planted.Site(50), views=11)
    runner.run(engine, "forecast", site.id)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(app.keep_models_loaded(), 0.1))
    monkeypatch.delattr(Versions, "content")
    assert forecast_of(simulated.texts[0], engine, site, app.models)["quadratic"]


def test_evaluate_gives_table_3_even_when_the_views_are_gone(engine, publish, forecast):
    publish(planted.Site(60, []), views=30)
    stored.rows(engine, "DELETE FROM views")
    sets = {row["features"]: row for row in json.loads(forecast("evaluate", "--json"))["sets"]}
    assert tuple(sets) == feature_sets.TABLE_3
    assert not sets["baseline+text"]["beats_average"]
    assert sets["baseline+engagement"]["correlations"]["long_read"] > 0.6
    assert stored.count(engine, "models WHERE kind = 'forecast'") == 0


def test_ten_views_an_article_are_too_few(engine, site, publish):
    publish(planted.Site(50), views=10)
    with pytest.raises(ModelError, match="there are 0"):
        forecasts.fit(engine, site)


def test_only_settled_views_make_an_articles_mix(engine, site, publish):
    publish(planted.Site(1), views=10)
    with engine.connect() as connection:
        (before,) = outcomes.mixes(connection, site, 11, 10)
    Ingest(engine).write([observation(url=planted.url(0)) for _ in range(5)])
    with engine.connect() as connection:
        (after,) = outcomes.mixes(connection, site, 11, 10)
    assert not after.enough
    assert after[2:] == pytest.approx(before[2:], abs=1e-6)


def test_an_audience_is_shares_of_views_by_device_source_and_time(engine, site):
    views = [
        ("mobile", "search", 1),
        ("mobile", "social", 7),
        ("desktop", "search", 8),
        (None, None, 23),
    ]
    Ingest(engine).write(
        [
            observation(device=d, source=s, started_at=86_400 * 20_000 + 3600 * h)
            for d, s, h in views
        ]
    )
    with engine.connect() as connection:
        audience, times, averages = (
            np.array([*query(connection, site).values()])[0]
            for query in (outcomes.audiences, outcomes.times_of_day, outcomes.averages)
        )
    assert audience.tolist() == [0.5, 0.5, 0.25, 0, 0, 0]
    assert times.tolist() == [0.25, 0.5, 0, 0.25]
    assert averages == pytest.approx([2200 / 700, 87, 30, 2385], rel=1e-3)


def test_a_draft_has_the_dwell_models_estimate(engine, site, publisher):
    models, text = LiveModels(), publisher.articles[75].text
    assert forecast_of(text, engine, site, models)["dwell"] is None
    publisher.retrain(epochs=1)
    short, long = (forecast_of(text * times, engine, site, models)["dwell"] for times in (1, 3))
    assert short["low"] < short["median"] < short["high"]
    assert short["median"] < long["median"]


def test_bad_requests_are_refused_with_the_cause(engine, http):
    for body, status, cause in [
        ({"text": "<p> </p>", "format": "html"}, 400, "no words"),
        ({"text": "a" * 200_001}, 400, "most is 200,000"),
        ({"text": "a" * 2_500_000}, 413, "2,500,000 bytes"),
        ({"text": "a", "format": "docx"}, 400, "format"),
        ({"title": "a"}, 400, "text"),
    ]:
        response = http.post(ROUTE, json=body)
        assert (response.status_code, cause in response.json()["error"]) == (status, True)
    assert http.get(ROUTE, params={"url": "/unknown"}).status_code == 404
    Ingest(engine).write([observation()])
    textless = http.get(ROUTE, params={"url": "/a"}).json()
    assert (textless["paragraphs"], textless["outcome"]["views"]) == ([], 1)
    assert "import articles" in textless["reason"]
    del http.headers["authorization"]
    assert http.post(ROUTE, json={"text": "a"}).status_code == 401
    assert http.get(ROUTE, params={"url": "/a"}).status_code == 401


@pytest.mark.parametrize(
    ("name", "encoding", "cause"),
    [
        ("a.txt", "cp1252", "not UTF-8"),
        ("a.md", "utf-16", "not UTF-8"),
        ("a.rtf", "utf-8", "--format"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused(tmp_path, name, encoding, cause):
    (tmp_path / name).write_text("A café", encoding)
    result = CliRunner().invoke(main.app, ["forecast", "draft", str(tmp_path / name)])
    assert isinstance(result.exception, DwellError)
    assert cause in str(result.exception)


def test_nothing_heavy_is_imported_until_a_forecast_is_asked_for():
    program = "import sys, dwell.cli.main, dwell.web.app; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"gensim", "matplotlib", "sklearn", "tomotopy", "torch"} & set(imported)
