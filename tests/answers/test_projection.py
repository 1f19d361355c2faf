"""On the demo's simulated readers."""

import random
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from dwell.admin.demo import audience, news_site
from dwell.core.modes import MODES
from dwell.models.modes import starter
from dwell.models.modes.measures import Measures
from dwell.models.modes.projection import Endings, Progress
from tests.support.newsroom import NOW, starting
from tests.support.samples import URL

MEASURES = ("dwell", "engaged", "depth", "viewport", "length")


def as_it_ends(visit):
    return {name: getattr(visit, name) for name in MEASURES}


def as_last_seen(visit, age):
    """The snippet speaks on first sight, at 10 s, every 15 s after that, and on leaving."""
    started = {"started_at": NOW.timestamp() - age}
    if age >= visit.dwell:
        return as_it_ends(visit) | started
    beat = 0 if age < 10 else age - (age - 10) % 15
    share = beat / visit.dwell
    so_far = {"dwell": beat, "engaged": share * visit.engaged}
    so_far["depth"] = visit.viewport + share * (visit.depth - visit.viewport)
    beacon = {"visible": True, "seen_at": NOW.timestamp() - age + beat}
    return as_it_ends(visit) | started | so_far | beacon


def test_two_minutes_into_a_surge_the_projected_mix_is_near_how_the_views_end(newsroom):
    stories, chance = news_site.stories(), random.Random(0)

    def lengthened(story):
        return replace(story, text="word " * round(chance.lognormvariate(5.6, 0.5)))

    # None of the stories that surge is in the site's past, though others like them are.
    archive = [lengthened(story) for story in stories * 10]
    past = [audience.visit(archive, chance) for _ in range(8000)]
    newsroom.sees(*(as_it_ends(visit) | starting(NOW - timedelta(days=1)) for visit in past))
    errors = {}
    for story in stories:
        visits = [audience.visit([story, replace(story, slug="twin")], chance) for _ in range(1500)]
        url = f"{URL}/{story.slug}"
        newsroom.sees(*(as_last_seen(v, chance.uniform(0, 120)) | {"url": url} for v in visits))
        measures = Measures.of(*([getattr(v, name) for v in visits] for name in MEASURES))
        end = starter.mixture().posteriors(measures).mean(axis=0)
        (entry,) = [entry for entry in newsroom.ask("live")["articles"] if entry["url"] == url]
        answer = newsroom.ask("article", url)
        assert answer["modes_projected"] == entry["modes_projected"]
        errors[story.grip] = [
            round(100 * np.abs([answer[key][mode] for mode in MODES] - end).max().item(), 1)
            for key in ("modes_projected", "modes")
        ]
    print(errors)
    assert all(projected < closed / 2 for projected, closed in errors.values())
    # The longest story grips far more than most, and few of its reads have ended to show it.
    assert errors.pop(0.9)[0] < 13
    assert max(projected for projected, _ in errors.values()) < 5


def test_a_view_counts_as_those_that_got_as_far_ended_or_else_the_nearest():
    kinds = np.eye(6)
    past = Progress([3] * 60 + [50] * 20 + [200] * 20, [1] * 60 + [5] * 20 + [90] * 20, [4] * 100)
    endings = Endings(past, [kinds[0]] * 60 + [kinds[2]] * 20 + [kinds[4]] * 20)
    assert endings.expected(Progress([0], [0], [4])) == pytest.approx([0.6, 0, 0.2, 0, 0.2, 0])
    assert endings.expected(Progress([10], [2], [90])) == pytest.approx([0, 0, 0.5, 0, 0.5, 0])
    assert endings.expected(Progress([10, 9999], [8, 9999], [4, 1])) == pytest.approx(2 * kinds[4])


def test_a_site_with_no_past_projects_nothing(newsroom):
    newsroom.sees({}, {"visible": True})
    assert newsroom.ask("live")["articles"][0]["modes_projected"] is None
