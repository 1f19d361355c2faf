import json

import pytest

from dwell.admin import doctor, doctor_kafka
from dwell.core import records
from dwell.stream.ingest import Ingest
from dwell.stream.kafka import backlog
from dwell.stream.kafka.producer import Producer
from tests.support import stored
from tests.support.samples import observation


def troubles(findings):
    return {f.check: f.remedy for f in findings if f.state != "ok"}


def test_damaged_rollups_are_found_and_rebuilt(engine, site, dwellctl):
    Ingest(engine).write([observation(), observation(started_at=1.7e9, device="mobile")])
    assert troubles(doctor.of_rollups(engine, mend=False)) == {}
    stored.rows(engine, "UPDATE rollups SET dwell_bins = 7 WHERE tier = 1")
    stored.rows(engine, "DELETE FROM rollups WHERE tier = 6")
    stored.rows(
        engine, "UPDATE rollups SET starts_at = starts_at - '900d'::interval WHERE tier = 4"
    )
    result = dwellctl.run("doctor", "--verify-rollups", "--json")
    (failed,) = (check for check in json.loads(result.stdout)["checks"] if check["state"] != "ok")
    assert (result.returncode, failed["found"]) == (1, "news.example: 8 differ from the views.")
    assert "after mending 8" in dwellctl(*failed["remedy"].split()[1:])
    stored.assert_rollups_equal_rows(engine)


def test_each_trouble_in_the_database_has_its_remedy(engine, site, tmp_path):
    assert troubles(doctor.of_database(engine, None)) == {}
    Ingest(engine).write_records([b"junk"])
    stored.rows(
        engine,
        "INSERT INTO models VALUES (1, 'dwell', 1, '{}', 'x', now(), true)",
    )
    assert troubles(doctor.of_database(engine, None)) == {
        "set-aside records": "dwellctl set-aside list",
        "dwell model": "dwellctl retrain --full --site news.example",
    }
    stored.rows(engine, "UPDATE alembic_version SET version_num = '0002'")
    assert troubles(doctor.of_database(engine, None)) == {"schema": "dwellctl db upgrade"}


def test_it_says_when_no_worker_reads(stoppable_kafka, engine, monkeypatch):
    broker = stoppable_kafka.broker
    assert backlog.measure(broker, engine)[:2] == (0, 0)
    producer = Producer(broker)
    for _ in range(3):
        producer.write([observation()])
    producer.close()
    assert backlog.measure(broker, engine).records == 3
    monkeypatch.setattr(backlog, "STALLED_SECONDS", 0)
    monkeypatch.setattr(doctor_kafka, "PROBE_SECONDS", 1)
    found = troubles(doctor_kafka.check(broker, engine))
    assert "dwellctl worker" in found["lag"]
    assert "dwellctl worker" in found["probe"]


@pytest.mark.parametrize(
    ("in_sync", "settings", "state", "remedy"),
    [
        (3, {}, "ok", ""),
        (1, {}, "failed", "Bring the brokers back"),
        (3, {"min.insync.replicas": "1"}, "warning", "min.insync.replicas=2"),
        (3, {"cleanup.policy": "compact"}, "failed", "cleanup.policy=delete"),
        (3, {"retention.ms": "3600000"}, "warning", "retention.ms"),
        (3, {"retention.bytes": "1000000"}, "warning", "retention.bytes"),
        (3, {"max.message.bytes": str(records.MAX_RECORD_BYTES)}, "failed", "max.message.bytes"),
    ],
)
def test_a_topic_that_could_lose_or_refuse_beacons_is_named(in_sync, settings, state, remedy):
    partition = {"replica_nodes": [1, 2, 3], "isr_nodes": [1, 2, 3][:in_sync]}
    finding = doctor_kafka.judge_topic([partition], {"min.insync.replicas": "2"} | settings)
    assert (finding.state, remedy in (finding.remedy or "")) == (state, True)


@pytest.mark.parametrize("password", ["hunter2", "hun@ter2", "hun/ter2", "hun%ter2", "12/ter2"])
def test_no_error_repeats_a_password(dwellctl, password):
    url = f"postgresql://dwell:{password}@127.0.0.1:1/dwell"
    said = dwellctl.error("summary", DWELL_DATABASE_URL=url)
    assert "DWELL_DATABASE_URL" in said
    assert "ter2" not in said
    assert "hun" not in said
