import random
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dwell.core.errors import DwellError
from dwell.core.modes import MODES
from tests.support import stored
from tests.support.newsroom import NOW, starting
from tests.support.samples import URL


def test_open_views_are_reported_apart_until_they_fall_silent(newsroom):
    newsroom.sees({"dwell": 3}, {"visible": True}, {"visible": True, "length": None})
    early = newsroom.ask("article", URL, after=44)
    assert (early["views"], early["scored"], early["reading_now"]) == (3, 1, 2)
    assert (early["modes"]["bounce"], early["modes_now"]["bounce"]) == (1, 0)
    assert sum(early["modes_now"].values()) == pytest.approx(1, abs=1e-6)
    late = newsroom.ask("article", URL, after=45)
    assert (late["scored"], late["reading_now"], late["modes_now"]) == (2, 0, None)
    assert late["modes"]["bounce"] == 0.5


def test_means_hold_a_view_to_thirty_minutes_and_skip_what_was_not_given(newsroom, engine):
    newsroom.sees({"dwell": 86_400, "engaged": 20}, {"dwell": 200, "engaged": None, "depth": None})
    summary = newsroom.ask("summary")
    assert (summary["dwell_mean"], summary["engaged_mean"], summary["depth_mean"]) == (
        1000,
        20,
        2385,
    )
    assert max(view.dwell for view in stored.rows(engine)) == 86_400


def test_gated_views_count_but_have_no_mode(newsroom):
    newsroom.sees({"gated": True, "dwell": 2})
    answer = newsroom.ask("article", URL)
    assert [answer[key] for key in ("views", "gated", "scored", "modes")] == [1, 1, 0, None]


def test_a_site_with_no_views_has_null_means_and_mixes(newsroom):
    summary = newsroom.ask("summary")
    assert [summary[key] for key in ("views", "dwell_mean", "modes", "modes_now")] == [
        0,
        None,
        None,
        None,
    ]
    assert newsroom.ask("live")["articles"] == newsroom.ask("top")["articles"] == []


def test_top_ranks_the_last_day_and_lists_front_pages_apart(newsroom):
    old = starting(NOW - timedelta(hours=25)) | {"url": URL + "/old"}
    front = {"url": "https://news.example/", "length": 0}
    newsroom.sees(
        *[old] * 9, *[front] * 5, *[{"dwell": 3}] * 2, {"url": URL + "/b", "visible": True}
    )

    def ranked(**options):
        return [
            entry["url"].removeprefix(URL) for entry in newsroom.ask("top", **options)["articles"]
        ]

    assert ranked() == ranked(sort="bounce") == ["", "/b"]
    assert ranked(sort="reading_now") == ranked(sort="dwell_mean") == ["/b", ""]
    assert ranked(since="all", limit=1) == ["/old"]
    top = newsroom.ask("top")
    assert [page["views"] for page in top["pages"]] == [5]
    assert (top["since"], top["until"]) == (
        "2026-10-25T12:00:00+00:00",
        "2026-10-26T12:15:00+00:00",
    )


def test_live_has_every_open_view_whenever_it_started(newsroom):
    newsroom.sees({}, {"visible": True}, starting(NOW - timedelta(days=3)) | {"visible": True})
    live = newsroom.ask("live")
    assert (live["reading_now"], live["articles"][0]["reading_now"]) == (2, 2)


@pytest.mark.parametrize(("day", "hours"), [("2026-03-29", 23), ("2026-10-25", 25)])
def test_a_day_in_berlin_is_as_long_as_its_clocks_say(newsroom, day, hours):
    newsroom.move_to("Europe/Berlin")
    midnight = datetime.fromisoformat(day + "T00:30Z")
    newsroom.sees(*(starting(midnight + timedelta(hours=n)) for n in range(-30, 50)))
    next_day = (midnight + timedelta(days=1)).date().isoformat()
    assert newsroom.ask("summary", since=day, until=next_day)["views"] == hours


def test_local_hours_work_in_a_half_hour_zone(newsroom):
    newsroom.move_to("Asia/Tehran")
    newsroom.sees(*(starting(datetime.fromisoformat(f"2026-05-01T07:{m}Z")) for m in (20, 40)))
    for hour in 10, 11:
        answer = newsroom.ask(
            "summary", since=f"2026-05-01T{hour}:00", until=f"2026-05-01T{hour + 1}:00"
        )
        assert (answer["views"], answer["since"]) == (1, f"2026-05-01T{hour}:00:00+03:30")


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/Havana", "America/Santiago"])
def test_any_range_equals_a_recount_of_the_rows_even_after_a_change_of_zone(newsroom, engine, zone):
    # In these days Havana's clocks pass midnight twice, and Santiago's skip it.
    first = (
        datetime(2026, 9, 4, tzinfo=UTC)
        if "Santiago" in zone
        else datetime(2026, 10, 30, tzinfo=UTC)
    )
    chance = random.Random(0)
    newsroom.sees(
        *(
            starting(first + timedelta(minutes=10 * n)) | {"dwell": chance.uniform(0, 99)}
            for n in range(600)
        )
    )
    newsroom.move_to(zone)
    stored.assert_rollups_equal_rows(engine)
    rows = stored.rows(engine)

    @settings(max_examples=60)
    @given(st.integers(0, 200), st.integers(1, 200))
    def check(start, span):
        asked = {"since": start, "until": start + span}
        asked = {key: (first + timedelta(minutes=30 * n)).isoformat() for key, n in asked.items()}
        answer = newsroom.ask("article", URL, **asked)
        since, until = (datetime.fromisoformat(answer[key]) for key in ("since", "until"))
        inside = [row for row in rows if since <= row.started_at < until]
        assert answer["views"] == len(inside)
        for mode in MODES if inside else ():
            mean = sum(getattr(row, mode) for row in inside) / len(inside)
            assert answer["modes"][mode] == pytest.approx(mean, abs=1e-6)

    check()


@pytest.mark.parametrize(
    "options", [{"since": "soon"}, {"since": "1h", "until": "2h"}, {"sort": "views;"}, {"limit": 0}]
)
def test_a_question_that_makes_no_sense_is_refused_by_name(newsroom, options):
    with pytest.raises(DwellError, match=next(iter(options))):
        newsroom.ask("top", **options)
