"""A short run of what `bench/faults.py` does at length."""

import pytest

from tests.support import faults

# The commands do the same to Postgres whatever brings the beacons, so one stands for them here.
WITH_KAFKA = [
    *("kill_the_collector", "stop_the_collector", "kill_postgres", "take_the_broker_away"),
    *("kill_a_worker", "kill_a_worker_in_mid_write", "add_a_worker", "remove_a_worker"),
    *("replay_the_topic", "correct"),
]


@pytest.mark.parametrize(("kafka", "only", "count"), [(False, None, 11), (True, WITH_KAFKA, 10)])
def test_every_acknowledged_beacon_is_counted_exactly_once(tmp_path, kafka, only, count):
    outcome = faults.run(
        tmp_path, kafka=kafka, only=only, faults=count, beacons_between=800, beacons_a_second=1000
    )
    assert (outcome.lost, outcome.wrong, outcome.refused) == (0, 0, 0)
    assert outcome.acknowledged > 5000


def test_answering_before_the_write_is_caught(tmp_path):
    outcome = faults.run(
        tmp_path,
        kafka=False,
        patch=faults.EARLY_204,
        faults=1,
        only=["kill_the_collector_in_mid_write"],
        beacons_between=3000,
    )
    assert outcome.lost > 0


def test_a_command_that_stops_ingest_is_caught(tmp_path):
    patched = {"patch": faults.RECOUNT_UNDER_LOCK, "only": ["change_the_zone"]}
    assert faults.run(tmp_path, kafka=False, faults=1, beacons_between=500, **patched).refused > 0
