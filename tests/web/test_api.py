import json

import pytest

from dwell.store import sites, tokens
from tests.support import stored
from tests.support.samples import URL, beacon

SITE = "/v1/sites/news.example"
ROUTES = [
    f"{SITE}/article?url={URL}",
    f"{SITE}/summary",
    f"{SITE}/articles",
    f"{SITE}/live",
    "/metrics",
]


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
        (f"{SITE}/summary?since=%00", 400, "since"),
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
