"""One story is one article, whatever its URL and whoever describes it."""

import pytest

from dwell.core import stories
from dwell.store.publishers import tokens
from tests.support import stored
from tests.support.processes import eventually
from tests.support.samples import URL, beacon

SITE = "https://news.example"
API = "/v1/sites/news.example"


@pytest.fixture
def send(http):
    def send(*changes, **headers):
        given = [beacon(**each) for each in changes]
        return http.post("/v1/beacon", json=given, headers=headers).status_code

    return send


@pytest.fixture
def listed(http):
    def listed(name="views", table="articles"):
        entries = http.get(f"{API}/articles").json()[table]
        return {entry["url"].removeprefix(SITE): entry[name] for entry in entries}

    return listed


@pytest.mark.parametrize("seen_before_the_put", [0, 2])
def test_a_story_whose_slug_changes_stays_one_article(http, engine, send, seen_before_the_put):
    old, new = f"{SITE}/old", f"{SITE}/new"
    put = [{"url": old, "article_id": 17, "title": "Old"}]
    http.put(f"{API}/articles", json=put, headers=(writing := _writing(engine)))
    send(*[{"url": old}] * 3, *[{"url": new}] * seen_before_the_put)
    put = [{"url": new, "article_id": 17, "title": "New"}]
    assert http.put(f"{API}/articles", json=put, headers=writing).json() == {"articles": 1}
    send({"url": old}, {"url": new})
    for name in old, new, "17":
        found = http.get(f"{API}/article", params={"url": name}).json()
        assert (found["url"], found["title"], found["views"]) == (
            new,
            "New",
            5 + seen_before_the_put,
        )
    assert [headline["title"] for headline in found["headlines"]] == ["Old", "New"]

    http.put(f"{API}/articles", json=[{"url": old, "article_id": 18}], headers=writing)
    send({"url": old})
    assert http.get(f"{API}/article?url=18").json()["views"] == 1
    stored.assert_rollups_equal_rows(engine)


def test_a_story_never_takes_the_home_page_with_it(http, engine, send, listed):
    send({"url": SITE}, {}, {})
    for url in "/a", "/", "/b":
        http.put(f"{API}/articles", json=[{"url": url, "article_id": 60}], headers=_writing(engine))
        assert http.get(f"{API}/article?url=60").json()["url"] == SITE + url
    assert listed() == {"/": 1, "/a": 2}


def _writing(engine):
    with engine.begin() as connection:
        return {"authorization": f"Bearer {tokens.create(connection, writes=True)}"}


def test_an_id_with_many_urls_is_taken_for_a_mistake(http, engine):
    put = [{"url": f"/{n}", "article_id": "sport"} for n in range(11)]
    refusal = http.put(f"{API}/articles", json=put, headers=_writing(engine)).json()["error"]
    assert ("comes with 11 URLs" in refusal, stored.count(engine, "articles")) == (True, 0)


@pytest.mark.parametrize(
    ("url", "canonical", "previous", "story"),
    [
        ("/tides", "/", None, "/tides"),
        ("/de/gezeiten", "/de", None, "/de/gezeiten"),
        ("/?p=12", "/", None, "/?p=12"),
        ("/science/why-tides-turn", "/science", None, "/science/why-tides-turn"),
        ("/biz/markets", "/biz", None, "/biz/markets"),
        ("/biz/2027/01/rates", "/biz", None, "/biz/2027/01/rates"),
        ("/tides/page/2/amp", "/tides", None, "/tides"),
        ("/story/p2", None, "/story", "/story"),
        ("/s1/4", "/s1/4", "/s1/3", "/s1/4"),
        ("/index.html", "/", None, "/"),
        ("/?edition=uk", "/", None, "/"),
        ("/tides/amp", "/tides", None, "/tides"),
        ("/q/123/why-tides-turn", "/q/123", None, "/q/123"),
        ("/long/2", "/long", None, "/long"),
        ("/long/2", None, "/long", "/long"),
        ("/long/3", "/long/3", "/long/2", "/long"),
        ("/long?page=2", None, "/long", "/long"),
        ("/long?page=2", None, "/long?page=1", "/long"),
        ("/read?id=7&page=3&x=1", None, "/read?id=7&page=2&x=1", "/read?id=7&x=1"),
        ("/long/page/2", None, "/long", "/long"),
        ("/lang/seite-3", None, "/lang/seite-2", "/lang"),
        ("/long_2.html", None, "/long.html", "/long.html"),
        ("/long/2", None, None, "/long/2"),
        # Blogs name the story before as rel=prev.
        ("/post/12", None, "/post/11", "/post/12"),
        ("/?p=12", None, "/?p=11", "/?p=12"),
        ("/2026/05/12", None, "/2026/05/11", "/2026/05/12"),
        ("/tides-2", None, "/tides", "/tides-2"),
        ("/b", None, "/a", "/b"),
    ],
)
def test_which_story_a_page_shows(url, canonical, previous, story):
    given = (path and SITE + path for path in (url, canonical, previous))
    assert stories.shown(*given, is_story=True) == SITE + story


def test_stories_whose_canonical_link_is_the_home_page_stay_themselves(send, listed):
    send(
        {"url": SITE, "title": "Home", "length": 0},
        {"url": f"{SITE}/b", "length": 0, "canonical": SITE},
    )
    send(*[{"title": "Tides", "canonical": SITE, "hints": {"article": True}}] * 5)
    assert (listed("title"), listed("title", "pages")) == ({"/a": "Tides"}, {"/": "Home"})


