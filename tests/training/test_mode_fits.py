import json
import time
import uuid
from collections import Counter

import numpy as np
import pytest

from dwell.core.errors import NotFoundError
from dwell.core.progress import silent
from dwell.models.modes import mixture_files, mixture_fitting, starter
from dwell.store.publishers import publishing, sites
from dwell.store.traffic import samples
from dwell.stream import rescoring
from dwell.stream.ingest import Ingest
from dwell.training import mode_fits
from tests.support import commands, mixture_views, stored
from tests.support.samples import URL, observation

VIEWS = 2400


def settled(**changes):
    long_ago = time.time() - 7200
    return observation(**{"started_at": long_ago, "seen_at": long_ago + 90} | changes)


@pytest.fixture
def history(engine, site):
    rows = mixture_views.rows(mixture_views.simulate(starter.mixture(), VIEWS))
    Ingest(engine).write([settled(view=uuid.UUID(int=n), **row) for n, row in enumerate(rows)])


@pytest.fixture
def modes(database_url):
    return commands.in_process(database_url, "modes")


def likeliest(engine):
    query = "SELECT bounce, shallow, scan, idle, read, long_read FROM views ORDER BY id"
    return np.argmax(stored.rows(engine, query), axis=1).tolist()


def test_the_sample_is_balanced_over_sites_and_then_devices(engine, site):
    with engine.begin() as connection:
        other = sites.add(connection, "other.example", [])
    counts = {(URL, "desktop"): 90, (URL, "mobile"): 40, (URL, "tablet"): 4}
    counts["https://other.example/a", "mobile"] = 70
    Ingest(engine).write(
        [settled(url=u, device=d) for (u, d), n in counts.items() for _ in range(n)]
    )
    with engine.connect() as connection:
        sample = samples.balanced(connection, 60, 0, None)
        assert {row.site_id for row in samples.balanced(connection, 60, 0, other.id)} == {other.id}
    assert Counter((row.site_id, row.device) for row in sample) == {
        (site.id, "desktop"): 13,
        (site.id, "mobile"): 13,
        (site.id, "tablet"): 4,
        (other.id, "mobile"): 30,
    }


def test_the_sample_has_no_bounce_and_no_unscored_or_unsettled_view(engine, site):
    unfit = [settled(dwell=5.0), settled(gated=True), settled(length=0), observation()]
    Ingest(engine).write([settled(dwell=88.0), *unfit])
    with engine.connect() as connection:
        assert [row.dwell for row in samples.balanced(connection, 60, 0, None)] == [88]


def test_a_fit_gives_words_a_minute_and_counts_the_views_that_then_change(engine, site, history):
    publishing.publish(engine, site.id, [{"url": URL, "text": "word " * 500}])
    report = mode_fits.fit(engine, mode_fits.Request(2000, starts=1), silent)
    mixture = mixture_files.from_json(report)
    read = report["table"][3]
    pace = 500 * read["relative_depth"] * 60 / read["dwell"]
    assert (read["mode"], read["words_a_minute"][1]) == ("read", pytest.approx(pace, rel=0.15))
    assert (mixture_files.from_json(report).means == mixture.means).all()

    before = likeliest(engine)
    rescoring.make_live(engine, mixture, "test")
    list(rescoring.rescore(engine))
    changed = sum(old != new for old, new in zip(before, likeliest(engine), strict=True))
    assert (report["views"], report["compared_views"]) == (2000, VIEWS)
    assert report["changed_views"] == changed > 0


def test_a_fit_is_applied_only_when_asked_and_an_earlier_model_can_return(engine, history, modes):
    before = likeliest(engine)
    assert "would change mode" in modes("fit", "--starts", 1)
    assert likeliest(engine) == before
    assert "model 2 is live. Re-scored 2,400 views" in modes("fit", "--starts", 1, "--apply")
    assert likeliest(engine) != before
    assert "model 3 is live. Re-scored 2,400 views" in modes("apply", 1)
    assert likeliest(engine) == before
    assert "starter, as version 1" in modes("list")
    with pytest.raises(NotFoundError, match="from 1 to 3"):
        modes("apply", 4)


def test_applying_again_finishes_what_was_cut_short(engine, history, modes):
    mixture = mixture_files.from_json(mode_fits.fit(engine, mode_fits.Request(VIEWS, 1), silent))
    rescoring.make_live(engine, mixture, "test")
    next(rescoring.rescore(engine, step=400))
    assert modes("fit", "--apply") == "Mode model 2 is live. Re-scored 2,000 views.\n"


def test_select_prints_a_table_and_draws_a_plot(history, modes, tmp_path, monkeypatch):
    monkeypatch.setattr(mixture_fitting, "COMPONENT_COUNTS", [1, 2])
    _, header, *rows = modes("fit", "--select", "--plot", tmp_path / "bic.svg").splitlines()
    assert header.split() == ["components", "full", "tied", "diag", "spherical"]
    assert [row.split()[0] for row in rows] == ["1", "2"]
    assert "spherical" in (tmp_path / "bic.svg").read_text()


def test_an_installation_with_no_views_is_told_why_there_is_no_fit(dwellctl):
    assert "too few views to fit modes: 0 " in dwellctl.error("modes", "fit")


def test_model_use_rolls_the_modes_back_too(engine, history, modes, database_url):
    before = likeliest(engine)
    assert "model 2 is live" in modes("fit", "--apply", "--starts", 1)
    model = commands.in_process(database_url, "model")
    assert model("use", 1, "--kind", "modes") == "Mode model 1 is live. Re-scored 2,400 views.\n"
    assert likeliest(engine) == before
    assert [line.endswith("live") for line in map(str.strip, modes("list").splitlines()[1:])] == [
        False,
        True,
    ]
    listed = json.loads(model("list", "--kind", "modes", "--json"))["mode_models"]
    assert [(each["version"], each["live"]) for each in listed] == [(2, False), (1, True)]
    assert "model 3 is live" in modes("apply", 2)
