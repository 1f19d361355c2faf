import contextlib
import os
import sys
from datetime import timedelta

import psutil
import pytest

from dwell.cli import settings
from dwell.core.errors import DwellError
from dwell.jobs import children, runner
from dwell.jobs.schedule import Schedule
from dwell.store import jobs
from dwell.store.models import Versions
from dwell.store.publishers import sites
from dwell.training import versions
from dwell.training.hardware import Hardware
from tests.support import commands, stored
from tests.support.processes import eventually

DAY = timedelta(days=1)


def due(engine, kind="retrain"):
    with engine.connect() as connection:
        return Schedule(engine, None, DAY).due(connection, kind)


def wait(engine, span):
    """As if so much time had passed."""
    stored.rows(engine, "UPDATE jobs SET ended_at = ended_at - CAST(:span AS interval)", span=span)
    stored.rows(
        engine, "UPDATE models SET created_at = created_at - CAST(:span AS interval)", span=span
    )


def child_of(running):
    return eventually(lambda: psutil.Process(running.process.pid).children())[0]


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_serve_trains_by_itself_in_a_child_that_yields_and_ends(publisher, engine, dwellctl):
    server = dwellctl.start("serve", "--port", 0, DWELL_RETRAIN_EVERY="2s")
    child = child_of(server)
    eventually(lambda: child.nice() >= children.NICENESS)

    def has_trained():
        # A child yields to the other tests too, and would starve. Only root can undo that.
        with contextlib.suppress(psutil.Error):
            for each in psutil.Process(server.process.pid).children():
                each.nice(os.nice(0))
        return "Version 1 of news.example's dwell model is live" in server.output

    eventually(has_trained, 240)
    assert is_gone(child)
    # These views have no modes.
    assert "A forecast takes 50 articles" in server.output
    assert server.stop() == 0
    assert "Traceback" not in server.output
    assert stored.rows(engine, "SELECT DISTINCT scheduled FROM jobs") == [(True,)]


def test_a_child_that_is_killed_fails_its_job_and_none_outlives_the_server(
    publisher, engine, dwellctl
):
    server = dwellctl.start("serve", "--port", 0, DWELL_RETRAIN_EVERY="1s")
    first = child_of(server)
    first.kill()
    server.wait_for("perhaps for a lack of memory")
    second = child_of(server)
    server.kill()
    eventually(lambda: is_gone(second), 5)
    assert stored.count(engine, "models WHERE kind = 'dwell'") == 0


def test_a_trainer_takes_the_schedules_work(engine, newsroom):
    newsroom.sees({})
    failing = children.Launcher([sys.executable, "-c", "exit(3)"])
    with engine.connect() as holder:
        jobs.announce_trainer(holder)
        with Schedule(engine, failing, DAY).running(["retrain"]):
            _, outcome = eventually(lambda: runner.work_once(engine, bool, Hardware("cpu")))
    assert (outcome["status"], stored.count(engine, "jobs")) == ("unchanged", 1)


def test_models_are_due_daily_once_there_are_views_and_hourly_while_too_few(engine, newsroom):
    site = [newsroom.site.id]
    assert due(engine) == []
    newsroom.sees({})
    assert due(engine) == due(engine, "forecast") == site
    assert runner.run(engine, "retrain", *site)["status"] == "unchanged"
    assert due(engine) == []
    wait(engine, "61 minutes")
    assert due(engine) == site
    with engine.begin() as connection:
        versions.admit(Versions(connection, "dwell", *site), {}, b".")
    wait(engine, "23 hours")
    assert due(engine) == []
    wait(engine, "2 hours")
    assert due(engine) == site


def test_the_site_that_has_waited_longest_goes_first(engine, newsroom):
    with engine.begin() as connection:
        ids = [sites.add(connection, "other.example").id, newsroom.site.id]
    newsroom.sees({}, {"url": "https://other.example/a"})
    for site_id in ids:
        runner.run(engine, "retrain", site_id)
    wait(engine, "2 hours")
    assert due(engine) == ids


def test_a_version_chosen_with_model_use_is_not_replaced(engine, newsroom, database_url):
    def train(**how):
        with engine.begin() as connection:
            return versions.admit(Versions(connection, "dwell", newsroom.site.id), {}, b".", **how)

    newsroom.sees({})
    model = commands.in_process(database_url, "model")
    assert [train()["version"] for _ in range(2)] == [1, 2]
    assert "dwellctl model unpin" in model("use", 1)
    wait(engine, "9 days")
    assert due(engine) == []
    # Nor by a run that was under way.
    assert train(scheduled=True)["reason"] == "version 1 was chosen with `model use`"
    assert "Version 1 " in model("unpin")
    assert train(scheduled=True)["promoted"]


def test_a_change_of_zone_that_was_cut_short_is_finished(engine, newsroom, dwellctl):
    newsroom.sees({})
    with engine.begin() as connection:
        site = sites.add(connection, "news.example", timezone="Asia/Tehran")
    stored.rows(engine, "UPDATE sites SET zone_changed_at = now() - interval '2 minutes'")
    assert (due(engine), due(engine, "forecast")) == ([site.id], [])
    dwellctl.start("serve", "--port", 0)
    eventually(lambda: stored.count(engine, "jobs WHERE outcome->>'status' = 'done'"))
    with engine.connect() as connection:
        assert sites.has_its_days(connection, site)
    stored.assert_rollups_equal_rows(engine)
    # Training is off here.
    assert stored.rows(engine, "SELECT kind FROM jobs") == [("recount",)]


def test_the_schedule_is_daily_unless_it_is_set(monkeypatch):
    monkeypatch.delenv("DWELL_RETRAIN_EVERY", raising=False)
    assert settings.retrain_every() == DAY
    for given, span in ("6h", timedelta(hours=6)), ("OFF", None):
        monkeypatch.setenv("DWELL_RETRAIN_EVERY", given)
        assert settings.retrain_every() == span
    monkeypatch.setenv("DWELL_RETRAIN_EVERY", "never")
    with pytest.raises(DwellError, match="or off"):
        settings.retrain_every()