def test_turning_a_page_is_no_recirculation_but_leaving_from_it_is(send, listed):
    send({}, {"url": f"{URL}?page=2", "referrer": URL, "hints": {"prev": URL}})
    send({"url": f"{URL}/3", "referrer": f"{URL}?page=2", "canonical": URL}, {})
    assert (listed(), listed("recirculation")) == ({"/a": 4}, {"/a": 0})
    send({"url": f"{SITE}/b", "referrer": f"{URL}/3"})
    assert listed("recirculation")["/a"] == 0.25


def test_parameters_and_spellings_that_name_no_other_page(send, listed):
    queries = "app=ios&webview=1 _bhlid=1 ml_subscriber=1 tblci=1 dicbo=1 xmt=1 __cf_chl_tk=1 m=1"
    send(*({"url": f"{URL}?{query}"} for query in queries.split()), {"url": f"{URL}?app=blog"})
    send({"url": f"{SITE}/malgr%C3%A9?q=%C3%A9"}, {"url": f"{SITE}/malgre%CC%81?q=e%CC%81"})
    assert listed() == {"/a": 8, "/a?app=blog": 1, "/malgr%C3%A9?q=%C3%A9": 2}


def test_an_operator_can_name_parameters_and_networks(send, listed, dwellctl, http, engine):
    added = ["--ignore-parameter", "AB_*", "--exclude-network", "192.0.2.0/24"]
    dwellctl("site", "add", "news.example", *added, "--exclude-network", "2001:db8::/32")
    send({"url": "https://unknown.example/"})  # which has the sites read again
    for address in "192.0.2.7:5555", "::ffff:192.0.2.7", "[2001:db8::1]:44", "192.0.3.7":
        given = {"url": f"{URL}?ab_test=1&id=2", "referrer": f"{SITE}/b?ab_x=2"}
        assert send(given, **{"x-forwarded-for": address}) == 204
    assert listed() == {"/a?id=2": 1}
    assert http.get(f"{API}/article", params={"url": "/a?id=2&ab_y=3"}).json()["views"] == 1
    eventually(lambda: stored.count(engine, "tallies WHERE outcome = 'staff' AND count = 3"))
    assert "192.0.2.0/24" in dwellctl.error("site", "add", "news.example", "--exclude-network", "x")


@pytest.mark.parametrize(
    ("origin", "path", "canonical", "title"),
    [
        ("https://news-example.translate.goog", "/a?_x_tr_sl=en&_x_tr_tl=de", URL, None),
        ("https://www-news-example.translate.goog", "/a?_x_tr_sl=en", None, None),
        ("https://translated.turbopages.org", "/proxy_u/en-ru/https/news.example/a", URL, None),
        ("https://news-example.cdn.ampproject.org", "/c/s/news.example/amp/a", URL, "Tides"),
        ("capacitor://localhost", "/story/17", URL, "Tides"),
    ],
)
def test_a_translator_a_cache_or_an_app_shows_the_sites_article(
    send, listed, origin, path, canonical, title
):
    given = {"url": origin + path, "canonical": canonical, "title": "Tides"}
    assert send(given, origin=origin) == 204
    assert send(given, origin="https://scraper.example") == 403
    assert (listed(), listed("title")) == ({"/a": 1}, {"/a": title})


@pytest.mark.parametrize("origin", ["https://scraper.example", "http://localhost:3000"])
def test_any_other_copy_is_refused(send, origin):
    assert send({"url": f"{origin}/a", "canonical": URL}, origin=origin) == 403


def test_a_click_from_another_url_of_a_story_is_credited_to_it(send, listed):
    send({"url": "https://m.news.example/a?from=17", "canonical": URL})
    send({"url": f"{SITE}/b", "referrer": "https://m.news.example/a?from=17"})
    assert listed("recirculation")["/a"] == 1


def test_a_strangers_canonical_link_cannot_take_in_another_storys_views(send, listed):
    send({"url": f"{SITE}/b", "canonical": URL})
    send({"url": f"{SITE}/b"})
    assert listed() == {"/a": 1, "/b": 1}


def test_a_reload_is_no_second_click(send, listed, engine):
    clicked = {"url": f"{SITE}/b", "referrer": URL}
    send(*[{}] * 4, clicked, *[clicked | {"revisit": True}] * 2)
    assert (listed("recirculation")["/a"], listed()["/b"]) == (0.25, 3)


def test_a_frame_within_the_site_is_no_view_but_one_elsewhere_is(send, listed):
    for top in "https://m.news.example", "https://partner.example":
        send({"hints": {"framed_by": top}})
    assert listed() == {"/a": 1}


def test_a_page_that_is_not_found_is_a_broken_link_and_no_article(send, listed, http):
    send({"title": "Tides"})
    send(*[{"title": "Sorry", "hints": {"status": 404}, "canonical": SITE}] * 6)
    send({"url": f"{URL}#(broken)"})
    assert http.get(f"{API}/articles?limit=1").json()["total"] == 1
    send({"url": f"{SITE}/typo", "title": "Page not found", "referrer": URL})
    assert (listed(), listed("title"), listed("recirculation")) == (
        {"/a": 1},
        {"/a": "Tides"},
        {"/a": 0},
    )
    assert (listed(table="pages"), listed(table="broken_links")) == ({}, {"/a": 7, "/typo": 1})
    assert http.get(f"{API}/article?url=/typo").status_code == 404


@pytest.mark.parametrize("hints", [7, "x", [], {"status": "x"}, {"prev": "\0", "new": 1}])
def test_odd_hints_cost_no_view(send, hints):
    assert send({"hints": hints, "revisit": hints}) == 204
