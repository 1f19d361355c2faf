"""From a real browser, and from real views, through every process to a query."""

import csv
import random
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from dwell.core.modes import MODES
from dwell.models.modes import starter
from dwell.models.modes.measures import Measures
from dwell.store.postgres import locks
from tests.support import pages, real_pages, stored
from tests.support.processes import eventually
from tests.support.samples import READ, beacon


@pytest.fixture(params=["through Kafka", "with no broker"])
def collector(request, dwellctl):
    settings = {}
    if request.param == "through Kafka":
        settings = request.getfixturevalue("kafka").env
        dwellctl.start("worker", **settings)
    return dwellctl.start("collect", "--port", 0, **settings).address


def read_and_check(reader, dwellctl, url, length):
    """Read for 60 s, scrolling 2,400 px, then sit still for 27 s."""
    reader.read(60, scroll=80)
    reader.wait(27)
    eventually(lambda: dwellctl.json("summary")["reading_now"] == 1)
    reader.page.goto("about:blank")
    eventually(lambda: dwellctl.json("summary")["scored"] == 1)

    answer = dwellctl.json("article", url)
    assert (answer["views"], answer["reading_now"], answer["depth_mean"]) == (1, 0, 3200)
    assert answer["dwell_mean"] == pytest.approx(87, abs=1)
    assert answer["engaged_mean"] == pytest.approx(63, abs=1)
    (expected,) = starter.mixture().posteriors(Measures.of([87], [63], [3200], [800], [length]))
    assert max(answer["modes"], key=answer["modes"].get) == MODES[expected.argmax()] == "read"
    assert "87 s, engaged 63 s, depth 3,200 px" in dwellctl("article", url)


def test_a_reader_of_a_real_page_shows_in_the_cli(browser, collector, dwellctl, real_data):
    dwellctl("site", "add", "127.0.0.1")
    path = real_data / "pages/lemonde-1.html"
    with pages.reading(browser) as reader:
        real_pages.open_page(reader, path, f"{collector}/dwell.js")
        top, bottom = real_pages.text_span(reader.page, path)
        read_and_check(reader, dwellctl, reader.page.url, bottom - top)


def test_a_reader_of_a_plain_page_shows_in_the_cli(browser, collector, dwellctl):
    dwellctl("site", "add", "127.0.0.1")
    with pages.reading(browser) as reader:
        tag = f"<script defer src={collector}/dwell.js></script>"
        reader.open(pages.document(pages.article(3200)), tag=tag)
        read_and_check(reader, dwellctl, reader.page.url, 3200)


def running_beacons(row, chance):
    final = {name: float(row[name]) for name in READ}
    view, steps = str(uuid.UUID(int=chance.getrandbits(128))), chance.randint(1, 4)
    for seq in range(1, steps + 1):
        so_far = {name: final[name] * (seq / steps) for name in ("dwell", "engaged", "depth")}
        sent = beacon(view=view, seq=seq, url=row["url"], visible=seq < steps, **final | so_far)
        yield from [sent | {"elapsed": sent["dwell"]}] * chance.randint(1, 2)


def test_real_views_as_shuffled_beacons_give_the_totals_of_their_import(
    dwellctl, engine, kafka, postgres, real_data
):
    path, chance = real_data / "site-2022/views.csv", random.Random(0)
    with path.open() as file:
        beacons = [sent for row in csv.DictReader(file) for sent in running_beacons(row, chance)]
    chance.shuffle(beacons)

    def set_up():
        dwellctl("site", "add", "site.example")
        dwellctl("modes", "import", real_data / "published-modes/reads_balanced_gmm.pickle")

    def totals():
        top = dwellctl.json("top", "--since", "all", "--limit", 1000)
        return dwellctl.json("summary"), {e["url"]: e for e in top["articles"] + top["pages"]}

    set_up()
    address = dwellctl.start("collect", "--port", 0, **kafka.env).address
    dwellctl.start("worker", **kafka.env)
    with httpx.Client(base_url=address, trust_env=False) as http:
        for start in range(0, len(beacons), 50):
            assert http.post("/v1/beacon", json=beacons[start : start + 50]).status_code == 204
    closed = "SELECT count(*) FROM views WHERE NOT visible"
    eventually(lambda: stored.rows(engine, closed) == [(1914,)], 60)
    summary, by_url = totals()
    stored.assert_rollups_equal_rows(engine)

    with postgres.database() as dwellctl.env["DWELL_DATABASE_URL"]:
        set_up()
        dwellctl("import", "views", path)
        assert totals() == (summary, by_url)
    assert (summary["views"], summary["scored"]) == (1914, 1845)
    shares = [0.5458, 0.0099, 0.2053, 0.0767, 0.0428, 0.1195]
    assert list(summary["modes"].values()) == pytest.approx(shares, abs=5e-5)
    print(f"{len(beacons)} beacons, {len(by_url)} pages, {summary}")


def test_sigterm_answers_the_requests_under_way_before_it_stops(dwellctl, engine, site):
    server = dwellctl.start("serve", "--port", 0)
    url = f"{server.address}/v1/beacon"
    with ThreadPoolExecutor() as pool:
        with engine.begin() as connection:
            locks.pause_scoring(connection)
            answer = pool.submit(httpx.post, url, json=beacon(), trust_env=False)
            eventually(
                lambda: stored.count(engine, "pg_locks WHERE NOT granted AND locktype = 'advisory'")
            )
            server.process.terminate()
            with pytest.raises(subprocess.TimeoutExpired):
                server.process.wait(0.5)
        assert answer.result().status_code == 204
    assert (server.process.wait(10), stored.count(engine)) == (0, 1)
    assert stored.rows(engine, "SELECT outcome, count FROM tallies") == [("accepted", 1)]
