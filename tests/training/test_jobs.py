import json
import signal
import subprocess
import sys

from dwell.models.san.model import Model
from dwell.store import dwell_models, jobs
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
    before = stored.rows(engine, "SELECT * FROM dwell_models")
    run = dwellctl.start("retrain", "--full", "--epochs", 5000)
    training(engine)
    run.kill()
    assert stored.rows(engine, "SELECT * FROM dwell_models") == before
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
    assert (open_jobs(engine), stored.count(engine, "dwell_models")) == ([], 0)


def test_a_site_trains_one_job_at_a_time(engine, site):
    with engine.begin() as connection:
        ids = [jobs.add(connection, site.id, {}) for _ in range(2)]
    with jobs.session(engine, as_trainer=True) as other:
        with jobs.session(engine, as_trainer=True) as one:
            assert jobs.claim(one).id == ids[0]
            one.commit()
            assert (jobs.claim(other), jobs.claim(other, only=ids[1])) == (None, None)
        assert eventually(lambda: jobs.claim(other)).id == ids[0]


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
        for _ in range(dwell_models.KEPT_WEIGHTS + 2):
            dwell_models.add(connection, site.id, {}, b"weights")
        assert [
            row.version for row in dwell_models.listing(connection, site.id) if not row.kept
        ] == [3, 2]
        assert Model.from_bytes(dwell_models.content(connection, site.id, 1)).report["epochs"] == 1


def test_a_device_that_is_not_there_is_named(publisher, dwellctl):
    assert "--device cpu" in dwellctl.error("retrain", "--device", "cuda:99")
