"""Postgres as operators run it: with a standby, a pooler, TLS, other locales or a full disk."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dwell.store.postgres import database
from dwell.stream.ingest import Ingest
from tests.support import certificates, clusters, stored, traffic
from tests.support.processes import Dwellctl, eventually
from tests.support.samples import URL, beacon, observation
from tests.support.traffic import get, post


@contextlib.contextmanager
def serving(tmp_path, url):
    with contextlib.closing(Dwellctl(tmp_path, DWELL_DATABASE_URL=url)) as dwellctl:
        dwellctl("site", "add", "news.example")
        yield dwellctl, dwellctl.start("serve", "--port", 0).address


@pytest.mark.parametrize("listed_first", ["primary", "standby"])
def test_ingest_follows_the_primary_through_a_restart_and_a_failover(tmp_path, listed_first):
    with clusters.replicated() as (primary, standby):
        order = (primary, standby) if listed_first == "primary" else (standby, primary)
        hosts = ",".join(f"127.0.0.1:{each.port}" for each in order)
        with serving(tmp_path, f"postgresql://dwell@{hosts}/postgres") as (dwellctl, address):
            assert post(address) == 204
            primary.stop()
            assert [post(address) for _ in range(5)] == [503] * 5
            assert get(address, "/healthz").status_code == 503
            assert "failed" in traffic.doctor(dwellctl)["database"]
            primary.start()
            assert [post(address) for _ in range(40)] == [204] * 40

            eventually(lambda: standby.ask("SELECT count(*) FROM views") == 41)
            primary.stop()
            standby.promote()
            assert post(address) == 204
            assert dwellctl.json("summary")["views"] == 42


def test_a_standby_alone_answers_queries_and_fails_the_doctor(tmp_path):
    with clusters.replicated() as (primary, standby):
        dwellctl = Dwellctl(tmp_path, DWELL_DATABASE_URL=standby.url)
        dwellctl("site", "add", "news.example", DWELL_DATABASE_URL=primary.url)
        eventually(lambda: dwellctl.run("summary").returncode == 0)
        assert "read-only" in traffic.doctor(dwellctl)["writing"]


def test_everything_works_through_a_pooler_and_a_204_is_durable(
    tmp_path, pgbouncer, stoppable_kafka
):
    with clusters.created() as cluster:
        cluster.configure("synchronous_commit = off", "timezone = 'Asia/Tehran'")
        cluster.start()
        with clusters.pooler(cluster) as url, serving(tmp_path, url) as (dwellctl, address):
            cluster.ask("""
                CREATE TABLE commits (mode text);
                CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                    INSERT INTO commits VALUES (current_setting('synchronous_commit')); RETURN NULL;
                END $$;
                CREATE TRIGGER noted AFTER INSERT ON views EXECUTE FUNCTION note()
            """)
            with ThreadPoolExecutor(4) as pool:
                assert set(pool.map(lambda _: post(address), range(200))) == {204}
            dwellctl("db", "backup", "-o", "dwell.dump")
            collector = dwellctl.start("collect", "--port", 0, **stoppable_kafka.env).address
            dwellctl.start("worker", **stoppable_kafka.env)
            assert {post(collector) for _ in range(40)} == {204}
            eventually(lambda: cluster.ask("SELECT count(*) FROM views") == 240, 60)
            assert cluster.ask("SELECT array_agg(DISTINCT mode) FROM commits") == ["on"]

            dwellctl("site", "add", "news.example", "--timezone", "Europe/Berlin")
            assert dwellctl.json("article", URL)["views"] == 240
            assert "all equal the views" in dwellctl("doctor", "--verify-rollups")
            trainer = dwellctl.start("trainer", "--every", "1h")
            trainer.wait_for("no settled views")
            for name, through in ("pooled.csv", url), ("direct.csv", cluster.url):
                dwellctl("export", "views", "-o", name, DWELL_DATABASE_URL=through)
            assert (tmp_path / "pooled.csv").read_text() == (tmp_path / "direct.csv").read_text()


NO_ROOM = {
    "for a new file": "ALTER DATABASE {name} SET temp_file_limit = 0",
    "in a table": """
        CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            RAISE disk_full USING MESSAGE = 'No space left on device';
        END $$;
        CREATE TRIGGER full_disk BEFORE INSERT ON views FOR EACH ROW EXECUTE FUNCTION full_disk()
    """,
}


@pytest.mark.parametrize("where", NO_ROOM)
def test_health_fails_with_no_room_on_a_simulated_disk(engine, site, dwellctl, where):
    ((name,),) = stored.rows(engine, "SELECT current_database()")
    with engine.begin() as connection:
        connection.exec_driver_sql(NO_ROOM[where].format(name=name))
    address = dwellctl.start("serve", "--port", 0).address
    assert get(address, "/healthz").status_code == get(address, "/readyz").status_code == 503
    assert traffic.metrics(address, dwellctl)["dwell_healthy"] == 0
    assert "failed" in traffic.doctor(dwellctl)["writing"]


def test_probes_leave_nothing_behind(http, engine, dwellctl):
    assert http.get("/healthz").status_code == 200
    assert traffic.doctor(dwellctl) == {}
    assert [stored.count(engine, name) for name in ("views", "rollups", "segments")] == [0, 0, 0]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_cannot_hold_every_headline_is_refused(postgres, dwellctl, encoding):
    options = f"template0 ENCODING '{encoding}' LOCALE_PROVIDER libc LOCALE 'C'"
    with postgres.database(template=options) as url:
        for command in ("site", "add", "news.example"), ("serve", "--port", 0):
            said = dwellctl.error(*command, DWELL_DATABASE_URL=url)
            assert (encoding in said, "createdb --encoding=UTF8" in said) == (True, True)
        assert encoding in traffic.doctor(dwellctl, DWELL_DATABASE_URL=url)["schema"]


def test_case_is_ignored_in_every_script_whatever_the_locale(postgres, tmp_path):
    options = "template0 ENCODING 'UTF8' LOCALE_PROVIDER libc LOCALE 'C'"
    with postgres.database(template=options) as url, serving(tmp_path, url) as (dwellctl, address):
        described = {"title": "Über Ebbe", "author": "Άλφα Desk", "section": "Économie"}
        post(address, url=f"{URL}?utm_source=Élan", **described)
        post(address, url=f"{URL}/2", section="économie")
        assert dwellctl.json("summary", "--section", "économie")["views"] == 2
        for wanted in ("--q", "über"), ("--author", "άλφα desk"), ("--source", "ÉLAN"):
            assert dwellctl.json("summary", *wanted)["views"] == 1, wanted
        assert [group["views"] for group in dwellctl.json("breakdown", "section")["groups"]] == [2]


def test_the_systems_authorities_and_a_service_file_work_for_queries_and_backups(tmp_path):
    own = certificates.make(tmp_path, "postgres")
    # The system's authorities are those that Python is told of.
    (tmp_path / "sitecustomize.py").write_text(
        "import ssl\nfound = ssl.get_default_verify_paths()\n"
        f"ssl.get_default_verify_paths = lambda: found._replace(cafile={own.path!r})"
    )
    with clusters.created() as cluster:
        cluster.give("server.crt", Path(own.path).read_text())
        cluster.give("server.key", Path(own.key).read_text())
        cluster.configure("ssl = on")
        cluster.start()
        (tmp_path / "services").write_text(
            f"[news]\nhost=127.0.0.1\nport={cluster.port}\nuser=dwell\n"
        )
        dwellctl = Dwellctl(tmp_path, PGSERVICEFILE=str(tmp_path / "services"))
        dwellctl.env.pop("SSL_CERT_FILE", None)
        dwellctl.env["PYTHONPATH"] = f"{tmp_path}:{dwellctl.env.get('PYTHONPATH', '')}"
        for url in "postgresql:///postgres?service=news", f"{cluster.url}?sslrootcert=system":
            dwellctl("site", "add", "news.example", DWELL_DATABASE_URL=url)
            assert "Wrote" in dwellctl("db", "backup", "-o", "dwell.dump", DWELL_DATABASE_URL=url)


@pytest.mark.parametrize(
    "command", ["db backup -o dwell.dump", "summary", "site list", "forget u17", "doctor"]
)
def test_a_wrong_home_is_named_and_no_database_is_made_there(tmp_path, command):
    result = Dwellctl(tmp_path).run(*command.split())
    assert result.returncode == 1
    assert f"There is no database in {tmp_path / 'home'}" in result.stdout + result.stderr
    assert list(tmp_path.glob("home")) == list(tmp_path.glob("*.dump")) == []


def test_a_write_that_loses_its_connection_is_made_again(http, engine, database_url):
    assert http.post("/v1/beacon", json=beacon()).status_code == 204
    other = database.engine(database.connector(database_url))
    waiting = "pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
    with ThreadPoolExecutor() as pool:
        with other.begin() as connection:
            connection.exec_driver_sql("LOCK views")
            answer = pool.submit(http.post, "/v1/beacon", json=beacon())
            eventually(
                lambda: stored.rows(other, f"SELECT pg_terminate_backend(pid) FROM {waiting}")
            )
        assert answer.result().status_code == 204
    other.dispose()


def test_after_a_failover_no_view_goes_to_an_article_that_the_replica_lacks(
    engine, site, postgres, database_url
):
    ingest = Ingest(engine)
    ingest.write([observation()])
    stored.rows(engine, "DELETE FROM views; DELETE FROM rollups; DELETE FROM articles")
    with postgres.outage(database_url):
        pass
    assert stored.count(engine) == 0  # as a server's other queries would, this connects again
    ingest.write([observation()])
    assert stored.count(engine, "views JOIN articles ON articles.id = article_id") == 1
