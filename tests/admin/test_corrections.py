import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from dwell.admin import corrections, prune
from dwell.core.periods import midnight
from dwell.jobs import runner
from dwell.jobs.kinds import KINDS
from dwell.store.corrections import epochs, retirements
from dwell.store.intake import allowances
from dwell.store.publishers import publishing, sites
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.newsroom import NOW
from tests.support.samples import URL, beacon, observation

SITE = "https://news.example"
API = "/v1/sites/news.example"
HEX = "0123456789abcdef" * 2


def remove(engine, site, pattern):
    with engine.connect() as connection:
        chosen = corrections.to_remove(connection, site, [], [pattern])
    corrections.remove(engine, site, chosen)
    return {row.name.removeprefix(SITE) for row in chosen}


def junk(count):
    return [
        observation(
            url=f"{SITE}/junk/{n}",
            title=f"Junk {n}",
            source=f"s{n}",
            referrer=f"r{n}.example",
            traits={f"name{n}": "x", "id": str(n)},
            visible=n % 10 == 0,
        )
        for n in range(count)
    ]


def test_a_flood_and_its_removal_leave_the_answers_and_the_size_as_they_were(
    engine, http, dwellctl
):
    def answers():
        routes = ["summary", "articles", "series", f"article?url={URL}/0", "standouts", "now"]
        routes += [f"breakdown?by={by}" for by in ("source", "referrer", "trait", "author")]
        found = [http.get(f"{API}/{route}").json() for route in routes]
        return [{k: v for k, v in each.items() if k not in moving} for each in found]

    def size():
        with engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM")
        return stored.rows(engine, "SELECT pg_database_size(current_database())")[0][0]

    moving = {"since", "until", "trend"}
    worker = Ingest(engine)
    real = [observation(url=f"{URL}/{n % 20}", traits={"paid": "yes"}) for n in range(500)]
    worker.write(real)
    before, size_before = answers(), size()
    flood = junk(15_000)
    for first in range(0, len(flood), 5_000):
        worker.write(flood[first : first + 5_000])
    size_flooded = size()
    assert "over 100 new trait names" in dwellctl("doctor")

    said = dwellctl("articles", "remove", "--match", "/junk/*", "--yes")
    assert "Removed 15,000 articles and 15,000 views." in said
    worker.write(flood[::10] + real)
    print(f"before {size_before:,}, flooded {size_flooded:,}, after {size():,}")
    assert size() < 1.1 * size_before < size_flooded / 2
    assert answers() == before
    assert "junk" not in stored.everything(engine).lower()
    assert "trait names" not in dwellctl("doctor")
    worker.write([observation(traits={"region": "north"})])
    assert stored.count(engine, "views WHERE traits ->> 'region' = 'north'") == 1


def test_a_removal_says_what_it_would_take_and_asks_first(engine, site, dwellctl):
    Ingest(engine).write([observation(), observation(), observation(url=f"{SITE}/b")])
    for command in ["articles", "remove", "/a"], ["site", "remove", site.name, "--everything"]:
        assert " views" in dwellctl(*command, "--dry-run", "--yes")
        assert "--yes" in dwellctl.error(*command)
    assert "(2 views)" in dwellctl("articles", "merge", URL, "/b", "--dry-run")
    assert "no article /c" in dwellctl.error("articles", "remove", "/a", "/c", "--yes")
    assert "already" in dwellctl.error("articles", "merge", "/a", URL + "/")
    assert (stored.count(engine), stored.count(engine, "articles")) == (3, 2)
    dwellctl("articles", "merge", URL, "/b")
    assert dwellctl.json("article", URL)["views"] == 3


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        ("/junk/*", {"/junk/1", "/junk/a_b?x=1"}),
        ("/junk", {"/junk"}),
        ("www.news.example/JUNK/1", {"/junk/1"}),
        ("junk/", {"/junk/1", "/junk/a_b?x=1"}),
        ("/", set()),
        ("http://news.example/junk/*?x=*", {"/junk/a_b?x=1"}),
        ("/junk/_", set()),
        ("*é*", {"/caf%C3%A9"}),
        ("/gone", {"/gone#(broken)"}),
    ],
)
def test_a_pattern_fits_a_whole_path_or_url(engine, site, pattern, matched):
    paths = "/junk", "/junk/1", "/junk/a_b?x=1", "/real/junk/1", "/café", "/gone#(broken)"
    Ingest(engine).write([observation(url=SITE + path) for path in paths])
    assert remove(engine, site, pattern) == matched
    assert stored.count(engine) == len(paths) - len(matched)


