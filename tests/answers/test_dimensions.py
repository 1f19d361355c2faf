"""Dimensions that are declared only here, as a later release would declare them."""

import random
from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dwell.admin import prune
from dwell.core import dimensions
from dwell.core.dimensions import Dimension, Kept, Limit
from dwell.core.errors import DwellError
from dwell.core.periods import midnight
from dwell.store.intake import allowances
from dwell.store.totals import recounts
from tests.support import stored
from tests.support.newsroom import NOW, starting
from tests.support.samples import URL

ALONE = ("land", "promotion")
VALUES = {
    "habit": ["loyal", "returning", None],
    "land": ["de", "fr", "jp", None],
    "promotion": ["spring", None, None],
    "device": ["mobile", "desktop"],
}
DEFAULTS = {"habit": "new"}


def declare(monkeypatch):
    for name in "habit", *ALONE:
        kept = Kept.ALONE if name in ALONE else Kept.COMBINED
        declared = Dimension(name, kept, "", "", "", Limit(name, 5), DEFAULTS.get(name))
        monkeypatch.setitem(dimensions.ALL, name, declared)
        monkeypatch.setitem(allowances.LIMITS, name, 5)


def value(view, name):
    return (view | (view["dimensions"] or {})).get(name) or DEFAULTS.get(name, "")


@pytest.fixture
def views(newsroom, monkeypatch):
    """The first third were stored before the dimensions were declared."""
    chance, views = random.Random(0), []
    for number in range(600):
        drawn = {name: chance.choice(values) for name, values in VALUES.items()}
        start = NOW - timedelta(days=5) * chance.random()
        view = {"url": f"{URL}/{number % 3}", "device": drawn.pop("device"), **starting(start)}
        view["dimensions"] = (number >= 200 and {k: v for k, v in drawn.items() if v}) or None
        view |= {"visible": True} if chance.random() < 0.1 else {"seen_at": start.timestamp()}
        views.append(view)
    newsroom.move_to("Asia/Tehran")
    newsroom.sees(*views[:200])
    declare(monkeypatch)
    newsroom.sees(*views[200:])
    return views


def test_any_of_them_in_any_combination_equal_a_recount(newsroom, views, engine):
    stored.assert_rollups_equal_rows(engine, ALONE)
    assert sum(recounts.verify(engine, newsroom.site.id)) == 0
    pairs = [(name, v or DEFAULTS.get(name, "")) for name, vs in VALUES.items() for v in vs]
    filters = st.lists(st.sampled_from(pairs), max_size=2, unique_by=lambda pair: pair[0])

    @settings(max_examples=50)
    @given(filters, st.integers(1, 480), st.integers(1, 480), st.sampled_from(list(VALUES)))
    def check(chosen, back, span, by):
        since = NOW - timedelta(minutes=5 + 15 * back)
        until = since + timedelta(minutes=15 * span)
        asked = dict(chosen) | {"since": since.isoformat(), "until": until.isoformat()}
        inside = [
            view
            for view in views
            if since.timestamp() <= view["started_at"] < until.timestamp()
            and all(value(view, name) == wanted for name, wanted in chosen)
        ]
        assert newsroom.ask("summary", **asked)["views"] == len(inside)
        assert sum(p["views"] for p in newsroom.ask("series", **asked)["points"]) == len(inside)
        listed = {each["url"]: each["views"] for each in newsroom.ask("top", **asked)["articles"]}
        assert listed == Counter(view["url"] for view in inside)
        groups = newsroom.ask("breakdown", by, **asked)["groups"]
        found = {group["name"] or "": group["views"] for group in groups}
        assert found == Counter(value(view, by) for view in inside)

    check()


def test_pruning_keeps_each_alone_and_says_which_combinations_it_cost(newsroom, views, engine):
    def answers():
        lists = [newsroom.ask("breakdown", by, since="all") for by in VALUES]
        combined = newsroom.ask("top", since="all", habit="loyal", device="mobile")
        return lists, combined, newsroom.ask("summary", land="")

    before = answers()
    horizon = midnight(NOW - timedelta(days=2), newsroom.site.timezone)
    assert sum(prune.run(engine, newsroom.site, horizon)) > 200
    assert answers() == before
    with pytest.raises(DwellError, match=r"before 2026-10-24 .* device and land together"):
        newsroom.ask("summary", land="de", device="mobile")
    later = [v for v in views if v["started_at"] >= horizon.timestamp()]
    expected = sum((value(v, "land"), value(v, "promotion")) == ("de", "spring") for v in later)
    answer = newsroom.ask("summary", since="2026-10-24", land="de", promotion="spring")
    assert answer["views"] == expected > 0


def test_many_values_take_a_rollup_each_and_are_limited(newsroom, engine, monkeypatch):
    declare(monkeypatch)
    newsroom.sees({})
    rollups = stored.count(engine, "rollups")
    newsroom.sees(*({"dimensions": {"land": f"land {n}"}} for n in range(50)))
    assert stored.count(engine, "rollups") == rollups + 6
    largest = newsroom.ask("breakdown", "land")["groups"][0]
    assert (largest["name"], largest["views"]) == ("other", 45)
