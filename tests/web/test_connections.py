"""What one connection, or a few, can make the server hold."""

import contextlib
import json
import socket

import pytest

from dwell.collector import beacons, endpoint
from dwell.web import connections
from tests.support import stored
from tests.support.processes import eventually
from tests.support.samples import beacon

HEAD = b"POST /v1/beacon HTTP/1.1\r\nHost: stats.news.example\r\n"


@pytest.fixture
def connect(http):
    with contextlib.ExitStack() as stack:

        def connect(opening=b""):
            address = "127.0.0.1", http.base_url.port
            line = stack.enter_context(socket.create_connection(address, timeout=5))
            line.sendall(opening)
            return line

        yield connect


def status(line):
    return int(line.recv(1000)[9:12])


def test_a_request_that_dawdles_is_ended_and_an_idle_or_listening_one_is_not(
    connect, http, monkeypatch
):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.3)
    body = json.dumps(beacon()).encode()
    whole = HEAD + b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
    idle, second = connect(whole), connect(whole + HEAD)
    assert status(idle) == status(second) == 204
    with http.stream("GET", "/v1/sites/news.example/live") as feed:
        slow = [connect(), connect(HEAD), connect(HEAD + b"Content-Length: 99\r\n\r\n{"), second]
        assert [status(line) for line in slow] == [408] * 4
        lines = feed.iter_lines()
        assert [bool(next(lines)) for _ in range(5)] == [True, False, True, False, True]
    idle.sendall(whole)
    assert status(idle) == 204


def test_endless_headers_are_refused(connect):
    assert status(connect(HEAD + b"X: " + b"x" * connections.MAX_HEAD_BYTES)) == 431


def test_large_bodies_share_a_bound_that_never_crowds_out_a_browser(connect, http):
    large = HEAD + b"Content-Length: %d\r\n\r\n[" % beacons.MAX_BYTES
    holding = [connect(large) for _ in range(endpoint.MAX_LARGE_BYTES // beacons.MAX_BYTES)]
    assert http.post("/v1/beacon", json=beacon()).status_code == 204
    assert status(connect(large)) == 503
    for line in holding:
        line.close()
    eventually(lambda: http.post("/v1/beacon", json=[beacon()] * 99).status_code == 204)


def test_malformed_bodies_count_towards_the_rate_by_their_size(http):
    stranger = {"x-forwarded-for": "203.0.113.9"}
    junk = b"x" * beacons.MAX_BYTES
    # A minute may end in the middle, so there are enough for two.
    assert {
        http.post("/v1/beacon", content=junk, headers=stranger).status_code for _ in range(25)
    } == {400, 429}


def test_excluded_paths_are_dropped_and_their_neighbours_are_not(http, engine, site, dwellctl):
    dwellctl("site", "add", "news.example", "--exclude", "/my account/", "--exclude", "/*/print")
    # An unknown host makes the collector read the sites again.
    http.post("/v1/beacon", json=beacon(url="https://absent.example/"))
    paths = [
        "/my%20account",
        "/my account/bills",
        "/my account?tab=2",
        "/a/print/",
        "/my accountant",
        "/print",
    ]
    sent = [beacon(url="https://news.example" + path) for path in paths]
    sent += [beacon(url="https://news.example//My Account/x")]
    sent += [
        beacon(url="https://news.example/print", referrer="https://news.example/my account/jo")
    ]
    assert http.post("/v1/beacon", json=sent).status_code == 204
    (dwellctl.folder / "views.csv").write_text("url,started_at,dwell\n/my account/jo,2026-05-01,5")
    assert "excluded paths left out: 1" in dwellctl("import", "views", "views.csv")
    assert {view.referrer for view in stored.rows(engine)} == {None, "news.example"}
    assert sorted(row.url[20:] for row in stored.rows(engine, "SELECT url FROM articles")) == [
        "/my%20accountant",
        "/print",
    ]


def test_health_follows_the_sink_and_metrics_outlast_postgres(http, postgres, database_url):
    assert "dwell_mode_model_version 1.0" in http.get("/metrics").text
    with postgres.outage(database_url):
        failing = http.get("/healthz")
        assert (failing.status_code, failing.json()["status"]) == (503, "failing")
        assert http.post("/v1/beacon", json=beacon()).status_code == 503
        assert 'dwell_beacons_refused_total{reason="unavailable"}' in http.get("/metrics").text
        assert http.get("/metrics", headers={"authorization": "Bearer other"}).status_code == 503
    eventually(lambda: http.get("/healthz").status_code == 200)
