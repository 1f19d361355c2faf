"""The editor's jobs that follow what is happening."""

import contextlib
import time

from playwright.sync_api import expect
from sqlalchemy import event

from dwell.store import jobs
from dwell.store.models import Versions
from dwell.stream.ingest import Ingest
from tests.support.editors import in_words, mix, seconds
from tests.support.samples import CHROME, URL, beacon, observation


def test_an_empty_site_shows_the_tag_and_then_its_first_reader(newcomer):
    page, http = newcomer.page, newcomer.http
    assert page.inner_text("#tag") == f'<script defer src="{http.base_url}/dwell.js"></script>'
    expect(page.locator("#connection")).to_have_text("Live")
    http.post("/v1/beacon", json=beacon(visible=True, title="First"))
    expect(page.locator("#articles .headline")).to_have_text("First")
    expect(page.locator("#install")).to_be_hidden()

    http.post("/v1/beacon", json=[beacon()] * 2, headers={"user-agent": CHROME + " Googlebot/2.1"})
    http.post("/v1/beacon", json=beacon(dwell=-1), headers={"origin": "https://news.example"})
    http.post("/v1/beacon", json=beacon(url="https://nwes.example/"))
    newcomer.click("Status")
    expect(page.locator("#without_site")).to_contain_text("dwellctl site add nwes.example")
    assert [lines[0] for lines in newcomer.tiles().values()] == ["1", "2", "1", "0s"]
    assert "$.dwell" in page.inner_text("#outcomes")


def test_articles_are_ranked_by_readers_now_with_a_projected_mix(browser, engine, site, request):
    now = time.time()
    week_ago = now - 7 * 86_400
    past = [{"started_at": week_ago - 40}] * 4 + [{"started_at": week_ago - 500}] * 60
    past += [{"started_at": week_ago - 40, "dwell": 3}] * 50
    here = {"visible": True, "dwell": 20, "engaged": 8, "started_at": now - 20}
    busiest = {"url": URL + "/b", "title": "Busiest"}
    Ingest(engine).write(
        [
            *(observation(**view, seen_at=week_ago) for view in past),
            *(observation(**busiest | here, source=s) for s in ("social", "social", "search")),
            *(observation(**busiest, dwell=2) for _ in range(2)),
            observation(**here, title="Second"),
            observation(**here, url="https://news.example/", length=0),
        ]
    )
    editor = request.getfixturevalue("newcomer")
    page = editor.page
    assert page.inner_text("#readers") == "5"
    assert page.inner_text("#week-ago") == "▲ 25% · 4 a week ago"
    first, second = editor.table("articles")
    assert [first["name"], first["Now"], first["Top source"]] == ["Busiest", "3", "social"]
    assert (seconds(first["Engaged"]), second["name"]) == (8, "Second")
    as_far = mix(editor.views(lambda view: view.dwell > 20))
    expected = {mode: (3 * share + 2 * (mode == "bounce")) / 5 for mode, share in as_far.items()}
    assert first["mix"] == in_words(expected)
    assert len(editor.table("pages")) == 1
    assert sum(map(int, editor.download("articles")[0]["trend"].split())) >= 5

    page.get_by_role("link", name="Second").focus()
    editor.http.post("/v1/beacon", json=[beacon(visible=True) for _ in range(3)])
    expect(page.locator("#articles .headline").first).to_have_text("Second")
    expect(page.get_by_role("link", name="Second")).to_be_focused()


def test_a_hundred_dashboards_share_one_query_a_second(newcomer):
    queries = []

    @event.listens_for(newcomer.engine, "before_cursor_execute")
    def note(connection, cursor, statement, *_):
        queries.append((time.monotonic(), statement))

    cookies = "; ".join(f"{c['name']}={c['value']}" for c in newcomer.page.context.cookies())
    with contextlib.ExitStack() as stack:
        feeds = [
            stack.enter_context(newcomer.http.stream("GET", "/events", headers={"cookie": cookies}))
            for _ in range(99)
        ]
        began, lines = time.monotonic(), [feed.iter_lines() for feed in feeds]
        for feed in lines * 6:
            next(feed)
        elapsed = time.monotonic() - began
    ticks = [statement for at, statement in queries if at > began and "set_config" in statement]
    assert 1 <= len(ticks) <= elapsed + 1
    assert sum(at > began for at, _ in queries) < 12 * len(ticks)


def test_an_outage_is_shown_and_passes(newcomer, postgres, database_url):
    badge = newcomer.page.locator("#connection")
    expect(badge).to_have_text("Live")
    with postgres.outage(database_url):
        expect(badge).to_contain_text("The database is away")
        assert "cannot be reached" in newcomer.page.request.get("/articles").text()
    expect(badge).to_have_text("Live")


def test_models_show_their_error_beside_the_baselines_and_the_running_jobs(newcomer, site):
    errors = {"candidate": 5.83, "baseline": 5.91, "ridge": 6.48, "median": 10.49}
    report = {"mode": "full", "views": 19_440, "reason": None}
    report["metrics"] = {name: {"mae": error} for name, error in errors.items()}
    with newcomer.engine.connect() as holder:
        with newcomer.engine.begin() as connection:
            versions = Versions(connection, "dwell", site.id)
            versions.make_live(versions.add(report, b"."))
            jobs.add(connection, holder, "retrain", site.id, {})
        newcomer.click("Models")
        (row,) = newcomer.table("versions")
        shown = [row[name] for name in ("Views", "Its error", "Without SAN", "Ridge", "Median")]
        assert shown == ["19,440", "5.8s", "5.9s", "6.5s", "10.5s"]
        assert newcomer.table("jobs")[0]["Stage"] == "Waiting for its turn"
        with newcomer.engine.begin() as connection:
            job = jobs.claim(connection, holder, bool)
            jobs.record_progress(connection, job, ["Epoch 2", 30, 120])
        expect(newcomer.page.locator("progress")).to_have_attribute("value", "30")
        with newcomer.engine.begin() as connection:
            jobs.finish(connection, job, {"status": "failed", "reason": "<b>No</b> room."})
            versions = Versions(connection, "dwell", site.id)
            versions.make_live(versions.add(report | {"reason": "it is worse"}, b"."), pinned=True)
    expect(newcomer.page.locator(".warn")).to_contain_text("<b>No</b> room.")
    expect(newcomer.page.locator("#versions")).to_contain_text("Version 2 · live, pinned")
    expect(newcomer.page.locator("#versions")).not_to_contain_text("Not used")
