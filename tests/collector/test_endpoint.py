import json
from datetime import UTC, datetime

import pytest

from dwell.collector import beacons
from dwell.core import metrics, records
from dwell.store.publishers import site_rules, sites
from tests.support import serving, stored
from tests.support.pages import SNIPPET
from tests.support.samples import CHROME, URL, beacon


def post(http, body, **headers):
    content = body if isinstance(body, bytes) else json.dumps(body)
    return http.post("/v1/beacon", content=content, headers=headers)


def urls_stored(engine):
    return [row.url for row in stored.rows(engine, "SELECT url FROM articles ORDER BY 1")]


def test_a_beacon_is_in_postgres_when_its_204_arrives(http, engine):
    response = post(http, beacon(top=120), **{"user-agent": CHROME, "content-type": "text/plain"})
    assert response.status_code == 204
    (view,) = stored.rows(engine)
    assert (view.dwell, view.engaged, view.depth, view.top) == (87, 30, 2385, 120)
    assert (view.device, view.source, view.mode_model) == ("desktop", "direct", 1)
    assert view.relative_depth == pytest.approx(2385 / 2200)
    assert view.read > 0.8


def test_the_start_is_the_earliest_receipt_less_its_elapsed_time(engine, site):
    receipts, first = iter([1.8e9 + 13, 1.8e9 + 26, 1.8e9 + 500]), beacon()
    with serving.client(engine, clock=lambda: next(receipts)) as http:
        for seq, elapsed in (1, 10), (2, 25), (3, 40):
            post(http, first | {"seq": seq, "elapsed": elapsed})
    assert stored.rows(engine)[0].started_at == datetime.fromtimestamp(1.8e9 + 1, UTC)


@pytest.mark.parametrize("dwell", ["1.7e9", "NaN", "1e999", "-1", '"12"', "null"])
def test_an_impossible_dwell_is_refused_with_the_rest_of_its_request(http, engine, dwell):
    body = json.dumps([beacon(), beacon(dwell="?")]).replace('"?"', dwell)
    response = post(http, body.encode())
    assert response.status_code == 400
    assert response.headers["access-control-allow-origin"] == "*"
    assert ("malformed" if dwell == "NaN" else "$[1].dwell") in response.json()["error"]
    assert stored.count(engine) == stored.count(engine, "rollups") == 0


def test_malformed_and_oversized_requests_get_their_reasons(http, engine):
    nested = json.dumps(beacon(extra="?")).replace('"?"', "[" * 100_000).encode()
    for body, status, reason in [
        (b"", 400, "empty"),
        (b'{"title": "\xff"}', 400, "Not a beacon"),
        (nested, 400, "Not a beacon"),
        (beacon(v=2), 400, "$.v"),
        (beacon(view="7"), 400, "UUID"),
        (beacon(url="ftp://news.example/"), 400, "http"),
        (beacon(traits="x"), 400, "traits"),
        ([beacon()] * 501, 413, "500"),
        (b" " * (beacons.MAX_BYTES + 1), 413, "bytes"),
    ]:
        response = post(http, body)
        assert (response.status_code, reason in response.json()["error"]) == (status, True), reason
    chunked = http.post("/v1/beacon", content=iter([b" " * 1_000_000] * 3))
    assert chunked.status_code == 413
    assert http.get("/v1/beacon").status_code == 405
    assert stored.count(engine) == 0


def test_five_hundred_beacons_go_in_one_request(http, engine):
    assert post(http, [beacon() for _ in range(500)]).status_code == 204
    assert stored.count(engine) == 500


def test_engaged_time_a_hair_over_dwell_is_held_to_it(http, engine):
    post(http, beacon(dwell=12.0, engaged=12.04))
    assert stored.rows(engine)[0].engaged == 12


def test_only_a_sites_own_hosts_may_post_for_it(http, engine):
    with engine.begin() as connection:
        sites.add(connection, "other.example")
    unknown = post(http, [beacon(), beacon(url="https://stranger.example/")])
    assert (unknown.status_code, "site add stranger.example" in unknown.text) == (403, True)
    for origin in "https://other.example", "https://news.example.evil.example", "junk":
        assert post(http, beacon(), origin=origin).status_code == 403
    assert stored.count(engine) == 0
    for origin in "null", "http://www.news.example:8080", "https://m.news.example":
        assert post(http, beacon(), origin=origin).status_code == 204


def test_a_site_takes_beacons_the_moment_it_is_added(http, engine):
    new = beacon(url="https://new.example/")
    assert post(http, new).status_code == 403
    with engine.begin() as connection:
        sites.add(connection, "new.example")
    assert post(http, new).status_code == 204


def test_a_page_already_seen_follows_a_change_to_its_site(http, engine, site):
    assert post(http, beacon(), origin="https://news.example").status_code == 204
    assert post(http, beacon(), origin="https://stranger.example").status_code == 403
    with engine.begin() as connection:
        site_rules.exclude_paths(connection, site, ["/a"], [])
    post(http, beacon(url="https://stranger.example/"))  # which has the sites read again
    assert post(http, beacon(), origin="https://news.example").status_code == 204
    assert stored.count(engine) == 1


