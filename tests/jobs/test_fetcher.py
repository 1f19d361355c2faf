import asyncio
from datetime import timedelta

import httpx
import pytest

from dwell.jobs import downloads, fetcher
from dwell.store.publishers import articles, sites
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.processes import eventually
from tests.support.samples import beacon, observation
from tests.support.web_sites import PAGE, PARAGRAPHS, web_server


@pytest.fixture
def publisher(engine, monkeypatch):
    monkeypatch.setattr(fetcher, "GAP", timedelta(seconds=0.01))
    with web_server() as server:
        with engine.begin() as connection:
            sites.add(connection, "127.0.0.1", ["localhost"])
            sites.set_fetch_origin(connection, "127.0.0.1", server.origin)
        yield server


def fetch(engine, *paths, **view):
    Ingest(engine).write([observation(url=f"https://127.0.0.1{path}", **view) for path in paths])
    asyncio.run(fetcher.catch_up(engine, 20))
    found = stored.rows(engine, "SELECT url FROM articles WHERE text IS NOT NULL")
    return {row.url.removeprefix("https://127.0.0.1") for row in found}


def test_serve_fetches_from_the_registered_origin_whatever_port_the_beacon_names(engine, dwellctl):
    with web_server() as registered, web_server() as other:
        dwellctl("site", "add", registered.origin, "--fetch-text")
        address = dwellctl.start("serve", "--port", 0).address
        httpx.post(
            f"{address}/v1/beacon", json=beacon(url=other.origin + "/a?p=1"), trust_env=False
        )
        (found,) = eventually(
            lambda: stored.rows(engine, "SELECT title, text FROM articles WHERE text > ''")
        )
        assert (registered.asked, other.asked) == (["/a?p=1"], [])
    assert found == ("Tides", "\n\n".join(PARAGRAPHS))


def test_redirects_are_followed_only_within_the_origin(engine, publisher):
    with web_server() as other:
        publisher.pages = {"/moved": "/new", "/away": other.origin, "/loop": "/loop"}
        publisher.pages["/sly"] = other.origin.removeprefix("http:")
        tricks = [f"//127.0.0.1:{other.server_port}/a", f"/@127.0.0.1:{other.server_port}/a"]
        assert fetch(engine, *publisher.pages, *tricks) == {"/moved", *tricks}
        assert other.asked == []


def test_a_page_that_needs_its_trailing_slash_is_found(engine, publisher):
    publisher.pages["/a?p=1"] = ""
    assert fetch(engine, "/a/?p=1") == {"/a?p=1"}
    assert publisher.asked == ["/a?p=1", "/a/?p=1"]


def test_size_and_time_are_limited(engine, publisher, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_SECONDS", 0.5)
    publisher.pages["/huge"] = PAGE + " " * downloads.MAX_BYTES
    assert fetch(engine, "/huge", "/slow", "/a") == {"/a"}


def test_the_rate_holds_across_fetchers_and_a_failure_waits_its_turn(
    engine, publisher, monkeypatch
):
    monkeypatch.setattr(fetcher, "GAP", timedelta(seconds=0.4))
    publisher.pages = dict.fromkeys(["/0", "/1", "/2"], "<p>Empty</p>")
    Ingest(engine).write([observation(url=f"https://127.0.0.1{path}") for path in publisher.pages])

    async def several():
        await asyncio.gather(*(fetcher.catch_up(engine, 0.1) for _ in range(3)))

    asyncio.run(several())
    assert len(publisher.asked) == 1
    fetch(engine)
    assert sorted(publisher.asked) == ["/0", "/1", "/2"]


def test_teasers_front_pages_and_other_hosts_are_left_alone(engine, publisher):
    publisher.pages = {
        "/declared": PAGE
        + '<script type="application/ld+json">{"isAccessibleForFree": "False"}</script>',
        "/walled": PAGE.replace("</article>", '</article><div class="x paywall">Subscribe</div>'),
    }
    Ingest(engine).write([observation(url="https://localhost/a")])
    assert (
        fetch(engine, *publisher.pages)
        == fetch(engine, "/g", gated=True)
        == fetch(engine, "/", length=0)
        == set()
    )
    assert sorted(publisher.asked) == ["/declared", "/walled"]


def test_fetched_text_is_not_trusted_once_a_reader_meets_a_paywall_there(engine, publisher):
    fetch(engine, "/a")
    fetch(engine, "/a", gated=True)
    with engine.connect() as connection:
        assert [row.text for row in articles.contents(connection, [1])] == [None]


def test_supplied_text_is_never_overwritten(engine, publisher, dwellctl, tmp_path):
    (tmp_path / "a.csv").write_text("url,title,text\n/a,Mine,My own text.\n/b,Mine,\n")
    dwellctl("import", "articles", "a.csv")
    fetch(engine, "/a", "/b")
    assert publisher.asked == ["/b"]
    query = "SELECT title, left(text, 11) FROM articles ORDER BY url"
    assert stored.rows(engine, query) == [("Mine", "My own text"), ("Mine", "Paragraph 0")]


def test_the_pages_own_title_outranks_beacons_and_is_read_again_when_they_change(engine, publisher):
    def title():
        return stored.rows(engine, "SELECT title FROM articles")[0].title

    fetch(engine, "/a", title="Forged")
    assert title() == "Tides"
    publisher.pages["/a"] = PAGE.replace("Tides", "Why tides turn")
    fetch(engine, "/a", "/a", title="Why tides turn")
    assert (title(), publisher.asked) == ("Why tides turn", ["/a", "/a"])
