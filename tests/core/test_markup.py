import json
import random
from zoneinfo import ZoneInfo

import pytest

from dwell.collector import beacons, pages
from dwell.core import fates, markup
from dwell.core.sites import Site
from tests.support.samples import beacon

SITE = Site(1, "news.example", ZoneInfo("UTC"), frozenset({"news.example"}))
LEFT_BEHIND = {
    "old og:title": ["Tides"],
    "old og:type": ["article"],
    "old author": ["A. One"],
    "old article:section": ["Science"],
    "old article:published_time": ["2019-11-19"],
    "old pubdate": ["2019-11-19"],
    "old h1": ["Tides"],
    "old dateline": ["19 Nov 2019"],
}


def test_what_a_router_left_behind_is_ignored():
    assert not any(markup.read(LEFT_BEHIND))


def test_under_a_fresh_headline_a_story_may_share_its_author_and_section_but_not_its_time():
    stated = markup.read(LEFT_BEHIND | {"og:title": ["Swifts"]})
    assert (stated.title, stated.author, stated.section) == ("Swifts", "A. One", "Science")
    assert (stated.published_at, stated.times, stated.datelines) == (None, [], [])


def test_a_fresh_heading_vouches_only_for_what_is_printed():
    stated = markup.read(LEFT_BEHIND | {"h1": ["Swifts"], "old credit": ["B. Two"]})
    assert (stated.author, stated.section) == ("B. Two", None)


@pytest.mark.parametrize(
    ("found", "is_article"),
    [
        ({"ld @type": ["BlogPosting"]}, True),
        ({"ld headline": ["Tides"], "ld datePublished": ["2019-11-19"]}, True),
        ({"ld @type": ["WebPage"], "ld headline": ["Home"], "og:type": ["website"]}, False),
    ],
)
def test_an_article_is_told_by_its_type_or_by_a_dated_headline(found, is_article):
    assert markup.read(found).is_article == is_article


HINTS = ["prev", "article", "status", "framed_by", "site", "headlines", "times", "datelines"]
NAMES = [*LEFT_BEHIND, "og:title", "og:site_name", "ld author", "ld articleSection", "author"]
NAMES += ["h1", "credit", "byline", "dateline", "pubdate", "", "old "]
PIECES = [*" ,;|-()@&:.0\0\ud800ﷺ港", " and ", "By ", "Editor", "19 Nov 2019 ", "2019/1/1", "404"]
PIECES += ["&#0;", "&#xd800;", "&#9999999;", "&amp;", "+99", "http://["]


def test_no_hints_cost_a_view():
    chance = random.Random(0)

    def text():
        return "".join(chance.choices(PIECES, k=chance.randrange(8))) * chance.choice([1, 1, 30])

    def texts():
        return [text() for _ in range(chance.randrange(4))]

    def anything():
        return chance.choice([None, 7, True, text(), texts(), [[None]], {"h1": text()}])

    for _ in range(300):
        hints = {"markup": {name: texts() for name in chance.sample(NAMES, 6)}}
        if chance.random() < 0.3:
            hints[chance.choice([*HINTS, "markup"])] = anything()
        (decoded,) = beacons.decode(json.dumps(beacon(title=text(), hints=hints)).encode())
        page = pages.resolve(decoded, "", {"news.example": SITE})
        assert page.outcome.name == fates.ACCEPTED
        title, author, authors, section, _ = page.description
        assert b"\0" not in "".join(filter(None, [title, author, *authors, section])).encode()
