import contextlib
import gc
import os
import tempfile
import uuid
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, settings

from dwell.migrations import schema
from dwell.store.postgres import database, embedded
from dwell.store.publishers import sites, tokens
from dwell.stream.kafka.broker import Broker
from tests.support import apache_kafka, browsers, clusters, mock_kafka, noida, serving
from tests.support.newsroom import Newsroom
from tests.support.processes import Dwellctl
from tests.support.publishers import Publisher

pytest.register_assert_rewrite("tests.support.stored")

# Tests run three at a time, and threads that spin while they wait would starve the others.
os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(100_000)  # as dwellctl has it

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# Tests that use one of these fixtures are deselected without it, and the run says so.
_OPTIONAL = {
    "real_data": (os.environ.get("DWELL_TEST_DATA"), "DWELL_TEST_DATA is not set"),
    "real_kafka": (os.environ.get("DWELL_TEST_KAFKA"), "DWELL_TEST_KAFKA is not set"),
    "kafka_home": (apache_kafka.HOME, "DWELL_TEST_KAFKA_HOME is not set"),
    "pgbouncer": (clusters.PGBOUNCER, "PgBouncer is not installed"),
}
_MISSING = {name: reason for name, (found, reason) in _OPTIONAL.items() if not found}


def pytest_collection_modifyitems(config, items):
    needing = [item for item in items if _MISSING.keys() & item.fixturenames]
    items[:] = [item for item in items if item not in needing]
    config.hook.pytest_deselected(items=needing)


def pytest_terminal_summary(terminalreporter):
    for name, reason in _MISSING.items():
        terminalreporter.write_line(f"{reason}, so the tests that use `{name}` are deselected.")


@pytest.fixture(scope="session")
def pgbouncer():
    return clusters.PGBOUNCER


@pytest.fixture(scope="session")
def kafka_home():
    return apache_kafka.HOME


@pytest.fixture
def own_kafka(kafka_home, tmp_path):
    """An Apache Kafka that the test may kill."""
    with apache_kafka.running(tmp_path) as kafka:
        yield kafka


@pytest.fixture
def real_kafka():
    return Kafka(None, os.environ["DWELL_TEST_KAFKA"])


@pytest.fixture(scope="session")
def real_data():
    return Path(os.environ["DWELL_TEST_DATA"]).resolve()


class Postgres:
    def __init__(self, server):
        self._server = server
        self.run("CREATE DATABASE migrated")
        engine = database.engine(database.connector(self.url("migrated")))
        schema.upgrade(engine)
        engine.dispose()

    def url(self, name):
        return f"postgresql://{embedded.ROLE}@/{name}?host={quote(str(self._server.data))}"

    def run(self, statement):
        with self._server.connect() as connection:
            connection.autocommit = True
            connection.execute(statement)

    @contextlib.contextmanager
    def database(self, template="migrated"):
        name = f"test_{uuid.uuid4().hex}"
        self.run(f"CREATE DATABASE {name} TEMPLATE {template}")
        # Nothing may depend on the server's own zone.
        self.run(f"ALTER DATABASE {name} SET timezone = 'America/St_Johns'")
        yield self.url(name)
        self.run(f"DROP DATABASE {name} WITH (FORCE)")

    @contextlib.contextmanager
    def outage(self, url):
        name = url.partition("@/")[2].partition("?")[0]
        self.run(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        self.run(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
        )
        yield
        self.run(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@pytest.fixture(scope="session")
def postgres():
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        server = embedded.Server(Path(home))
        server.start()
        try:
            yield Postgres(server)
        finally:
            server.stop()


@pytest.fixture
def database_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture
def engine(database_url):
    engine = database.engine(database.connector(database_url))
    yield engine
    engine.dispose()


@pytest.fixture
def site(engine):
    with engine.begin() as connection:
        return sites.add(connection, "news.example", ["m.news.example"])


@pytest.fixture
def newsroom(engine):
    return Newsroom(engine)


@pytest.fixture
def dwellctl(tmp_path, database_url, request):
    with contextlib.closing(Dwellctl(tmp_path, DWELL_DATABASE_URL=database_url)) as command:
        command.forking = request.path.parent.name != "end_to_end"
        yield command


@pytest.fixture
def mock_broker():
    with contextlib.closing(mock_kafka.MockKafka()) as mock:
        yield mock


class Kafka:
    """A topic of its own, on the broker that DWELL_TEST_KAFKA names or else on the mock."""

    def __init__(self, mock, address=None):
        topic = f"dwell.test.{uuid.uuid4().hex}"
        if address:
            self.broker = Broker(tuple(address.split(",")), topic)
            self.env = {"DWELL_KAFKA": address, "DWELL_KAFKA_TOPIC": topic}
        else:
            self.broker, self.env = mock.topic(4, topic)


@pytest.fixture
def kafka(mock_broker):
    return Kafka(mock_broker, os.environ.get("DWELL_TEST_KAFKA"))


@pytest.fixture
def topicless_kafka(tmp_path):
    """Never on the mock, which cannot create topics and often refuses a group's second member."""
    named = os.environ.get("DWELL_TEST_KAFKA")
    with contextlib.nullcontext(named) if named else noida.running(tmp_path) as address:
        yield Kafka(None, address)


@pytest.fixture
def stoppable_kafka(mock_broker):
    """Always on the mock, for tests that take the broker away."""
    return Kafka(mock_broker)


@pytest.fixture(scope="module")
def browser():
    with browsers.chromium() as chromium:
        yield chromium


@pytest.fixture
def http(engine, site):
    """A client of the whole application, with a token for every site."""
    with engine.begin() as connection:
        token = tokens.create(connection)
    with serving.client(engine) as client:
        client.headers["authorization"] = f"Bearer {token}"
        yield client


@pytest.fixture
def publisher(engine, site, tmp_path):
    publisher = Publisher(engine, site, tmp_path)
    publisher.publish()
    publisher.receive(3000)
    return publisher
