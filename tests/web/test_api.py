import csv
import io
import json

import msgspec
import pytest

from dwell.core.modes import MODES
from dwell.store.publishers import sites, tokens
from dwell.web import access, queries
from tests.support import stored
from tests.support.samples import URL, beacon

SITE = "/v1/sites/news.example"
# Every route that reads, and the command that gives the same object.
COMMANDS = {
    f"article?url={URL}&since=today&compare=true": f"article {URL} --since today --compare",
    "summary?device=other": "summary --device other",
    "articles?since=all&q=tides&limit=1": "top --since all --q tides --limit 1",
    "breakdown?by=trait&since=all": "breakdown trait --since all",
    f"series?url={URL}": f"series --url {URL}",
    f"drop-off?url={URL}": f"drop-off {URL}",
    "standouts?since=all": "standouts --since all",
    "models": "model list",
}
ROUTES = [*(f"{SITE}/{route}" for route in (*COMMANDS, "now", "live", "status")), "/metrics"]


def test_every_query_needs_a_valid_token_for_its_site(http, engine):
    with engine.begin() as connection:
        foreign = tokens.create(connection, sites.add(connection, "other.example"))
    for header, status in ("", 401), ("Bearer wrong", 401), (f"Bearer {foreign}", 403):
        for route in ROUTES:
            assert http.get(route, headers={"authorization": header}).status_code == status, route
    as_foreigner = {"authorization": f"Bearer {foreign}"}
    assert http.get("/v1/sites/other.example/summary", headers=as_foreigner).status_code == 200
    assert http.get("/v1/sites/absent.example/summary", headers=as_foreigner).status_code == 403
    assert foreign not in str(stored.rows(engine, "SELECT * FROM tokens"))


def test_the_list_of_routes_here_is_whole():
    tested = {route.partition("?")[0].replace("news.example", "{site}") for route in ROUTES}
    assert {route.path for route in queries.router.routes} < tested


def test_one_site_cannot_be_asked_for_anothers_article(http, engine):
    http.post("/v1/beacon", json=beacon())
    with engine.begin() as connection:
        sites.add(connection, "other.example")
    assert http.get("/v1/sites/other.example/article", params={"url": URL}).status_code == 404


def test_the_api_and_the_cli_give_the_same_objects(http, dwellctl):
    http.post(
        "/v1/beacon", json=[beacon(title="<img src=x onerror=alert(1)>\x1b[2J"), beacon(dwell=4)]
    )
    article = http.get(
        "/v1/sites/www.m.news.example/article", params={"url": URL + "/?utm_source=x"}
    )
    assert article.json() == dwellctl.json("article", "news.example/a")
    assert article.json()["title"] == "<img src=x onerror=alert(1)>\x1b[2J"
    assert http.get(f"{SITE}/summary").json() == dwellctl.json("summary")
    assert http.get(f"{SITE}/articles?since=all").json() == dwellctl.json("top", "--since", "all")


@pytest.mark.parametrize(
    ("route", "status", "reason"),
    [
        (f"{SITE}/article", 400, "url"),
        (f"{SITE}/article?url=https://news.example/%00?a=%00", 404, "no article"),
        (f"{SITE}/articles?limit=many", 400, "limit"),
        (f"{SITE}/summary?from=1h", 400, "since, until"),
        (f"{SITE}/summary?platform=ios&platform=web", 400, "platform takes one value"),
        (f"{SITE}/summary?since=%00", 400, "since"),
        (f"{SITE}/summary?section=%00", 400, "section"),
        (f"{SITE}/summary?trait=subscriber", 400, "NAME=VALUE"),
        (f"{SITE}/summary?compare=true", 400, "Give since"),
        (f"{SITE}/breakdown?by=colour", 400, "section, author"),
        (f"{SITE}/series?since=2000-01-01&interval=hour", 400, "longer interval"),
        (f"{SITE}/articles?offset=-1", 400, "offset"),
        (f"{SITE}/articles?format=csv&table=site", 400, "articles, pages"),
        ("/v1/sites/%00/summary", 400, "host"),
        ("/v1/sites/absent.example/summary", 404, "dwellctl site add absent.example"),
    ],
)
def test_a_bad_question_gets_its_status_and_a_reason(http, route, status, reason):
    response = http.get(route)
    assert response.status_code == status
    assert reason in response.json()["error"]


