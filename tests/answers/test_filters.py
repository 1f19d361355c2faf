"""Every way of slicing the rollups, against a recount of the views that were sent."""

import random
import statistics
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dwell.store.totals import selections
from dwell.store.traffic import views as stored_views
from tests.support import stored
from tests.support.newsroom import NOW, starting
from tests.support.samples import URL

STORIES = {
    f"{URL}/0": ("Tides turn", "Science", "By Desk A and Desk B", NOW),
    f"{URL}/1": ("Turn left", "science", "Desk B, Desk C, Jr.", NOW - timedelta(days=2)),
    f"{URL}/2": ("100% bread", "Food", "Desk A", NOW - timedelta(days=2)),
    f"{URL}/3": (None, None, None, None),
}
AUTHORS = dict(zip(STORIES, ["AB", ["B", "C, Jr."], "A", ""], strict=True))
FILTERS = {
    ("q", "TURN"): lambda view: view["url"][-1] in "01",
    ("q", "%"): lambda view: view["url"][-1] == "2",
    ("section", "SCIENCE"): lambda view: view["url"][-1] in "01",
    ("section", ""): lambda view: view["url"][-1] == "3",
    ("author", "desk a"): lambda view: view["url"][-1] in "02",
    ("author", "desk b, desk c, jr."): lambda view: view["url"][-1] == "1",
    ("published_since", "today"): lambda view: view["url"][-1] == "0",
    ("device", "mobile"): lambda view: view["device"] == "mobile",
    ("source", "search"): lambda view: view["source"] == "search",
    ("referrer", "news.example"): lambda view: view["source"] == "internal",
    ("trait", ("plan=paid",)): lambda view: (view["traits"] or {}).get("plan") == "paid",
}
GROUPS = {
    "section": lambda view: [(view["section"] or "").lower()],
    "author": lambda view: [f"desk {name}".lower() for name in AUTHORS[view["url"]]] or [""],
    "device": lambda view: [view["device"] or ""],
    "trait": lambda view: [f"{name}={value}" for name, value in (view["traits"] or {}).items()],
}


@pytest.fixture
def views(newsroom):
    chance, views = random.Random(0), []
    for _ in range(900):
        url = chance.choice(list(STORIES))
        source, referrer = chance.choice(
            [("search", "google.com"), ("direct", None), ("internal", f"{URL}/0")]
        )
        views.append(
            dict(zip(("title", "section", "author", "published_at"), STORIES[url], strict=True))
            | starting(NOW - timedelta(days=4) * chance.random())
            | {"url": url, "source": source, "referrer": referrer}
            | {"device": chance.choice(["mobile", "desktop", None])}
            | {"traits": chance.choice([None, {"plan": "paid"}, {"plan": "paid", "age": "30s"}])}
            | {"dwell": chance.lognormvariate(4, 1), "visible": chance.random() < 0.1}
        )
    newsroom.move_to("Asia/Tehran")
    newsroom.sees(*views)
    return views


@pytest.mark.parametrize("few", [selections.FEW_ARTICLES, 0])
def test_any_filters_over_any_range_equal_a_recount(newsroom, views, engine, monkeypatch, few):
    monkeypatch.setattr(selections, "FEW_ARTICLES", few)
    stored.assert_rollups_equal_rows(engine)
    filters = st.lists(st.sampled_from(list(FILTERS)), max_size=3, unique_by=lambda pair: pair[0])

    @settings(max_examples=50)
    @given(filters, st.integers(1, 400), st.integers(1, 400), st.sampled_from(list(GROUPS)))
    def check(chosen, back, span, by):
        since = NOW - timedelta(minutes=5 + 15 * back)
        until = since + timedelta(minutes=15 * span)
        asked = dict(chosen) | {"since": since.isoformat(), "until": until.isoformat()}
        inside = [
            view
            for view in views
            if since.timestamp() <= view["started_at"] < until.timestamp()
            and all(FILTERS[pair](view) for pair in chosen)
        ]
        summary = newsroom.ask("summary", **asked)
        assert summary["views"] == len(inside)
        assert summary["reading_now"] == sum(view["visible"] for view in inside)
        if inside:
            middle = statistics.median_low(view["dwell"] for view in inside)
            assert 1 / 1.21 < (1 + summary["dwell_median"]) / (1 + middle) < 1.21
        listed = {
            entry["url"]: entry["views"] for entry in newsroom.ask("top", **asked)["articles"]
        }
        assert listed == Counter(view["url"] for view in inside)
        groups = newsroom.ask("breakdown", by, **asked)["groups"]
        assert {(group["name"] or "").lower(): group["views"] for group in groups} == Counter(
            name for view in inside for name in GROUPS[by](view)
        )
        points = newsroom.ask("series", **asked)["points"]
        edges = [datetime.fromisoformat(point["at"]).timestamp() for point in points]
        starts = Counter(max(e for e in edges if e <= view["started_at"]) for view in inside)
        assert [point["views"] for point in points] == [starts[edge] for edge in edges]

    check()


