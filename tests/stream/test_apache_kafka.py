"""Faults that only Apache Kafka shows."""

import signal
import time

import pytest
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ResourcePattern,
    ResourceType,
)
from kafka.structs import TopicPartition

from dwell.stream.kafka.broker import PARTITIONS
from tests.support import apache_kafka, certificates, stored, traffic
from tests.support.processes import eventually
from tests.support.samples import beacon
from tests.support.traffic import arrive, post


def create_topic(kafka, partitions=2, **settings):
    layout = {"num_partitions": partitions, "replication_factor": 1, "configs": settings}
    with traffic.admin(kafka) as admin:
        admin.create_topics({kafka.broker.topic: layout}, wait_for_metadata=True)


def send(address, requests):
    """Each is tried until it is acknowledged, and is one record."""
    for _ in range(requests):
        sent = [beacon() for _ in range(5)]
        eventually(lambda sent=sent: traffic.post_all(address, sent) == 204, 60)


@pytest.mark.parametrize("worker_was", ["running", "frozen", "killed"])
def test_after_a_power_cut_every_new_beacon_is_stored(
    engine, site, own_kafka, dwellctl, worker_was
):
    kafka = own_kafka
    create_topic(kafka)
    address = dwellctl.start("collect", "--port", 0, **kafka.env).address
    # A long session, so that a frozen worker keeps its partitions.
    settings = kafka.env | {"DWELL_KAFKA_SESSION_SECONDS": "30" if worker_was == "frozen" else "3"}
    worker = dwellctl.start("worker", **settings)
    send(address, 120)
    arrive(engine, 600)
    time.sleep(2)  # for Faust to commit
    if worker_was != "running":
        worker.process.send_signal(signal.SIGKILL if worker_was == "killed" else signal.SIGSTOP)
    kafka.cut_power()
    kafka.start()
    send(address, 10 if worker_was == "running" else 80)
    worker.process.send_signal(signal.SIGCONT)
    if worker_was == "killed":
        dwellctl.start("worker", **settings)
    arrive(engine, 650 if worker_was == "running" else 1000)
    stored.assert_rollups_equal_rows(engine)
    assert "cut short" in traffic.doctor(dwellctl, **kafka.env)["log"]
    assert "in 2 partitions" in dwellctl("status", **kafka.env)


def test_a_restart_that_loses_nothing_is_no_cut(engine, site, own_kafka, dwellctl):
    address = dwellctl.start("serve", "--port", 0, **own_kafka.env).address
    send(address, 30)
    arrive(engine, 150)
    own_kafka.cut_power(lost=0)
    own_kafka.start()
    send(address, 30)
    arrive(engine, 300)
    assert traffic.doctor(dwellctl, **own_kafka.env).keys() == {"topic"}


@pytest.mark.parametrize("codec", ["lz4", "snappy", "zstd"])
def test_a_topic_that_the_broker_compresses_is_stored(engine, site, real_kafka, dwellctl, codec):
    create_topic(real_kafka, **{"compression.type": codec})
    assert post(dwellctl.start("serve", "--port", 0, **real_kafka.env).address, 50) == 204
    arrive(engine, 50)
    assert dwellctl("replay", **real_kafka.env) == "Replayed 1 record.\n"


def test_retention_is_warned_of_and_then_counted(site, real_kafka, dwellctl):
    create_topic(real_kafka, 1, **{"retention.ms": "8000", "segment.ms": "86400000"})
    send(dwellctl.start("collect", "--port", 0, **real_kafka.env).address, 7)
    eventually(
        lambda: "may delete the oldest in" in dwellctl.run("status", **real_kafka.env).stdout
    )
    with traffic.admin(real_kafka) as admin:
        admin.delete_records({TopicPartition(real_kafka.broker.topic, 0): 5})
    found = traffic.doctor(dwellctl, **real_kafka.env)
    assert "deleted 5 records unread" in found["lag"]
    assert "retention.ms" in found["topic"]


@pytest.mark.parametrize("automatic", ["true", "false"])
def test_a_deleted_topic_is_made_as_at_first(
    engine, site, dwellctl, tmp_path, kafka_home, automatic
):
    with apache_kafka.running(tmp_path, settings={"auto.create.topics.enable": automatic}) as kafka:
        server = dwellctl.start("serve", "--port", 0, **kafka.env)
        send(server.address, 40)
        arrive(engine, 200)
        with traffic.admin(kafka) as admin:
            admin.delete_topics([kafka.broker.topic])
            send(server.address, 40)
            (topic,) = admin.describe_topics([kafka.broker.topic])
        assert len(topic["partitions"]) == PARTITIONS
        arrive(engine, 400)
        server.kill()