def test_the_live_feed_follows_a_reader_coming_and_going(http):
    with http.stream("GET", f"{SITE}/live") as feed:
        assert feed.headers["content-type"].startswith("text/event-stream")
        events = (json.loads(line[6:]) for line in feed.iter_lines() if line.startswith("data: "))
        assert next(events)["reading_now"] == 0
        arrival = beacon(visible=True)
        http.post("/v1/beacon", json=arrival)
        assert next(event for event in events if event["reading_now"])["articles"][0]["url"] == URL
        http.post("/v1/beacon", json=arrival | {"seq": 2, "visible": False})
        assert next(event for event in events if not event["reading_now"])["articles"] == []


def test_each_answer_is_as_described_and_is_the_clis_too(http, dwellctl, engine):
    kinds = [{"dwell": 3}, {}, {"gated": True}]
    views = [
        beacon(url=URL + "a" * n, title="Tides", traits={"plan": "free"}, **kinds[n % 2 * (m % 3)])
        for n in range(4)
        for m in range(60)
    ]
    http.post("/v1/beacon", json=[*views, beacon(visible=True, url=URL + "/open")])
    shapes = {
        route.path.rpartition("/")[2]: route.response_model for route in queries.router.routes
    }
    for route in (*COMMANDS, "now", "status"):
        answer = http.get(f"{SITE}/{route}").json()
        typed = msgspec.convert(answer, shapes[route.partition("?")[0]])
        assert json.loads(msgspec.json.encode(typed)) == answer
        if route in COMMANDS:
            # The two may be asked either side of a quarter of an hour.
            ours = dwellctl.json(*COMMANDS[route].split())
            assert ours == answer or ours == http.get(f"{SITE}/{route}").json()
    document = http.get("/openapi.json").json()
    described = document["paths"]["/v1/sites/{site}/articles"]["get"]
    schemas = document["components"]["schemas"]
    assert list(schemas["Mix"]["properties"]) == list(MODES)
    assert set(schemas["Summary"]["properties"]) - set(schemas["Summary"]["required"]) == {"before"}
    assert {"Articles", "Forecast", "Predictions", "Published", "Error"} < schemas.keys()
    assert {"since", "trait", "offset", "format"} < {p["name"] for p in described["parameters"]}


def test_pages_of_a_list_make_up_the_whole_and_a_download_has_it_all(http):
    http.post("/v1/beacon", json=[beacon(url=f"{URL}/{n % 25}") for n in range(60)])
    seen, offset = [], 0
    while offset is not None:
        page = http.get(f"{SITE}/articles", params={"limit": 10, "offset": offset}).json()
        seen, offset = seen + [entry["url"] for entry in page["articles"]], page["next_offset"]
        assert page["total"] == 25
    download = http.get(f"{SITE}/articles?format=csv").content.decode("utf-8-sig")
    assert [row["url"] for row in csv.DictReader(io.StringIO(download))] == seen
    assert len(set(seen)) == 25


def test_an_empty_download_has_the_header_of_a_full_one(http):
    routes = ["articles?", "articles?compare=1&", "breakdown?by=device&", "series?", "now?"]

    def headers():
        downloads = (http.get(f"{SITE}/{route}format=csv").text.splitlines() for route in routes)
        return [(header, len(rows)) for header, *rows in downloads]

    empty = headers()
    http.post("/v1/beacon", json=beacon(visible=True))
    assert [(header, rows + 1) for header, rows in empty] == headers()
    assert "read_usual" in http.get(f"{SITE}/standouts?format=csv").text


def test_a_slow_statement_is_cancelled_with_a_reason(http, engine, monkeypatch):
    monkeypatch.setattr(access, "TIMEOUT_SECONDS", 0.2)
    with engine.begin() as connection:
        connection.exec_driver_sql("LOCK rollups")
        response = http.get(f"{SITE}/summary")
    assert (response.status_code, response.json()["error"][:14]) == (504, "That took over")


def test_revoking_a_token_ends_its_live_feed(http, engine):
    with http.stream("GET", f"{SITE}/live") as feed:
        lines = feed.iter_lines()
        next(lines)
        stored.rows(engine, "DELETE FROM tokens")
        assert "event: revoked" in list(lines)