def test_a_removed_url_is_no_referrer_any_more_and_can_be_read_afresh(engine, site, http):
    first = beacon(url=f"{SITE}/secret-plan", visible=True)
    http.post("/v1/beacon", json=[first, beacon(referrer=first["url"])])
    remove(engine, site, "/secret*")
    http.post("/v1/beacon", json=first | {"seq": 2})
    assert "secretplan" not in stored.everything(engine)
    assert [view.referrer for view in stored.rows(engine)] == ["news.example"]
    http.post("/v1/beacon", json=beacon(url=first["url"]))
    assert http.get(f"{API}/article?url=/secret-plan").json()["views"] == 1


def test_views_past_the_limit_stay_out_once_removed_although_there_is_room_again(
    engine, site, monkeypatch
):
    monkeypatch.setitem(allowances.LIMITS, "articles", 3)
    Ingest(engine).write(flood := junk(9))
    remove(engine, site, "*")
    Ingest(engine).write([*flood, observation()])
    assert stored.rows(engine, "SELECT url FROM articles") == [(URL,)]


def test_no_view_is_lost_or_left_behind_while_articles_are_merged_and_removed(engine, site):
    stop = threading.Event()

    def ingest():
        worker, sent = Ingest(engine), 0
        while not stop.is_set():
            urls = [f"{URL}/{n}" for n in range(8)] + [f"{SITE}/junk"]
            worker.write([observation(url=url, referrer=urls[sent % 9]) for url in urls])
            sent += 8
        return sent

    ids = publishing.publish(engine, site.id, [{"url": f"{URL}/{n}"} for n in range(8)])
    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(ingest) for _ in range(2)]
        try:
            for source, target in itertools.pairwise(ids):
                corrections.merge(engine, site, source, target)
                remove(engine, site, "/junk")
        finally:
            stop.set()
    remove(engine, site, "/junk")
    by_article = stored.rows(engine, "SELECT article_id, count(*) FROM views GROUP BY 1")
    assert by_article == [(ids[-1], sum(worker.result() for worker in workers))]
    stored.assert_rollups_equal_rows(engine)


def test_a_server_finishes_corrections_that_were_cut_short(engine, site, dwellctl):
    Ingest(engine).write([observation(url=f"{URL}/{n}") for n in range(4)])
    a, b, c, d = publishing.publish(engine, site.id, [{"url": f"{URL}/{n}"} for n in range(4)])
    for targets in {a: b}, {b: None}, {c: d}:
        with engine.begin() as connection:
            epochs.advance(connection)
            retirements.begin(connection, targets)
    assert "cut short" in dwellctl("doctor")
    stored.rows(engine, "UPDATE retired_articles SET created_at = now() - interval '2 minutes'")
    with engine.connect() as connection:
        assert KINDS["correct"].needed_by(connection, timedelta(0))
    runner.run(engine, "correct")
    assert [view.article_id for view in stored.rows(engine)] == [d, d]
    assert stored.count(engine, "articles") == 1


@pytest.mark.parametrize(
    ("devices", "interval"), [(["mobile"] * 2, "hour"), (["mobile", "tv"], "day")]
)
def test_a_pruned_day_is_answered_whole_only_if_a_removal_cannot_be_placed_within_it(
    newsroom, engine, devices, interval
):
    def at(hours):
        moment = (NOW - timedelta(days=5, hours=hours)).timestamp()
        return {"started_at": moment, "seen_at": moment}

    newsroom.sees({"device": "mobile"} | at(0))
    newsroom.sees(*({"url": f"{SITE}/junk", "device": d} | at(n) for n, d in enumerate(devices)))
    list(prune.run(engine, newsroom.site, midnight(NOW, newsroom.site.timezone)))
    remove(engine, newsroom.site, "/junk")
    series = newsroom.ask("series", since="6d", device="mobile", interval="hour")
    assert (series["interval"], sum(point["views"] for point in series["points"])) == (interval, 1)


def test_a_removed_site_leaves_nothing_and_no_replay_brings_it_back(engine, site, dwellctl):
    with engine.begin() as connection:
        sites.add(connection, "other.example")
    worker, kept = Ingest(engine), observation(url="https://other.example/a")
    worker.write(sent := [*junk(5), observation(traits={"a": "\0"}), kept])
    (dwellctl.folder / "views.csv").write_text("url,started_at,dwell\n/b,2026-05-01,9\n")
    dwellctl("import", "views", "views.csv", "--site", site.name)
    dwellctl("token", "create", "--site", site.name)
    dwellctl("site", "remove", site.name, "--everything", "--yes")
    worker.write([*sent, observation()])
    assert "news.example" not in stored.everything(engine)
    for table in "rollups", "segments", "labels", "allowances", "imports", "articles", "views":
        assert stored.count(engine, f"{table} WHERE site_id = {site.id}") == 0
    assert (stored.count(engine), stored.count(engine, "tokens")) == (1, 0)

    dwellctl("site", "add", site.name)
    worker.write([*sent, observation()])
    assert stored.count(engine) == 2


