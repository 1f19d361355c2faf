import pytest

from dwell.core import headlines

STORY = "Tides rise in the old harbour"


@pytest.mark.parametrize(
    ("title", "others", "site_name", "headline"),
    [
        ("Tides | Harbour News", [], "Harbour News", "Tides"),
        ("Tides | Harbour News", ["Tides"], None, "Tides"),
        ("Harbour News – Tides", [], "Harbour News", "Tides"),
        ("Tides - The Harbour News", [], "harbour news", "Tides"),
        ("Tides - Harbour News Sport", [], "Harbour News", "Tides"),
        ("Tides :: Harbour News", [], "Harbour News - All the news that floats", "Tides"),
        ("Tides — www.gazette.example", [], None, "Tides"),
        ("The Gazette: Tides", ["Tides"], None, "Tides"),
        ("Marées - Gazétte", [], None, "Marées"),
        (f"{STORY} | Science | Harbour News", [], "Harbour News", STORY),
        (f"Opinion | {STORY}", [STORY], None, STORY),
        (f"{STORY} - 07.12.2017 - Science - HN", [STORY], None, STORY),
        ("Britain's tides - HN", ["Britain&#8217;s tides"], None, "Britain's tides"),
        ("Tides - and why - HN", ["Tides - and why"], None, "Tides - and why"),
        ("港口的潮水上涨了_科技_港口网", ["港口的潮水上涨了"], None, "港口的潮水上涨了"),
        ("المد والجزر - أخبار الميناء", [], "أخبار الميناء", "المد والجزر"),
        ("Tides - Page 2 of 3 - Harbour News", [], "Harbour News", "Tides"),
        ("Gezeiten (Seite 2)", [], None, "Gezeiten"),
        ("Britain&#8217;s R&amp;amp;D", [], None, "Britain’s R&D"),
        (None, ["Tides"], None, "Tides"),
        (" ", [], None, None),
    ],
)
def test_what_surrounds_a_headline_is_removed(title, others, site_name, headline):
    assert headlines.choose(title, others, site_name, "www.gazette.example") == headline


@pytest.mark.parametrize(
    ("title", "others"),
    [
        ("Tides rise - and so do rents", []),
        ("Harbour News", []),
        ("Harbour News: we were wrong", []),
        ("Fact check: tides", ["Tides"]),
        ("Tides - Harbour News wins a prize", []),
        ("Spider-Man: a review", ["Spider"]),
        ("Why we dropped page 3", []),
        ("R&D at AT&T: &notice; ?a=1&copy=2", []),
        (f"{STORY} | Live", [f"{STORY} | Live"]),
        (f"Sea Times - {STORY}", ["Sea Times"]),
        ("Tides - Sea Times", ["Sea Times"]),
    ],
)
def test_a_headline_keeps_its_own_words(title, others):
    assert headlines.choose(title, others, "Harbour News", "gazette.example") == title
