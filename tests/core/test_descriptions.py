import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dwell.core import descriptions, texts
from dwell.core.descriptions import Hints

PARIS = ZoneInfo("Europe/Paris")


def choose(title=None, author=None, section=None, published_at=None, **hints):
    return descriptions.choose(
        title=title,
        author=author,
        section=section,
        published_at=published_at,
        hints=Hints(**hints),
        host="news.example",
        zone=PARIS,
    )


def utc(text):
    return text and datetime.fromisoformat(f"2019-11-{text}Z")


@pytest.mark.parametrize("title", ["<b>Tides</b>  - News", "The tides of the harbour | Live"])
def test_a_beacon_without_hints_keeps_its_title(title):
    assert choose(title) == (title, None, (), None, None)


def test_a_title_loses_its_section():
    assert choose("Tides - Science - HN", section="Science", site="HN").title == "Tides"


def test_only_an_article_that_is_titled_as_its_site_takes_another_headline():
    page = {"title": "HN", "site": "HN", "headlines": ("Tides",)}
    assert (choose(**page, article=True).title, choose(**page).title) == ("Tides", "HN")


def test_entities_are_decoded():
    described = choose("Britain&#8217;s", "By A. O&#039;One", "Business &amp; Tech")
    assert described == ("Britain’s", "By A. O'One", ("A. O'One",), "Business & Tech", None)


def test_a_list_of_authors_is_joined_only_to_be_shown():
    described = choose(author=["One, Ann", "Law and Order"])
    assert described.author == "One, Ann, Law and Order"
    assert described.authors == ("One, Ann", "Law and Order")


def test_the_site_is_one_author():
    assert choose(author="Sea & Sky", site="Sea & Sky").authors == ("Sea & Sky",)


def test_a_printed_byline_is_used_if_it_is_plainly_one_and_there_is_no_other():
    printed = ("About The Author", "A. One 3 min", "Name (required)", "By A. One Published 7:07")
    assert choose(bylines=printed).authors == ("A. One",)
    assert choose(author="HN", site="HN", bylines=printed).author == "A. One"
    assert choose(bylines=printed[:-1]).author is None
    assert choose(author=["B. Two"], bylines=printed).authors == ("B. Two",)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2019-11-19T08:09", "19 07:09"),
        ("2019-11-19T07:09:00+0000", "19 07:09"),
        ("2019-11-18 23:09:00 -0800", "19 07:09"),
        ("2019-11-19 07:09:00 UTC", "19 07:09"),
        ("19 Nov 2019 07:09 GMT", "19 07:09"),
        ("Tue, 19 Nov 2019 02:09:00 EST", "19 07:09"),
        ("Tue Nov 19 2019 09:09:00 GMT+0200 (Eastern European Standard Time)", "19 07:09"),
        ("Nov. 19, 2019 2:09 am ET", "19 07:09"),
        ("November 19th, 2019 at 8:09 AM", "19 07:09"),
        ("2019/11/19 08:09", "19 07:09"),
        ("2019年11月19日 08:09", "19 07:09"),
        ("1574147340", "19 07:09"),
        ("1574147340000", "19 07:09"),
        ("20191119", "18 23:00"),
        *((text, None) for text in ("11/12/2019", "2019-19-11", "November 2019", "19 Nov 07:09")),
        *((text, None) for text in ("Tuesday Nov 2019", "0001-01-01T00:00:00Z", "2 days ago")),
    ],
)
def test_a_time_is_read_without_guessing(text, moment):
    assert texts.moment(text, PARIS) == utc(moment)


@pytest.mark.parametrize(
    ("published_at", "times", "datelines", "moment"),
    [
        ("2019-11-19T07:09", ["2019-11-19T07:09Z"], [], "19 07:09"),
        ("2019-11-19T07:09Z", ["2019-11-19T09:00Z"], ["2019-11-19T10:00Z"], "19 07:09"),
        ("soon", ["2019-11-19", "2019-11-19 08:09"], [], "19 07:09"),
        ("2019-11-19", [], ["2019-11-25T10:00Z", "2019-11-19T07:09Z"], "19 07:09"),
        (None, [], ["Updated 20 Nov 2019", "Published: 19 Nov 2019 08:09"], "19 07:09"),
    ],
)
def test_the_most_exact_time_is_chosen(published_at, times, datelines, moment):
    described = choose(published_at=published_at, times=times, datelines=datelines)
    assert described.published_at == utc(moment)


@pytest.mark.parametrize(
    "title",
    [
        "Page not found",
        "404",
        "404 - File or directory not found.",
        "Nothing found for Old Story",
        "Error 404: Not Found",
        "Harbour News | 404 - Page Not Found",
        "Oops! That page can&#8217;t be found. – news.example",
        "Seite nicht gefunden - Hafenblatt",
        "Page non trouvée | La Voix du Port",
        "Página no encontrada",
        "Страница не найдена",
        "ページが見つかりません｜港新聞",
        "الصفحة غير موجودة",
    ],
)
def test_a_title_can_say_that_the_page_is_missing(title):
    assert descriptions.is_not_found(title, Hints())


@pytest.mark.parametrize(
    "title",
    [
        None,
        "404 Media sues",
        "Tides | 404 Media",
        "Missing hiker not found",
        "Missing Hiker - Not Found Since Tuesday",
        "Page not found - why the web is rotting",
        "Sorry | Harbour News",
    ],
)
def test_a_story_is_not_taken_for_a_missing_page(title):
    assert not descriptions.is_not_found(title, Hints())


def test_hints_help_to_tell_a_missing_page():
    missing = [descriptions.is_not_found("Tides", Hints(status=code)) for code in (404, 410, 403)]
    assert missing == [True, True, False]
    assert descriptions.is_not_found("HN", Hints(headlines=("Page not found",)))
    assert descriptions.is_not_found("Page not found | HN", Hints(article=True, site="HN"))
    assert not descriptions.is_not_found("404 - A Love Story", Hints(article=True))


PIECES = [*" ,;|-()@&:.0\0", " and ", " y ", "By ", "Jr.", "Editor", "Nov ", "2019", "99", "&#0;"]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_can_be_described(text):
    many = dict.fromkeys(["headlines", "times", "bylines", "datelines"], (text, text[::-1]))
    for author in (text, [text], None):
        described = choose(text, author, text, text, site=text[:3], **many)
        assert all(name.strip() for name in described.authors)
    descriptions.is_not_found(text, Hints(site=text[:3]))


@pytest.mark.parametrize("piece", [" ", "a", "a | ", "a and ", "a@", "(", "404", "&amp;", "a, "])
def test_huge_texts_cost_little(piece):
    text = piece * 500_000
    many = dict.fromkeys(["headlines", "times", "bylines", "datelines"], (text,) * 10_000)
    began = time.process_time()
    for author in (text, [text] * 10_000, None):
        choose(text, author, text, text, site=text, **many)
    descriptions.is_not_found(text, Hints(site=text, headlines=(text,) * 10_000))
    assert time.process_time() - began < 0.25
