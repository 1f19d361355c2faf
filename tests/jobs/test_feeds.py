import gzip
from zoneinfo import ZoneInfo

import pytest

from dwell.jobs import feed_formats, feed_reader
from dwell.store.publishers import feeds, publishing, sites
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.processes import eventually
from tests.support.samples import observation
from tests.support.web_sites import web_server

STORY = "https://127.0.0.1/tides"
RSS = """<?xml version="1.0"?>
<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:media="http://search.yahoo.com/mrss/"><channel><title>News</title>
<item><title><![CDATA[Britain&#8217;s <i>tides</i> & 3 < 4]]></title>
    <link>{origin}/tides/?utm_source=rss</link><guid isPermaLink="false">17</guid>
    <dc:creator>Desk A</dc:creator><dc:creator>Health and Science Desk</dc:creator>
    <category>Sea &amp; sky</category><category>Moon</category>
    <media:content url="https://cdn.example/clip.mp4" type="video/mp4"/>
    <media:content url="https://cdn.example/tides.jpg" medium="image"/>
    <pubDate>Tue, 19 Nov 2019 08:09:00 +0100</pubDate></item>
<item><title>Sponsored</title><link>https://elsewhere.example/ad</link></item>
</channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>
<entry><title>Britain’s tides &amp; 3 &lt; 4</title><id>tag:17</id><link href="/tides"/>
    <link rel="enclosure" type="image/jpeg" href="https://cdn.example/tides.jpg"/>
    <author><name>Desk A</name><email>desk@mail.example</email></author>
    <author><name>Health and Science Desk</name></author>
    <category term="sea" label="Sea &amp; sky"/><category term="Moon"/>
    <published>2019-11-19T07:09:00Z</published><updated>2020-01-01T00:00:00Z</updated></entry>
</feed>"""
SITEMAP = """<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"
    xmlns:n="http://www.google.com/schemas/sitemap-news/0.9"
    xmlns:i="http://www.google.com/schemas/sitemap-image/1.1">
<url><loc> {origin}/tides </loc><i:image><i:loc>https://cdn.example/tides.jpg</i:loc></i:image>
    <n:news><n:title>Britain&amp;#8217;s tides &amp; 3 &lt; 4</n:title>
    <n:publication_date>2019-11-19T07:09Z</n:publication_date>
    <n:keywords>Sea &amp; sky, Moon</n:keywords></n:news></url>
<url><loc>{origin}/about</loc></url></urlset>"""
INDEX = "<sitemapindex>{}</sitemapindex>"


@pytest.fixture
def publisher(engine):
    with web_server() as server:
        with engine.begin() as connection:
            server.site = sites.add(connection, "127.0.0.1")
            feeds.add(connection, server.site, f"{server.origin}/feed")

        def serves(document):
            server.pages["/feed"] = document.replace("{origin}", server.origin)
            stored.rows(engine, "UPDATE feeds SET asked_at = NULL")
            feed_reader.catch_up(engine)
            return stored.rows(engine, "SELECT problem FROM feeds")[0].problem

        server.serves = serves
        yield server


@pytest.mark.parametrize("document", [RSS, ATOM, SITEMAP], ids=["RSS", "Atom", "sitemap"])
def test_a_story_is_known_before_its_first_view(publisher, engine, document):
    assert publisher.serves(document) is None
    (story,) = stored.rows(engine, "SELECT * FROM articles")
    assert (story.url, story.title) == (STORY, "Britain’s tides & 3 < 4")
    assert story.authors == ([""] if document is SITEMAP else ["Desk A", "Health and Science Desk"])
    assert (story.tags, story.image) == (["Sea & sky", "Moon"], "https://cdn.example/tides.jpg")
    assert story.published_at.isoformat() == "2019-11-19T07:09:00+00:00"


def test_a_story_that_moves_in_the_feed_keeps_its_views_and_its_headlines(publisher, engine):
    publisher.serves(RSS)
    Ingest(engine).write([observation(url=STORY + end, title="Forged") for end in ("", "-turn")])
    publisher.serves(RSS.replace("/tides/", "/tides-turn").replace("3 < 4", "more"))
    (story,) = stored.rows(engine, "SELECT * FROM articles")
    assert (story.url, stored.count(engine, f"views WHERE article_id = {story.id}")) == (
        STORY + "-turn",
        2,
    )
    assert [each["title"][-4:] for each in story.headlines] == [" < 4", "more"]
    publishing.publish(engine, publisher.site.id, [{"url": STORY, "title": "Supplied"}])
    publisher.serves(RSS)
    assert stored.rows(engine, "SELECT title FROM articles") == [("Supplied",)]


def rss(*items):
    return f"<rss version='2.0'><channel><item>{'</item><item>'.join(items)}</item></channel></rss>"


