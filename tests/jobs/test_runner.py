import json
import signal
import subprocess
import sys

import pytest

from dwell.core.errors import DwellError
from dwell.jobs import runner
from dwell.jobs.kinds import KINDS, Kind
from dwell.models.san.model import Model
from dwell.store import jobs, models
from dwell.training.hardware import Hardware
from tests.support import stored
from tests.support.processes import eventually


def open_jobs(engine):
    with engine.connect() as connection:
        return jobs.unfinished(connection)


def training(engine, attempt=1):
    """Wait until a job is in its epochs."""
    eventually(
        lambda: any(
            j.attempts == attempt and "Epoch" in str(j.progress) for j in open_jobs(engine)
        ),
        60,
    )


def test_a_trainer_takes_the_job_and_a_dead_ones_job_is_taken_again(publisher, engine, dwellctl):
    first = dwellctl.start("trainer")
    first.wait_for("Taking jobs")
    waiting = dwellctl.start("retrain", "--epochs", 60, "--json")
    training(engine)
    second = dwellctl.start("trainer")
    first.process.send_signal(signal.SIGSTOP)
    second.wait_for("Taking jobs")
    assert [job.attempts for job in open_jobs(engine)] == [1]
    first.kill()
    assert waiting.process.wait(90) == 0
    assert (
        json.loads(waiting.output).items() >= {"version": 1, "epochs": 60, "promoted": True}.items()
    )
    second.wait_for("Version 1 .* is live")
    assert second.stop() == 0


def test_a_killed_run_leaves_the_live_version_whole(publisher, engine, site, dwellctl):
    publisher.retrain()
    before = stored.rows(engine, "SELECT * FROM models WHERE kind = 'dwell'")
    run = dwellctl.start("retrain", "--full", "--epochs", 5000)
    training(engine)
    run.kill()
    assert stored.rows(engine, "SELECT * FROM models WHERE kind = 'dwell'") == before
    publisher.receive(500, days=(6, 7))
    assert publisher.retrain()["compared_with"] == 1
    assert open_jobs(engine) == []


def test_an_interrupted_retrain_cancels_its_job_on_the_trainer(publisher, engine, dwellctl):
    trainer = dwellctl.start("trainer")
    trainer.wait_for("Taking jobs")
    waiting = dwellctl.start("retrain", "--epochs", 5000)
    training(engine)
    waiting.stop()
    trainer.wait_for("cancelled")
    assert (open_jobs(engine), stored.count(engine, "models WHERE kind = 'dwell'")) == ([], 0)


def test_a_site_trains_one_job_at_a_time(engine, site):
    def claim(holder, suits=bool):
        with engine.begin() as connection:
            return jobs.claim(connection, holder, suits)

    with engine.connect() as asker, engine.connect() as other:
        with engine.begin() as connection:
            ids = [jobs.add(connection, asker, "retrain", site.id, {}) for _ in range(2)]
        with engine.connect() as one:
            first = claim(one)
            assert first.id == ids[0]
            assert (claim(other), claim(other, lambda job: job.id == ids[1])) == (None, None)
        assert eventually(lambda: claim(other)).id == ids[0]
        with engine.begin() as connection:
            assert not jobs.finish(connection, first, {"status": "done"})
        # Or a long job would keep every table from being vacuumed.
        holding = "pg_stat_activity WHERE state = 'idle in transaction'"
        holding += " AND datname = current_database()"
        assert (
            stored.rows(engine, f"SELECT backend_xmin, backend_xid FROM {holding}")
            == [(None, None)] * 2
        )


def test_a_failed_job_keeps_its_reason(engine, site, monkeypatch, http):
    monkeypatch.setitem(KINDS, "divide", Kind(lambda attempt: 1 / 0))
    with pytest.raises(DwellError, match="division by zero"):
        runner.run(engine, "divide", site.id)
    (ended,) = http.get("/v1/sites/news.example/models").json()["ended_jobs"]
    assert (
        ended.items()
        >= {
            "kind": "divide",
            "status": "failed",
            "reason": "ZeroDivisionError: division by zero",
        }.items()
    )


def test_a_retrain_whose_terminal_closes_ends_and_no_trainer_runs_it(publisher, engine, dwellctl):
    run = dwellctl.start("retrain", "--epochs", 5000)
    training(engine)
    run.kill()  # as SIGHUP does, unless the tests themselves run under nohup
    eventually(lambda: not open_jobs(engine))
    assert runner.work_once(engine, bool, Hardware("cpu")) is None
    assert "cancelled: Whoever asked for it ended" in dwellctl("model", "list")


def test_every_keeps_the_model_fresh(publisher, dwellctl):
    trainer = dwellctl.start("trainer", "--every", "1s")
    trainer.wait_for("Version 1 .* is live")
    publisher.receive(500, days=(6, 7))
    trainer.wait_for("Version 2")


def test_two_processes_train_one_model(publisher, dwellctl):
    report = dwellctl.json("retrain", "--processes", 2, "--epochs", 25)
    assert (report["processes"], report["promoted"]) == (2, True)
    assert report["metrics"]["candidate"]["log_rmse"] < 0.9 * report["metrics"]["ridge"]["log_rmse"]


def test_a_snapshot_can_be_trained_elsewhere_and_imported_but_only_here(
    publisher, dwellctl, postgres, tmp_path
):
    dwellctl("model", "snapshot", "-o", "snapshot.npz")
    train = [
        sys.executable,
        "-m",
        "dwell.models.san",
        "snapshot.npz",
        "-o",
        "model.pt",
        "--epochs=2",
    ]
    subprocess.run(train, cwd=tmp_path, check=True, capture_output=True)
    assert "Version 1 of news.example's dwell model is live" in dwellctl(
        "model", "import", "model.pt"
    )
    assert "not live: version 1 went live meanwhile" in dwellctl("model", "import", "model.pt")
    assert "no settled views that are new" in dwellctl("retrain")
    with postgres.database() as elsewhere:
        dwellctl("site", "add", "other.example", DWELL_DATABASE_URL=elsewhere)
        assert "own snapshot" in dwellctl.error(
            "model", "import", "model.pt", DWELL_DATABASE_URL=elsewhere
        )


def test_old_weights_make_room_but_the_live_ones_and_all_reports_stay(publisher, engine, site):
    publisher.retrain(epochs=1)
    with engine.begin() as connection:
        versions = models.Versions(connection, "dwell", site.id)
        for _ in range(models.KEPT_WEIGHTS["dwell"] + 2):
            versions.add({}, b"weights")
        assert [row.version for row in versions.listing() if not row.kept] == [3, 2]
        assert Model.from_bytes(versions.content(1)).report["epochs"] == 1


def test_a_device_that_is_not_there_is_named(publisher, dwellctl):
    assert "--device cpu" in dwellctl.error("retrain", "--device", "cuda:99")
