"""No command stops ingest, and no wrong clock outlasts itself."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from dwell.admin import prune
from dwell.core.errors import DwellError
from dwell.store.publishers import links, publishing, sites
from dwell.store.totals import recounts
from dwell.store.traffic import views
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.newsroom import NOW
from tests.support.processes import eventually
from tests.support.samples import URL, beacon, observation

SLOWLY = """
    CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF NEW.starts_at < now() - interval '5 days' THEN PERFORM pg_sleep(0.5); END IF;
        RETURN NEW;
    END $$;
    CREATE TRIGGER slowly BEFORE INSERT ON rollups_4 FOR EACH ROW EXECUTE FUNCTION slowly()
"""


def test_beacons_are_taken_throughout_a_long_change_of_zone(http, engine, dwellctl):
    days = [time.time() - 86_400 * n for n in range(10, 18)]
    Ingest(engine).write([observation(started_at=day, seen_at=day + 90) for day in days])
    stored.rows(engine, SLOWLY)  # which makes eight days take as long as a large site's
    with ThreadPoolExecutor() as pool:
        change = pool.submit(dwellctl, "site", "add", "news.example", "--timezone", "Asia/Tehran")
        answers = []
        while not change.done():
            answers.append(http.post("/v1/beacon", json=beacon()).status_code)
            time.sleep(0.1)
        change.result()
    assert set(answers) == {204}
    assert stored.count(engine) == len(days) + len(answers)
    stored.assert_rollups_equal_rows(engine)


def test_every_answer_is_right_at_each_step_of_a_change_of_zone(
    newsroom, engine, monkeypatch, dwellctl
):
    monkeypatch.setattr(recounts, "ROLLUPS_A_STEP", 7)
    chance = random.Random(0)

    def some(count):
        return [
            {"url": f"{URL}/{chance.randrange(3)}", "device": chance.choice(["mobile", "desktop"])}
            | {"started_at": (NOW - timedelta(days=4) * chance.random()).timestamp()}
            for _ in range(count)
        ]

    def check():
        rows = stored.rows(engine)
        days = [view.started_at.astimezone(newsroom.site.timezone).date() for view in rows]
        points = newsroom.ask("series", interval="day")["points"]
        assert [point["views"] for point in points] == [
            days.count(day) for day in sorted(set(days))
        ]
        phones = newsroom.ask("top", since="all", device="mobile")["articles"]
        assert sum(entry["views"] for entry in phones) == sum(v.device == "mobile" for v in rows)

    newsroom.sees(*some(200))
    for zone, steps in ("Pacific/Auckland", 2), ("America/Denver", 3):
        with engine.begin() as connection:
            newsroom.site = sites.add(connection, "news.example", timezone=zone)
        recount = recounts.mend(engine, newsroom.site.id)
        for _ in range(steps):
            check()
            newsroom.sees(*some(10))
            next(recount)
    check()
    with pytest.raises(DwellError, match="not yet recounted"):
        list(prune.run(engine, newsroom.site, NOW - timedelta(days=2)))
    assert "cut short" in dwellctl("doctor")
    dwellctl("site", "add", "news.example")
    check()
    stored.assert_rollups_equal_rows(engine)
    assert "cut short" not in dwellctl("doctor")


def test_a_command_that_waits_for_a_slow_one_does_not_hold_beacons_behind_it(
    http, engine, dwellctl
):
    with ThreadPoolExecutor() as pool:
        with engine.begin() as slow:
            slow.exec_driver_sql(f"SELECT pg_advisory_xact_lock_shared({0x6477656C6C01})")
            forgetting = pool.submit(dwellctl, "forget", "u17")
            eventually(lambda: stored.count(engine, "pg_locks WHERE NOT granted"))
            assert [http.post("/v1/beacon", json=beacon()).status_code for _ in range(3)] == [
                204
            ] * 3
        assert "Removed" in forgetting.result()


def test_many_silent_views_are_closed_a_step_at_a_time(engine, site, monkeypatch):
    monkeypatch.setattr(views, "STEP", 40, raising=False)
    clock = [0]
    ingest = Ingest(engine, clock=lambda: clock[0])
    ingest.write([observation(visible=True, seen_at=time.time() - 500 + n) for n in range(100)])
    left = []
    for _ in range(3):
        clock[0] += 11 if not left else 0.01
        ingest.write([observation()])
        left.append(stored.count(engine, "views WHERE visible"))
        stored.assert_rollups_equal_rows(engine)
    assert left == [60, 20, 0]


def test_an_import_names_and_merges_articles_in_steps_and_a_conflict_stores_nothing(
    engine, site, dwellctl, tmp_path, monkeypatch
):
    monkeypatch.setattr(links, "STEP", 2)
    monkeypatch.setattr(views, "STEP", 2)
    rows = "".join(f"{n % 3},2026-05-0{1 + n}T09:00,20\n" for n in range(9))
    (tmp_path / "views.csv").write_text("article_id,started_at,dwell\n" + rows)
    dwellctl("import", "views", "views.csv")
    rows = [{"cms_id": "0"}, *({"url": f"{URL}/{n}", "cms_id": str(n)} for n in range(5))]
    with pytest.raises(DwellError, match="cannot also have"):
        publishing.publish(engine, site.id, [*rows, {"url": f"{URL}/0", "cms_id": "9"}])
    assert stored.count(engine, "articles") == 3
    ids = publishing.publish(engine, site.id, rows)
    assert len(ids) == stored.count(engine, "articles") == 5
    assert dwellctl.json("article", f"{URL}/2")["views"] == 3
    stored.assert_rollups_equal_rows(engine)


def test_after_the_clock_was_ahead_there_are_no_ghosts_and_new_views_are_open(
    http, engine, dwellctl
):
    ahead = time.time() + 7200
    ghosts = [
        observation(visible=True, started_at=ahead, seen_at=ahead, title="Old") for _ in range(5)
    ]
    Ingest(engine).write(ghosts)
    stored.rows(engine, "UPDATE installation SET closed_before = now() + interval '118 minutes'")
    assert dwellctl.json("summary")["reading_now"] == 0

    reading, beats = beacon(visible=True, title="New"), iter(range(1, 10**6))

    def open_views():
        http.post("/v1/beacon", json=reading | {"seq": next(beats)})
        return http.get("/v1/sites/news.example/now").json()["reading_now"]

    assert eventually(open_views, 20) == 1
    assert stored.count(engine, "views WHERE visible") == 1
    assert dwellctl.json("article", URL).items() >= {"views": 6, "title": "New"}.items()
    stored.assert_rollups_equal_rows(engine)
