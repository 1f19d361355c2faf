"""What earlier releases stored must open whole. tests/support/formats.py made the folders."""

import json
from pathlib import Path

import pytest
from alembic import command

from dwell.migrations import schema
from dwell.store.postgres import database
from dwell.store.publishers import sites, tokens
from dwell.stream.ingest import Ingest
from dwell.training import forecaster
from dwell.training.predictor import Article, Predictor
from tests.support import stored

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


@pytest.mark.parametrize("kept", RELEASES, ids=lambda path: path.name)
def test_a_database_a_record_and_a_model_still_open(kept, dwellctl, engine):
    expected = json.loads((kept / "expected.json").read_text())
    dwellctl("db", "restore", kept / "database.dump")
    assert dwellctl.json("summary").items() >= expected["summary"].items()
    assert 0 < stored.count(engine) < expected["summary"]["views"]

    with engine.connect() as connection:
        site = sites.find(connection, None)
    forecast = forecaster.Service().draft(engine, site, expected["draft"])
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


def test_the_first_schema_is_upgraded_with_its_rollups_counted_afresh(postgres):
    with postgres.database(template="template0") as url:
        engine = database.engine(database.connector(url))
        with engine.begin() as connection:
            command.upgrade(schema.alembic_config(connection), "0001")
            connection.exec_driver_sql("""
                INSERT INTO sites (name, timezone) VALUES ('news.example', 'Asia/Tehran');
                INSERT INTO hosts (host, site_id) VALUES ('news.example', 1);
                INSERT INTO articles (site_id, url)
                VALUES (1, 'https://news.example/a'), (1, 'https://news.example/b');
                INSERT INTO views (
                    id, site_id, article_id, started_at, dwell, seq, generation, visible, gated,
                    referrer
                )
                SELECT uuidv4(), 1, n, now(), 20, 1, 1, false, false, 'https://news.example/a'
                FROM generate_series(1, 2) AS n
            """)
        schema.upgrade(engine)
        stored.assert_rollups_equal_rows(engine)
        totals = "SELECT sum(views), sum(led_on) FROM rollups WHERE tier = 0"
        assert stored.rows(engine, totals) == [(2, 1)]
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
