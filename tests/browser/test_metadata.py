"""What the snippet reads from a page, and what is chosen from that."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.pages import SENTENCE, article, described, document, linked_data, told

STORY = {"@type": "NewsArticle", "headline": "Tides", "datePublished": "2019-11-19T07:09:00Z"}
PUBLISHED = datetime(2019, 11, 19, 7, 9, tzinfo=UTC)


def views_of(reader, documents):
    for number, html in enumerate(documents):
        reader.open(html, f"/{number}")
        reader.wait(0.01)  # so that the views' ids are in order
    return reader.views()


def test_metadata_comes_from_meta_tags(reader):
    head = """<title>Tides | Gazette</title><link rel=canonical href=/tides>
        <meta property=og:title content=Tides><meta name=author content='Science desk'>
        <meta property=article:section content=Science><meta property=og:type content=article>
        <meta property=article:published_time content=2026-10-25T09:00:00+01:00>"""
    reader.open(document(article(), head))
    view = reader.finish()
    assert view["canonical"] == reader.publisher.origin + "/tides"
    published = datetime(2026, 10, 25, 8, tzinfo=UTC)
    assert described(view) == ("Tides", "Science desk", ("Science desk",), "Science", published)
    assert told(view).hints.article


def test_unnamed_tags_and_profile_links_are_not_metadata(reader):
    head = """<title>Tides</title><meta http-equiv=x-ua-compatible content=IE=edge>
        <meta property=article:author content=https://social.example/gazette>"""
    reader.open(document(article(), head))
    view = reader.finish()
    assert described(view) == ("Tides", None, (), None, None)
    assert not view.keys() & {"canonical", "revisit"}
    assert not told(view).hints.article


def test_metadata_comes_from_json_ld_even_beside_a_broken_block(reader):
    story = {
        "headline": "Tides",
        "datePublished": "2019-11-19T07:09Z",
        "articleSection": ["Science"],
        "author": [{"name": "Science desk"}, {"@id": "#city"}],
    }
    graph = {"@graph": [{"name": "Gazette"}, story, {"@id": "#city", "name": "City desk"}]}
    broken = "<script type=application/ld+json>{</script>"
    reader.open(document(article(), "<title>Other</title>" + broken + linked_data(graph)))
    authors = ("Science desk", "City desk")
    assert described(reader.finish()) == (
        "Tides",
        ", ".join(authors),
        authors,
        "Science",
        PUBLISHED,
    )


@pytest.mark.chromium_only
def test_json_ld_is_read_however_it_is_wrapped(reader):
    text = json.dumps(STORY | {"headline": "High tides"})
    blocks = [
        f"//<![CDATA[\n{text}\n//]]>",
        f"/* <![CDATA[ */ [{text}] /* ]]> */",
        f"<!-- {text} -->",
        text.replace("High tides", "High\n\ttides"),
        json.dumps({"@type": "WebPage", "mainEntity": json.loads(text)}),
    ]
    heads = (f"<script type=application/ld+json>{block}</script>" for block in blocks)
    views = views_of(reader, (document(article(), head) for head in heads))
    found = [(described(view).title, told(view).hints.article) for view in views]
    assert found == [("High tides", True)] * len(blocks)


@pytest.mark.chromium_only
def test_a_list_of_stories_is_no_article(reader):
    listing = linked_data({"@type": "ItemList", "itemListElement": [{"item": STORY}]})
    (view,) = views_of(reader, [document("", "<title>Home</title>" + listing)])
    assert (described(view).title, told(view).hints.article) == ("Home", False)


@pytest.mark.chromium_only
def test_the_headline_and_the_time_are_chosen_among_the_candidates(reader):
    title = "<meta property=og:title content='Tides - Harbour News'>"
    site = "<meta property=og:site_name content='Harbour News'>"
    no_zone = "<meta property=article:published_time content=2019-11-19T07:09:00>"
    spelled = "<meta name=pubdate content='19 Nov 2019 07:09 GMT'>"
    printed = "<h1>Tides</h1><time datetime=2019-11-19T07:09Z>Tuesday</time>"
    documents = [
        document(article(), title + site + spelled),
        document(article(), title + no_zone + linked_data(STORY)),
        document(f"<h1>Harbour News</h1><main>{printed}{article()}</main>", title),
    ]
    found = [described(view) for view in views_of(reader, documents)]
    assert [(each.title, each.published_at) for each in found] == [("Tides", PUBLISHED)] * 3


@pytest.mark.chromium_only
def test_authors_are_read_from_any_common_markup(reader):
    comment = "<ol><li><p><b itemprop=author>A Reader</b></p></li></ol>"
    person = "<span itemprop=author><b itemprop=name>A. One</b> Follow</span>"
    links = "<span><a rel=author>A. One</a></span> and <span><a rel=author>B. Two</a></span>"
    cases = {
        "<p itemprop=author>A. One</p>": ["A. One"],
        f"<p>{person}</p>": ["A. One"],
        f"<p>{links}</p>": ["A. One", "B. Two"],
        "<meta name=DC.Creator content='A. One'>": ["A. One"],
        "<meta name=author content='One, A.'><meta name=author content=Two>": ["One, A.", "Two"],
        linked_data(STORY | {"author": [{"name": "Law and Order"}]}): ["Law and Order"],
        linked_data(STORY | {"author": "A. O&#039;One, Political Editor"}): ["A. O'One"],
    }
    documents = [document(f"<div>{markup}</div>{article()}{comment}") for markup in cases]
    documents.append(document(f"<p class=Byline>By A. One</p>{article()}"))
    found = [list(described(view).authors) for view in views_of(reader, documents)]
    assert found == [*cases.values(), ["A. One"]]


@pytest.mark.chromium_only
def test_prose_is_not_sent_as_a_byline_or_a_date(reader):
    prose = f"<p class=update>{SENTENCE}</p><p class=author>{SENTENCE * 2}</p>"
    (view,) = views_of(reader, [document(article() + prose)])
    assert SENTENCE[:20] not in json.dumps(view)


@pytest.mark.chromium_only
def test_a_beacon_stays_small_and_keeps_the_story_however_much_markup_there_is(reader):
    people = [{"@id": f"#{n}", "name": f"記者{n}" + "潮" * 40} for n in range(500)]
    story = STORY | {"author": [{"@id": "#499"}], "articleBody": SENTENCE, "description": SENTENCE}
    tags = "".join(f"<meta name=date{n} content={'潮' * 150}>" for n in range(200))
    head = f"<title>{'潮' * 2000}</title>{tags}" + linked_data({"@graph": [*people, story]})
    (view,) = views_of(reader, [document(article(), head)])
    assert len(reader.publisher.requests[-1][2]) < 4096
    assert SENTENCE[:20] not in json.dumps(view)
    name = people[499]["name"]
    assert described(view) == ("Tides", name, (name,), None, PUBLISHED)
