from playwright.sync_api import expect

from dwell.admin import import_articles, import_views
from dwell.admin.files.tables import Options
from dwell.jobs import runner
from tests.support import planted, tastes
from tests.support.editors import in_words, mix


def test_a_writer_gets_a_forecast_and_an_article_shows_its_own_against_the_outcome(
    newcomer, site, tmp_path
):
    page, engine = newcomer.page, newcomer.engine
    simulated = planted.Site(60, ["length"])
    text = simulated.write(360, [0, 1, 2], False) + "\n\n<img src=x onerror=alert(1)> & more"

    def submit(draft):
        page.get_by_label("Your draft").fill(draft)
        page.get_by_role("button", name="Forecast").click()

    newcomer.click("Draft")
    submit(" ")
    expect(page.locator("#problem")).to_contain_text("no words")
    submit(text)
    expect(page.locator("#modes")).to_contain_text("dwellctl forecast fit")

    for job, rows in (
        (import_articles, simulated.article_rows()),
        (import_views, simulated.view_rows(50)),
    ):
        job.run(engine, site, [tastes.write_lines(tmp_path / "rows.jsonl", rows)], Options())
    runner.run(engine, "forecast", site.id)
    submit(text)
    expect(page.locator("#gain .paragraphs p")).to_have_text(text.split("\n\n"))
    answer = newcomer.http.post("/v1/sites/news.example/forecast", json={"text": text}).json()
    assert [(row["Forecast"], row["Usual"]) for row in newcomer.table("modes")] == [
        (f"{share:.0%}", f"{answer['usual'][mode]:.0%}") for mode, share in answer["modes"].items()
    ]
    assert f"{answer['validation']['skill']:.0%}" in page.inner_text("#validation")

    url = newcomer.views()[0].url
    page.goto(f"/article?url={url}")
    outcome = page.locator("#forecast .mix").nth(1).get_attribute("aria-label")
    assert outcome == in_words(mix(newcomer.views(lambda view: view.url == url)))
