"""What earlier releases stored must open whole. tests/support/formats.py made the folders."""

import json
import subprocess
from pathlib import Path

import pytest
from alembic import command

from dwell.migrations import schema
from dwell.store.postgres import database, embedded
from dwell.store.publishers import sites, tokens
from dwell.stream.ingest import Ingest
from dwell.training.predictor import Article, Predictor
from tests.support import stored
from tests.support.newsroom import forecast_of
from tests.support.processes import eventually
from tests.support.samples import URL, observation

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


@pytest.mark.parametrize("kept", RELEASES, ids=lambda path: path.name)
def test_a_database_a_record_and_a_model_still_open(kept, dwellctl, engine):
    expected = json.loads((kept / "expected.json").read_text())
    dwellctl("db", "restore", kept / "database.dump")
    assert dwellctl.json("summary").items() >= expected["summary"].items()
    assert 0 < stored.count(engine) < expected["summary"]["views"]

    with engine.connect() as connection:
        site = sites.find(connection, None)
    forecast = forecast_of(expected["draft"], engine, site)
    assert forecast["modes"] == pytest.approx(expected["modes"], abs=0.01)
    assert forecast["dwell"] == pytest.approx(expected["dwell"], rel=0.01)
    (exported,) = Predictor.load(kept / "model.pt").predict([Article(text=expected["draft"])])
    assert exported.dwell == pytest.approx(expected["dwell"]["median"], rel=0.01)

    Ingest(engine).write_records([(kept / "record.json").read_bytes()])
    query = "SELECT * FROM views JOIN articles ON articles.id = article_id WHERE title = 'Tides'"
    (view,) = stored.rows(engine, query)
    assert (view.dwell, view.top, view.reader.hex) == (87, 120, "ab" * 16)
    assert (view.referrer, view.traits, view.author) == (
        "google.com",
        {"subscriber": "yes"},
        "Desk A",
    )
    stored.assert_rollups_equal_rows(engine)


def test_an_upgrade_that_is_killed_half_way_can_be_run_again(postgres, dwellctl):
    kept, pg_restore = RELEASES[0], embedded.programs() / "pg_restore"
    with postgres.database(template="template0") as url:
        subprocess.run([pg_restore, "-O", "-d", url, kept / "database.dump"], check=True)
        engine = database.engine(database.connector(url))
        before = stored.everything(engine)
        with engine.begin() as connection:
            connection.exec_driver_sql("LOCK training_jobs")  # which the last step needs
            upgrade = dwellctl.start("db", "upgrade", DWELL_DATABASE_URL=url)
            eventually(lambda: stored.count(engine, "pg_locks WHERE NOT granted"))
            upgrade.kill()
        assert stored.everything(engine) == before
        summary = json.loads(dwellctl("summary", "--json", DWELL_DATABASE_URL=url))
        assert summary == json.loads((kept / "expected.json").read_text())["summary"]
        stored.assert_rollups_equal_rows(engine)
        engine.dispose()


def test_the_first_revision_makes_the_schema_that_was_released(postgres):
    def dumped(url):
        dump = [embedded.programs() / "pg_dump", "-sO", "--restrict-key=x", url]
        return subprocess.run(dump, check=True, capture_output=True, text=True).stdout

    with postgres.database("template0") as made, postgres.database("template0") as released:
        engine = database.engine(database.connector(made))
        with engine.begin() as connection:
            command.upgrade(schema.alembic_config(connection), "0002")
        engine.dispose()
        restore = [embedded.programs() / "pg_restore", "-sO", "-d", released]
        subprocess.run([*restore, RELEASES[0] / "database.dump"], check=True)
        assert dumped(made) == dumped(released)


def test_a_version_that_was_rolled_back_to_is_pinned_by_the_upgrade(postgres):
    with postgres.database(template="template0") as url:
        engine = database.engine(database.connector(url))
        with engine.begin() as connection:
            command.upgrade(schema.alembic_config(connection), "0002")
            connection.exec_driver_sql("""
                INSERT INTO sites (name, timezone, dwell_model)
                VALUES ('rolled.back', 'UTC', 1), ('as.trained', 'UTC', 2), ('forced.on', 'UTC', 3);
                INSERT INTO dwell_models (site_id, version, report)
                SELECT id, n, jsonb_build_object('promoted', n < 3)
                FROM sites, generate_series(1, 3) AS n
            """)
        schema.upgrade(engine)
        live = stored.rows(engine, "SELECT site_id, version, pinned FROM models WHERE live")
        assert sorted(live) == [(1, 1, True), (2, 2, False), (3, 3, True)]
        engine.dispose()


def test_a_released_token_keeps_its_site_and_a_session_goes_on(postgres):
    with postgres.database(template="template0") as url:
        engine = database.engine(database.connector(url))
        with engine.begin() as connection:
            command.upgrade(schema.alembic_config(connection), "0002")
            connection.exec_driver_sql("""
                INSERT INTO sites (name, timezone) VALUES ('a.test', 'UTC'), ('b.test', 'UTC');
                INSERT INTO tokens (digest, site_id, writes, signed_in_at)
                VALUES (sha256('one'), 2, true, NULL), (sha256('all'), NULL, false, now())
            """)
        schema.upgrade(engine)
        with engine.connect() as connection:
            grants = [tokens.check(connection, secret) for secret in ("one", "all")]
        assert grants == [tokens.Grant(1, [2], True), tokens.Grant(2, None, False)]
        engine.dispose()


def test_a_released_article_keeps_its_description_and_whose_word_it_is(postgres):
    with postgres.database(template="template0") as url:
        engine = database.engine(database.connector(url))
        with engine.begin() as connection:
            command.upgrade(schema.alembic_config(connection), "0002")
            connection.exec_driver_sql(f"""
                INSERT INTO sites (name, timezone) VALUES ('news.example', 'UTC');
                INSERT INTO hosts (host, site_id) VALUES ('news.example', 1);
                INSERT INTO articles (site_id, url, title, author, text, supplied, described_at)
                VALUES (1, '{URL}', 'Tides', 'A. One, Editor', 'Text', '{{author}}', now())
            """)
        schema.upgrade(engine)
        query = "SELECT title, authors, text, headlines -> 0 ->> 'title', fetch_after FROM articles"
        for views, title in (1, "Tides"), (9, "Ebb"):
            Ingest(engine).write([observation(title="Ebb", author="Desk") for _ in range(views)])
            assert stored.rows(engine, query) == [(title, ["A. One"], "Text", "Tides", None)]
        engine.dispose()
