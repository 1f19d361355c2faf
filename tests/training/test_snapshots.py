import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text

from dwell.core.errors import TooLittleDataError
from dwell.store.postgres import locks
from dwell.stream.ingest import Ingest
from dwell.training import snapshots
from dwell.training.request import Request
from tests.support import stored
from tests.support.samples import observation


def fresh_views(engine, site, minutes_later=0, **request):
    now = datetime.now(UTC) + timedelta(minutes=minutes_later)
    try:
        return snapshots.take(engine, site, Request(**request), now).fresh.sum()
    except TooLittleDataError:
        return 0


def test_with_nothing_new_or_too_little_nothing_changes(publisher, engine):
    assert publisher.retrain()["version"] == 1
    assert "no settled views that are new since version 1" in publisher.retrain()["reason"]
    publisher.receive(30)
    outcome = publisher.retrain()
    assert (outcome["status"], "has 30 settled" in outcome["reason"]) == ("unchanged", True)
    assert stored.count(engine, "models WHERE kind = 'dwell'") == 1


def test_views_imported_with_an_old_date_are_not_missed_and_replay_is_bounded(
    publisher, engine, site
):
    publisher.retrain()
    publisher.receive(200, days=(-400, -399))
    taken = snapshots.take(engine, site, Request())
    assert (taken.full, taken.fresh.sum(), len(taken.views)) == (False, 200, 400)


def test_views_that_settle_after_a_run_go_to_the_next_and_gated_ones_to_none(
    publisher, engine, site
):
    Ingest(engine).write([observation(gated=number < 50) for number in range(200)])
    assert publisher.retrain()["views"] == 3000
    assert fresh_views(engine, site, minutes_later=29) == 0
    assert fresh_views(engine, site, minutes_later=31) == 150


def test_a_batch_that_commits_late_is_not_skipped(publisher, engine, site):
    publisher.retrain()
    with ThreadPoolExecutor() as pool, engine.begin() as slow_batch:
        locks.hold_scoring_rules(slow_batch)
        rewrite = "UPDATE views SET generation = (SELECT generation FROM installation)"
        slow_batch.execute(text(rewrite))
        taking = pool.submit(fresh_views, engine, site)
        time.sleep(0.3)
        slow_batch.commit()
        assert taking.result() == 3000


def test_a_full_run_counts_its_window_back_from_the_newest_view(publisher, engine, site):
    publisher.receive(200, days=(-100, -99))
    publisher.receive(1, days=(9000, 9001))
    assert fresh_views(engine, site) == 3001
    assert fresh_views(engine, site, window_days=120) == 3201


def test_a_model_that_has_been_outgrown_is_trained_afresh(publisher, engine, site):
    publisher.retrain(window_days=0.5)
    publisher.receive(2000, days=(6, 7))
    assert snapshots.take(engine, site, Request()).full


def test_rolling_back_makes_later_views_fresh_again(publisher, engine, site, dwellctl):
    publisher.retrain(epochs=1)
    publisher.receive(2000, days=(6, 7))
    assert publisher.retrain()["status"] == "promoted"
    assert fresh_views(engine, site) == 0
    dwellctl("model", "use", 1)
    assert fresh_views(engine, site) == 2000
    listing = dwellctl.json("model", "list")["models"]
    assert [(entry["version"], entry["live"]) for entry in listing] == [(2, False), (1, True)]
    assert "dwellctl model list" in dwellctl.error("model", "use", 7)


@pytest.mark.parametrize("lacking", [0, 3000])
def test_retrain_says_how_many_views_lack_text(publisher, engine, dwellctl, lacking):
    if lacking:
        stored.rows(engine, "UPDATE articles SET text = NULL")
    output = dwellctl("retrain", "--epochs", 1)
    assert ("3,000 views had no article text" in output) == bool(lacking)
    assert "Version 1 of news.example's dwell model is live" in output