GRANTS = {
    "whole": ["topic Write", "topic Read", "group Read"],
    "mute": ["topic Read", "group Read"],
    "deaf": ["topic Write", "group Read"],
    "lone": ["topic Write", "topic Read"],
}


@pytest.fixture(scope="module")
def secured(tmp_path_factory, kafka_home):
    """A broker with TLS, SASL and permissions, and the settings of a user who may do all."""
    folder = tmp_path_factory.mktemp("secured")
    own = certificates.make(folder, "broker")
    (folder / "keystore.pem").write_text(own.key_and_certificate())
    users = " ".join(f'user_{name}="secret"' for name in GRANTS)
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "keystore.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": own.path,
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.login.plain.sasl.jaas.config": (
            f"org.apache.kafka.common.security.plain.PlainLoginModule required {users};"
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    listeners = {"LOGIN": "SASL_SSL", "MUTUAL": "SSL"}
    with apache_kafka.running(folder, listeners=listeners, settings=settings) as kafka:
        create_topic(kafka)
        names = {"topic": kafka.broker.topic, "group": kafka.broker.group}
        acls = [
            ACL(
                f"User:{user}",
                "*",
                ACLOperation[operation.upper()],
                ACLPermissionType.ALLOW,
                ResourcePattern(ResourceType[kind.upper()], names[kind]),
            )
            for user, grants in GRANTS.items()
            for kind, operation in map(str.split, grants)
        ]
        with traffic.admin(kafka) as admin:
            admin.create_acls(acls)
        login = {"DWELL_KAFKA": kafka.addresses["LOGIN"], "DWELL_KAFKA_CA_FILE": own.path}
        login |= {"DWELL_KAFKA_USERNAME": "whole", "DWELL_KAFKA_PASSWORD": "secret"}
        yield kafka, kafka.env | login, certificates.make(folder, "stranger")


def test_the_documented_permissions_are_enough(engine, site, secured, dwellctl):
    _, settings, _ = secured
    server = dwellctl.start("serve", "--port", 0, **settings)
    assert post(server.address) == 204
    assert traffic.doctor(dwellctl, **settings).keys() == {"topic"}
    assert (stored.count(engine), server.stop()) == (1, 0)


def test_each_wrong_setting_names_its_cause(site, secured, dwellctl):
    kafka, good, stranger = secured
    no_login = {"USERNAME": "", "PASSWORD": ""}
    for changes, cause in [
        ({"PASSWORD": "wrong"}, "the user name, password or SASL mechanism is wrong"),
        ({"SASL_MECHANISM": "SCRAM-SHA-512"}, "SASL mechanism is wrong"),
        ({"CA_FILE": stranger.path}, "certificate is not trusted"),
        ({"": good["DWELL_KAFKA"].replace("127.0.0.1", "localhost")}, "for another host name"),
        (no_login, "needs a SASL login"),
        ({"CA_FILE": ""}, "needs TLS"),
        ({"": kafka.address}, "without TLS"),
        ({"": kafka.address, "CA_FILE": ""}, "does not use SASL"),
        ({"": kafka.addresses["MUTUAL"], **no_login}, "client certificate"),
        ({"TOPIC": "absent"}, "Create, if it is missing) permission on the topic absent"),
    ]:
        settings = good | {f"DWELL_KAFKA_{name}".rstrip("_"): to for name, to in changes.items()}
        assert cause in dwellctl.error("collect", "--port", 0, **settings), changes


@pytest.mark.parametrize(
    ("user", "missing"),
    [
        ("mute", "Write permission on the topic"),
        ("deaf", "Read permission on the topic"),
        ("lone", "Read permission on the group"),
    ],
)
def test_a_missing_permission_is_named(site, secured, dwellctl, user, missing):
    settings = secured[1] | {"DWELL_KAFKA_USERNAME": user}
    server = dwellctl.start("serve", "--port", 0, **settings)
    assert post(server.address) == (503 if user == "mute" else 204)
    assert missing in traffic.doctor(dwellctl, **settings)["broker"]
    eventually(lambda: missing in traffic.get(server.address, "/healthz").text)
    server.wait_for(missing)