def test_imports_are_listed_and_undone(engine, site, dwellctl, http):
    def load(kind, *rows):
        (dwellctl.folder / f"{kind}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        dwellctl("import", kind, f"{kind}.jsonl")

    def described():
        columns = "url, title, authors, text, origins"
        return stored.rows(engine, f"SELECT {columns} FROM articles ORDER BY id")

    http.post("/v1/beacon", json=beacon(title="Tides", author=["Desk, North", "Desk B"]))
    from_beacons = described()
    load("articles", {"url": URL, "title": "Right", "text": "Right."})
    right = described()
    wrong = {"title": "Wrong", "text": "Wrong.", "author": "Desk C"}
    load("articles", {"url": URL} | wrong, {"url": "/b"} | wrong)
    for _ in range(2):
        load("views", {"url": "/c", "started_at": "2026-05-01", "dwell": 9, "source": "typo"})
    listed = dwellctl.json("import", "list")["imports"]
    assert [(each["number"], each["kind"], each["rows"]) for each in listed] == [
        (3, "views", 1),
        (2, "articles", 2),
        (1, "articles", 1),
    ]
    assert "1 view " in dwellctl("import", "list")
    assert "removes 1 view" in dwellctl("import", "undo", 3, "--dry-run")
    assert "Undo that one first" in dwellctl.error("import", "undo", 1, "--yes")
    for number in 3, 2:
        dwellctl("import", "undo", number, "--yes")
    assert (described(), "typo" in stored.everything(engine)) == (right, False)
    dwellctl("import", "undo", 1, "--yes")
    assert described() == from_beacons
    assert "no import 1" in dwellctl.error("import", "undo", 1, "--yes")


def test_an_import_with_wrong_ids_is_undone_without_a_trace(engine, site, dwellctl, http):
    def listed():
        return {
            each["url"]: each["views"] for each in http.get(f"{API}/articles").json()["articles"]
        }

    publishing.publish(engine, site.id, [{"url": URL, "cms_id": "0"}])
    Ingest(engine).write([observation(url=SITE + path) for path in ("/a", "/b", "/c")])
    before = listed()
    rows = "".join(f"{path},0,2026-05-01,9\n" for path in ("/new", "/a", "/b", "/c"))
    (dwellctl.folder / "views.csv").write_text("url,article_id,started_at,dwell\n" + rows)
    assert "articles merge): 2." in dwellctl("import", "views", "views.csv")
    (dwellctl.folder / "articles.csv").write_text("url,article_id,title,text\n/typo,0,,\n")
    dwellctl("import", "articles", "articles.csv")
    assert f"{SITE}/typo" in listed()
    dwellctl("prune", "--older-than", "2026-06-01")
    dwellctl("import", "undo", 2, "--yes")
    assert "4 of them are on pruned days" in dwellctl("import", "undo", 1, "--yes")
    assert listed() == before


def test_doctor_finds_what_earlier_rules_stored_and_cleaning_keeps_every_view(
    engine, site, dwellctl
):
    as_stored = {
        "1": "/unsubscribe/someone@mail.example",
        "2": "/unsubscribe/someone.else@mail.example",
        "3": f"/reset-password/{HEX}",
        "4": "/a?tblci=1",
        "5": "/malgre%CC%81",
    }
    urls = [SITE + "/", URL, *(f"{SITE}/{key}" for key in as_stored)]
    Ingest(engine).write(
        [observation(url=url, title="Hello", referrer=f"{SITE}/1") for url in urls]
    )
    for key, path in as_stored.items():
        for place in "articles SET url", "article_names SET name", "views SET referrer":
            change = f"UPDATE {place} = :new WHERE {place.split()[-1]} = :old"
            stored.rows(engine, change, new=SITE + path, old=f"{SITE}/{key}")
    searched = "You searched for someone@mail.example"
    headlines = json.dumps([{"title": searched, "since": None}])
    change = "UPDATE articles SET title = :title, headlines = :all WHERE url ~ '/$|else'"
    stored.rows(engine, change, title=searched, all=headlines)
    Ingest(engine).write([observation(traits={"login": "someone@mail.example"})])

    found = dwellctl("doctor")
    assert "7 URLs, titles or traits hold an address" in found
    assert ("2 articles would have another URL" in found, "someone" in found) == (True, False)
    dwellctl(*found.split("→ dwellctl ")[-1].splitlines()[0].split(), "--yes")
    assert not any(word in stored.everything(engine) for word in ("someone", HEX))
    assert "clean" not in dwellctl("doctor")
    listed = dwellctl.json("top")["articles"]
    assert {each["url"].removeprefix(SITE): each["views"] for each in listed} == {
        "/": 1,
        "/a": 3,
        "/malgr%C3%A9": 1,
        "/unsubscribe/(private)": 2,
        "/reset-password/(private)": 1,
    }
    stored.assert_rollups_equal_rows(engine)
