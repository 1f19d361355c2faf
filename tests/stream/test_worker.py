"""Collectors, a broker and workers, each in a process of its own."""

import asyncio
import contextlib
import json

import httpx
from kafka import KafkaAdminClient

from dwell.core import records
from dwell.stream import worker as workers
from dwell.stream.ingest import Ingest
from dwell.stream.kafka import backlog, broker
from tests.support import stored
from tests.support.processes import eventually
from tests.support.samples import observation
from tests.support.traffic import arrive, post, produce


def test_junk_on_the_topic_is_set_aside_and_everything_else_lands(engine, site, kafka, dwellctl):
    good = [next(records.encode([observation()])) for _ in range(4)]
    produce(kafka, [*good[:2], b"\xff\xfe", b'{"v": 99}', None, *good[2:]])
    worker = dwellctl.start("worker", **kafka.env)
    arrive(engine, 4)
    eventually(lambda: stored.count(engine, "set_aside") == 3)
    assert worker.stop() == 0
    assert "Traceback" not in worker.output


def test_offsets_wait_for_postgres_so_a_killed_worker_loses_nothing(
    engine, site, kafka, dwellctl, postgres, database_url
):
    address = dwellctl.start("collect", "--port", 0, **kafka.env).address
    worker = dwellctl.start("worker", **kafka.env)
    assert post(address, 10) == 204
    arrive(engine, 10)
    with postgres.outage(database_url):
        assert {post(address, 10) for _ in range(20)} == {204}
        # By the eighth try, Faust has had several chances to commit offsets.
        eventually(lambda: worker.output.count("written again") >= 8)
        worker.kill()
    dwellctl.start("worker", **kafka.env)
    arrive(engine, 210)
    stored.assert_rollups_equal_rows(engine)


def test_a_second_worker_takes_a_share_of_the_partitions(engine, site, topicless_kafka, dwellctl):
    kafka = topicless_kafka
    address = dwellctl.start("collect", "--port", 0, **kafka.env).address
    both = []
    for _ in range(2):
        both.append(dwellctl.start("worker", **kafka.env))
        # noida-db can leave a group waiting when a second member joins during the first's join.
        both[-1].wait_for("Reading partitions")

    def shares():
        latest = [worker.output.rpartition("Reading partitions ")[2] for worker in both]
        return [set(line.partition("\n")[0].split(", ")) for line in latest]

    eventually(
        lambda: all("Reading" in w.output for w in both) and not set.intersection(*shares()), 60
    )
    assert {post(address, 5) for _ in range(40)} == {204}
    arrive(engine, 200)
    assert all(share and all(map(str.isdigit, share)) for share in shares())
    stored.assert_rollups_equal_rows(engine)


def test_serve_refuses_beacons_while_the_broker_is_away_and_recovers(
    engine, site, stoppable_kafka, mock_broker, dwellctl
):
    server = dwellctl.start("serve", "--port", 0, **stoppable_kafka.env)
    assert post(server.address) == 204
    arrive(engine, 1)
    mock_broker.tell("down")
    assert post(server.address) == 503
    mock_broker.tell("up")
    eventually(lambda: post(server.address, 100) == 204)
    eventually(lambda: stored.count(engine) > 100, 60)
    assert server.stop() == 0


def test_a_worker_stops_promptly_while_the_broker_is_away(stoppable_kafka, mock_broker, dwellctl):
    worker = dwellctl.start("worker", **stoppable_kafka.env)
    worker.wait_for("Reading partitions")
    mock_broker.tell("down")
    worker.wait_for("aiokafka")
    worker.process.terminate()
    assert worker.process.wait(15) == 0
    assert worker.output.count(" ERROR aiokafka") <= 3


def test_a_worker_whose_consumer_dies_in_a_rebalance_starts_again(
    engine, site, stoppable_kafka, mock_broker, dwellctl
):
    sync_group, invalid_request = 14, 42
    mock_broker.tell(f"fail {sync_group} {invalid_request}")
    produce(stoppable_kafka, records.encode([observation()]))
    worker = dwellctl.start("worker", **stoppable_kafka.env)
    arrive(engine, 1)
    assert "starting again: KafkaError" in worker.output


def test_a_missing_topic_is_created(engine, site, dwellctl, topicless_kafka):
    server = dwellctl.start("serve", "--port", 0, **topicless_kafka.env)
    assert post(server.address) == 204
    arrive(engine, 1)
    with contextlib.closing(KafkaAdminClient(**topicless_kafka.broker.client_options())) as admin:
        (topic,) = admin.describe_topics([topicless_kafka.broker.topic])
    assert len(topic["partitions"]) == broker.PARTITIONS
    assert server.stop() == 0


def test_a_stalled_worker_fails_its_health_check_and_says_so_in_json(
    engine, site, kafka, dwellctl, postgres, database_url
):
    worker = dwellctl.start("worker", "--port", 0, **kafka.env, DWELL_LOG_FORMAT="json")
    worker.wait_for("Reading partitions")

    def health():
        return httpx.get(f"{worker.address}/healthz", trust_env=False)

    assert health().status_code == 200
    with postgres.outage(database_url):
        produce(kafka, records.encode([observation()]))
        eventually(lambda: health().status_code == 503)
        assert "Postgres" in health().json()["worker"]
    arrive(engine, 1)
    eventually(lambda: health().status_code == 200)
    assert {json.loads(line)["level"] for line in worker.output.splitlines()[1:]} >= {"warning"}


def test_a_worker_that_reads_nothing_while_records_wait_is_stalled(kafka, engine, monkeypatch):
    monkeypatch.setattr(workers, "CHECK_SECONDS", 0.01)
    monkeypatch.setattr(backlog, "STALLED_SECONDS", 0)
    produce(kafka, [b"unread"])

    async def watch():
        worker = workers.Worker(kafka.broker, engine)
        watching = asyncio.create_task(worker._watch())
        while not (problem := await worker.problem()):
            await asyncio.sleep(0.05)
        watching.cancel()
        return problem

    assert "Records have waited" in asyncio.run(watch())


def test_a_replay_brings_back_what_a_restore_lacks_and_doubles_nothing(
    engine, site, kafka, dwellctl
):
    sent = [next(records.encode([observation()])) for _ in range(9)]
    produce(kafka, sent)
    Ingest(engine).write_records(sent[:4])
    assert dwellctl("replay", **kafka.env) == "Replayed 9 records.\n"
    assert stored.count(engine) == 9
    stored.assert_rollups_equal_rows(engine)