def test_the_canonical_link_wins_only_on_the_same_site(http, engine):
    post(http, beacon(url=URL + "/amp/", canonical=URL))
    post(http, beacon(url="https://news.example/wire", canonical="https://agency.example/1"))
    post(http, beacon(url="https://news.example/z", canonical="nonsense"))
    assert urls_stored(engine) == [URL, "https://news.example/wire", "https://news.example/z"]


def test_crawlers_and_previews_get_204_and_are_counted_but_not_stored(http, engine):
    before = {
        reason: metrics.DROPPED.labels(reason)._value.get() for reason in ("crawler", "preview")
    }
    assert post(http, beacon(), **{"user-agent": CHROME + " Chrome-Lighthouse"}).status_code == 204
    assert post(http, beacon(url=URL + "?preview=true")).status_code == 204
    assert stored.count(engine) == 0
    for reason, count in before.items():
        line = f'dwell_beacons_dropped_total{{reason="{reason}"}} {count + 1}'
        assert line in http.get("/metrics").text


def test_a_nul_in_any_text_costs_no_view(http, engine):
    names = ("title", "author", "section", "published_at", "reader", "referrer", "canonical")
    odd = [beacon(**{name: "a\0b"}) for name in names]
    odd += [beacon(traits={"a\0": "\0b"}), beacon(url=URL + "?utm_source=%00\0&q=%00")]
    assert post(http, odd).status_code == 204
    assert (stored.count(engine), stored.count(engine, "set_aside")) == (len(odd), 0)


def test_half_an_emoji_in_any_text_costs_no_view(http, engine):
    names = ("title", "author", "section", "published_at", "reader", "referrer", "canonical")
    halves = [beacon(**{name: "a\udf0a"}) for name in names]
    halves += [beacon(traits={"\ud83c": "\ud83c"}), beacon(url=URL + "\ud83c")]
    whole = beacon(url=URL + "/b", title="\\ud83c 🌊\ud83c")
    assert post(http, [*halves, whole]).status_code == 204
    assert stored.count(engine) == len(halves) + 1
    assert ("\\ud83c 🌊\ufffd",) in stored.rows(engine, "SELECT title FROM articles")


def test_odd_or_surplus_traits_are_dropped_and_the_view_is_kept(http, engine):
    post(http, beacon(traits={"roles": ["editor"]} | {str(n): "x" for n in range(11)}))
    assert stored.rows(engine)[0].traits == {str(n): "x" for n in range(10)}


def test_nothing_personal_reaches_the_sink(engine, site):
    written = []
    personal = beacon(
        url=URL + "?email=someone@mail.example",
        referrer="https://search.example/?q=someone",
        reader="someone",
        traits={"subscriber": True, "age": 30},
    )
    with serving.client(engine, written.extend) as http:
        post(http, personal, **{"user-agent": CHROME, "x-forwarded-for": "198.51.100.7"})
    (record,) = records.encode(written)
    assert not any(secret in record for secret in (b"someone", b"198.51", b"127.0", b"Chrome"))
    assert len(written[0].reader) == 32
    assert written[0].traits == {"subscriber": "true", "age": "30"}


def test_a_flood_from_one_address_is_limited_and_its_neighbours_are_not(engine, site):
    with serving.client(engine, lambda _: None, clock=lambda: 1.8e9) as http:
        flood = [
            post(http, [beacon()] * 500, **{"x-forwarded-for": "198.51.100.7"}) for _ in range(25)
        ]
        assert [response.status_code for response in flood] == [204] * 24 + [429]
        assert flood[-1].headers["retry-after"] == "60"
        for reader in range(200):
            assert (
                post(http, beacon(), **{"x-forwarded-for": f"203.0.113.{reader}"}).status_code
                == 204
            )


def test_with_postgres_down_beacons_get_503_until_it_is_back(http, postgres, database_url):
    with postgres.outage(database_url):
        refused = post(http, beacon())
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
        assert http.get("/v1/sites/news.example/summary").status_code == 503
    assert post(http, beacon()).status_code == 204


def test_another_sink_outlasts_postgres_for_the_sites_already_known(
    engine, site, postgres, database_url
):
    with serving.client(engine, lambda _: None) as http, postgres.outage(database_url):
        assert post(http, beacon(reader="r1")).status_code == 204
        assert post(http, beacon(url="https://unknown.example/")).status_code == 503


def test_the_snippet_is_served_compressed_and_cacheable(http):
    response = http.get("/dwell.js")
    assert (response.text, response.headers["content-encoding"]) == (SNIPPET.read_text(), "gzip")
    assert (
        http.get("/dwell.js", headers={"if-none-match": response.headers["etag"]}).status_code
        == 304
    )