def test_only_a_click_on_to_another_article_is_recirculation(newsroom):
    onward = {"referrer": URL, "source": "internal"}
    newsroom.sees(*[{}] * 7, onward, onward | {"url": "https://news.example/", "length": 0})
    newsroom.sees(*[onward | {"url": URL + "/next"}] * 2)
    assert newsroom.ask("article", URL)["recirculation"] == 2 / 8
    assert newsroom.ask("article", URL, source="internal")["recirculation"] is None


@pytest.mark.parametrize(("day", "hours"), [("2026-03-29", 23), ("2026-10-25", 25)])
def test_a_chart_of_a_day_in_berlin_has_each_of_its_hours(newsroom, day, hours):
    newsroom.move_to("Europe/Berlin")
    first = datetime.fromisoformat(day + "T00:30Z")
    newsroom.sees(*(starting(first + timedelta(hours=n)) for n in range(-30, 30)))
    asked = {"since": day, "until": (first + timedelta(days=1)).date().isoformat()}
    assert [point["views"] for point in newsroom.ask("series", **asked)["points"]] == [1] * hours
    assert newsroom.ask("summary", compare=True, **asked)["before"]["views"] == 24


def test_a_chart_in_tehran_has_local_hours(newsroom):
    newsroom.move_to("Asia/Tehran")
    newsroom.sees(*(starting(datetime(2026, 5, 1, 7, minute, tzinfo=UTC)) for minute in (20, 40)))
    points = newsroom.ask("series", since="2026-05-01", until="2026-05-02")["points"]
    assert [point["at"][11:] for point in points if point["views"]] == [
        "10:00:00+03:30",
        "11:00:00+03:30",
    ]


def test_this_morning_is_set_against_yesterday_morning_by_the_clock(newsroom):
    newsroom.move_to("Europe/Berlin")  # where the clocks went back yesterday
    before = newsroom.ask("summary", since="today", compare=True)["before"]
    assert (before["since"], before["until"]) == (
        "2026-10-25T00:00:00+02:00",
        "2026-10-25T13:15:00+01:00",
    )


def test_closing_silent_views_changes_no_answer_and_they_can_open_again(newsroom, views, engine):
    def answers(after):
        return [
            newsroom.ask(name, after=after, since="all") for name in ("summary", "top", "series")
        ]

    before = answers(after=100)
    stored_views.close_silent(engine, NOW + timedelta(seconds=10), NOW + timedelta(seconds=100))
    assert stored.count(engine, "views WHERE visible") == 0
    assert answers(after=100) == before

    first, second = stored.rows(engine)[:2]
    newsroom.sees({"view": first.id, "seq": 2, "visible": True})  # late, from a slow partition
    newsroom.sees({"view": second.id, "seq": 2, "visible": True, "seen_at": NOW.timestamp() + 99})
    assert [answers(after=100)[0][key] for key in ("views", "reading_now")] == [len(views), 1]
    stored.assert_rollups_equal_rows(engine)