def item(path, guid, more=""):
    return f"<link>{{origin}}{path}</link><guid>{guid}</guid><title>{guid}</title>{more}"


def test_a_story_can_move_back_and_leave_its_url_to_another(publisher, engine):
    for path in "/a", "/b", "/", "/a", "/c":
        publisher.serves(rss(item("/x", "other"), item(path, "first")))
        assert stored.count(engine, f"articles WHERE url = 'https://127.0.0.1{path}'") == (
            path != "/"
        )
    publisher.serves(rss(item("/c", "second"), item("/d", "first")))
    found = stored.rows(engine, "SELECT title, right(url, 2) FROM articles ORDER BY 1")
    assert found == [("first", "/d"), ("other", "/x"), ("second", "/c")]


def test_only_what_a_feed_has_changed_is_stored_again(publisher, engine):
    publisher.serves(rss(item("/a", "first")))
    stored.rows(engine, "UPDATE articles SET title = 'From another feed'")
    publisher.serves(rss(item("/b", "second"), item("/a", "first")))
    assert stored.count(engine, "articles WHERE title = 'From another feed'") == 1


@pytest.mark.parametrize(
    ("more", "field", "value"),
    [
        ("<author>desk@harbour.media (Desk A)</author>", "author", "Desk A"),
        ("<author>desk@harbour.press</author>", "author", None),
        ("<category><![CDATA[Sea &amp; sky]]></category>", "tags", ["Sea & sky"]),
        ("<category>http://schemas.example/kind#post</category>", "tags", None),
        ("<enclosure type='image/png' url='https://cdn.example/avatar/1'/>", "image", None),
    ],
)
def test_feeds_as_blogs_write_them(more, field, value):
    packed = gzip.compress(rss(item("/a", 1, more)).encode())
    (story,) = feed_formats.parse(packed, "https://news.example/rss.gz", ZoneInfo("UTC")).stories
    assert story.description[field] == value


def test_stories_that_share_a_guid_stay_apart(publisher, engine):
    publisher.serves(rss(*(item(f"/{n}", "same") for n in range(3))))
    assert stored.count(engine, "articles") == 3


def test_nothing_is_asked_of_another_origin_or_read_from_this_machine(publisher, engine, tmp_path):
    (secret := tmp_path / "secret").write_text("hidden words")
    with web_server() as other:
        assert "redirects away" in publisher.serves(other.origin)
        publisher.pages["/news.xml"] = SITEMAP.replace("{origin}", publisher.origin)
        named = (f"<sitemap><loc>{o}/news.xml</loc></sitemap>" for o in (other.origin, "{origin}"))
        assert publisher.serves(INDEX.format("".join(named))) is None
        entities = f'<!ENTITY a SYSTEM "file://{secret}"><!ENTITY b SYSTEM "{other.origin}/b">'
        for document in SITEMAP, RSS.partition("\n")[2]:
            publisher.serves(f"<!DOCTYPE x [{entities}]>" + document.replace("Moon", "&a;&b;"))
        assert "not RSS" in publisher.serves(f" {secret}")
        assert other.asked == []
    assert (stored.count(engine, "articles"), "hidden" in stored.everything(engine)) == (1, False)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ("", "404"),
        ("<html><p>Hello", "not RSS, Atom or a sitemap"),
        ("<urlset><url><loc>{origin}/a</loc></url></urlset>", "plain sitemap"),
        (RSS.replace("{origin}", "https://elsewhere.example"), "none of its stories"),
        (RSS + " " * 5_000_000, "over 5,000,000 bytes"),
    ],
    ids=range(5),
)
def test_a_feed_that_cannot_be_used_keeps_its_cause(publisher, document, cause):
    publisher.pages["/feed/"] = ""
    assert cause in publisher.serves(document)
    assert publisher.serves(RSS) is None


def test_site_add_reads_a_feed_and_serve_follows_it(engine, dwellctl):
    with web_server() as server:
        feed = f"{server.origin}/feed"
        assert "--alias 127.0.0.1" in dwellctl.error("site", "add", "news.example", "--feed", feed)
        assert server.asked == []
        dwellctl("site", "add", "127.0.0.1", "--feed", feed)
        assert "not RSS" in dwellctl("doctor")
        server.pages["/feed"] = ATOM
        stored.rows(engine, "UPDATE feeds SET asked_at = now() - interval '1 minute'")
        dwellctl.start("serve", "--port", 0)
        eventually(lambda: stored.count(engine, "articles WHERE title IS NOT NULL"), 60)
    assert dwellctl.json("article", STORY)["tags"] == ["Sea & sky", "Moon"]
    dwellctl("site", "add", "127.0.0.1", "--drop-feed", feed)
    assert stored.count(engine, "feeds") == 0
