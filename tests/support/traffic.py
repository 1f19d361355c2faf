"""Beacons to a running process, and what it says of itself."""

import contextlib
import json
import re

import httpx
from kafka import KafkaAdminClient, KafkaProducer

from tests.support import stored
from tests.support.processes import eventually
from tests.support.samples import beacon

_DIRECT = {"trust_env": False, "verify": False, "timeout": 20}


def post(address, count=1, **changes):
    return post_all(address, [beacon(**changes) for _ in range(count)])


def post_all(address, beacons):
    return httpx.post(f"{address}/v1/beacon", json=beacons, **_DIRECT).status_code


def get(address, path, **options):
    return httpx.get(address + path, **_DIRECT, **options)


def metrics(address, dwellctl):
    headers = {"authorization": f"Bearer {dwellctl('token', 'create').strip()}"}
    text = get(address, "/metrics", headers=headers).text
    return {name: float(value) for name, value in re.findall(r"(?m)^(dwell_\w+) (\S+)$", text)}


def doctor(dwellctl, **settings):
    """The findings that are not ok, as text, by their check."""
    result = dwellctl.run("doctor", "--json", **settings)
    checks = json.loads(result.stdout)["checks"]
    assert result.returncode == any(check["state"] == "failed" for check in checks)
    return {
        c["check"]: f"{c['state']}: {c['found']} {c['remedy']}"
        for c in checks
        if c["state"] != "ok"
    }


def produce(kafka, values, compression=None, **each):
    kafka.broker.ensure_topic()
    options = kafka.broker.client_options() | {"compression_type": compression}
    with contextlib.closing(KafkaProducer(**options, enable_idempotence=False)) as producer:
        for value in values:
            producer.send(kafka.broker.topic, value, None if value else b"k", **each).get(10)


def admin(kafka):
    return contextlib.closing(KafkaAdminClient(**kafka.broker.client_options()))


def arrive(engine, count):
    eventually(lambda: stored.count(engine) == count, 60)
