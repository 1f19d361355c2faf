"""Nothing that Kafka holds is skipped, and what it has lost is told. On the stand-in brokers."""

import contextlib
import json
import time

import httpx
import pytest
from kafka import KafkaConsumer
from kafka.structs import OffsetAndMetadata, TopicPartition

from dwell.core import records
from tests.support import mock_kafka, stored, traffic
from tests.support.processes import eventually
from tests.support.samples import beacon, observation
from tests.support.traffic import arrive, post, produce


def views(count, **changes):
    return [next(records.encode([observation(**changes)])) for _ in range(count)]


def commit(kafka, offset):
    """As the workers' group."""
    options = kafka.broker.client_options() | {"group_id": kafka.broker.group}
    with contextlib.closing(KafkaConsumer(**options, enable_auto_commit=False)) as consumer:
        consumer.commit({TopicPartition(kafka.broker.topic, 0): OffsetAndMetadata(offset, "", -1)})


def status(dwellctl, kafka):
    result = dwellctl.run("status", "--json", **kafka.env)
    return result.returncode, json.loads(result.stdout)["stream"]


@pytest.mark.parametrize("new", [3, 12], ids=["shorter than it was", "grown past its old end"])
def test_a_log_that_was_cut_while_no_worker_ran_is_read_again(
    engine, site, stoppable_kafka, dwellctl, new
):
    kafka = stoppable_kafka
    produce(kafka, views(8), partition=0)
    worker = dwellctl.start("worker", **kafka.env)
    arrive(engine, 8)
    eventually(lambda: status(dwellctl, kafka)[1]["lag_records"] == 0)
    worker.stop()
    produce(kafka, views(2), partition=0)
    assert status(dwellctl, kafka)[1]["lag_records"] == 2
    # Another broker with the old offsets is a log that has lost everything.
    with contextlib.closing(mock_kafka.MockKafka()) as replacement:
        kafka.broker, kafka.env = replacement.topic(4, kafka.broker.topic)
        commit(kafka, 8)
        produce(kafka, views(new), partition=0)
        assert status(dwellctl, kafka)[1]["lag_records"] == new
        worker = dwellctl.start("worker", **kafka.env)
        arrive(engine, 8 + new)
        assert "cut short" in worker.output
        failed, stream = status(dwellctl, kafka)
        assert (failed, stream["cuts"], stream["lost_records"]) == (1, 1, 2)
        assert "DWELL_KAFKA is not set here" in traffic.doctor(dwellctl)["broker"]
        worker.kill()


def test_what_postgres_loses_in_a_failover_is_read_again(engine, site, kafka, dwellctl):
    dwellctl.start("worker", **kafka.env)
    produce(kafka, views(5), partition=0)
    eventually(lambda: stored.count(engine, "stream_positions WHERE next_offset = 5"), 60)
    stored.rows(engine, "DELETE FROM views; DELETE FROM rollups")
    stored.rows(engine, "UPDATE stream_positions SET next_offset = 0, last_timestamp = NULL")
    produce(kafka, views(2), partition=0)
    arrive(engine, 7)
    stored.assert_rollups_equal_rows(engine)


def test_a_worker_with_no_positions_goes_on_from_the_groups_offsets(engine, site, kafka, dwellctl):
    produce(kafka, [*views(4, dwell=1), *views(2, dwell=2)], partition=0)
    eventually(lambda: status(dwellctl, kafka)[1]["lag_records"] == 6)
    commit(kafka, 4)
    dwellctl.start("worker", **kafka.env)
    arrive(engine, 2)
    assert {view.dwell for view in stored.rows(engine)} == {2}


def test_every_compression_is_stored_measured_and_replayed(engine, site, kafka, dwellctl):
    for codec in "gzip", "lz4", "snappy", "zstd":
        produce(kafka, views(1, title="Tides " * 50), compression=codec)
    assert status(dwellctl, kafka)[1]["lag_records"] == 4
    dwellctl.start("worker", **kafka.env)
    arrive(engine, 4)
    assert dwellctl("replay", **kafka.env) == "Replayed 4 records.\n"


def test_records_that_retention_deleted_unread_are_counted(engine, site, stoppable_kafka, dwellctl):
    kafka = stoppable_kafka
    # The mock keeps 5 MiB of a partition.
    produce(kafka, [view + b" " * 500_000 for view in views(14)], partition=0)
    failed, stream = status(dwellctl, kafka)
    lost, kept = stream["lost_records"], stream["lag_records"]
    assert (failed, lost > 0, lost + kept) == (1, True, 14)

    server = dwellctl.start("serve", "--port", 0, **kafka.env)
    arrive(engine, kept)
    assert f"deleted {lost} records unread" in traffic.doctor(dwellctl, **kafka.env)["lag"]
    assert f"deleted {lost} records unread" in dwellctl.run("status", **kafka.env).stdout
    measured = traffic.metrics(server.address, dwellctl)
    assert (measured["dwell_lost_records"], measured["dwell_healthy"]) == (lost, 0)


def test_beacons_that_no_worker_stores_fail_every_check_but_readiness(
    engine, site, kafka, dwellctl
):
    produce(kafka, views(1), partition=0)
    produce(kafka, views(1), partition=1, timestamp_ms=int(time.time() - 60) * 1000)
    address = dwellctl.start("collect", "--port", 0, **kafka.env).address
    eventually(lambda: traffic.get(address, "/healthz").status_code == 503)
    assert "have waited" in traffic.get(address, "/healthz").json()["stream"]
    assert (traffic.get(address, "/readyz").status_code, post(address)) == (200, 204)
    assert status(dwellctl, kafka)[0] == 1
    assert traffic.metrics(address, dwellctl)["dwell_healthy"] == 0

    dwellctl.start("worker", **kafka.env)
    eventually(lambda: traffic.get(address, "/healthz").status_code == 200)
    assert traffic.doctor(dwellctl, **kafka.env).keys() <= {"topic"}
    assert (status(dwellctl, kafka)[0], dwellctl.json("summary")["views"]) == (0, 3)
    assert traffic.metrics(address, dwellctl)["dwell_healthy"] == 1


def test_a_record_dated_in_the_future_does_not_hide_those_that_wait_behind_it(
    site, kafka, dwellctl
):
    produce(kafka, views(1), partition=0, timestamp_ms=int(time.time() + 1800) * 1000)
    produce(kafka, views(1), partition=0)
    assert status(dwellctl, kafka)[0] == 1


def test_with_the_broker_down_refusals_come_at_once_and_sigterm_ends_it(
    site, stoppable_kafka, mock_broker, dwellctl
):
    server = dwellctl.start("serve", "--port", 0, **stoppable_kafka.env)
    assert post(server.address) == 204
    mock_broker.tell("down")
    assert post(server.address) == 503
    with httpx.Client(base_url=server.address, trust_env=False, timeout=2) as http:
        # A write takes 4 s to fail, so none of these can have waited for one.
        for _ in range(12):
            assert http.post("/v1/beacon", json=beacon()).status_code == 503
            time.sleep(0.5)
    server.process.terminate()
    assert server.process.wait(15) == 0
