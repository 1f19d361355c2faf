import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from dwell.migrations import schema
from dwell.store import sql, tables
from dwell.store.postgres import batches
from tests.support import stored


def test_the_migrations_give_the_declared_schema(engine):
    with engine.connect() as connection:
        options = {"compare_server_default": True, "include_name": schema.is_declared}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, tables.metadata) == []


def test_several_commands_may_meet_an_empty_database_at_once(postgres, dwellctl):
    with postgres.database(template="template0") as url, ThreadPoolExecutor() as pool:
        outputs = pool.map(lambda _: dwellctl("modes", "show", DWELL_DATABASE_URL=url), range(4))
        assert all("Mode model 1 (starter)" in output for output in outputs)


def test_a_newer_schema_is_refused(engine, dwellctl):
    stored.rows(engine, "UPDATE alembic_version SET version_num = '9999'")
    assert "newer than this dwell" in dwellctl.error("summary")


def test_any_column_reaches_postgres_unchanged(engine):
    query = text("""
        SELECT unnest(CAST(:number AS float8[])), json_array_elements_text(CAST(:words AS json)),
            json_array_elements_text(CAST(:pairs AS json))::jsonb, unnest(CAST(:flag AS bool[]))
    """)
    words = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
    kinds = (
        st.floats(allow_nan=False, allow_infinity=False),
        words,
        st.dictionaries(words, words),
        st.booleans(),
    )

    @given(st.lists(st.tuples(*(st.none() | kind for kind in kinds)), min_size=1, max_size=5))
    def check(rows):
        names = "number", "words", "pairs", "flag"
        columns = dict(zip(names, zip(*rows, strict=True), strict=True))
        sent = batches.as_json(columns, names) | batches.as_arrays(columns, ["number", "flag"])
        assert connection.execute(query, sent).all() == rows

    with engine.connect() as connection:
        check()


def test_each_sql_file_is_a_whole_statement(engine):
    names = {path.stem for path in Path(sql.__file__).parent.glob("*.sql")}
    assert "upsert_views" in names
    with engine.connect() as connection:
        for name in names - {"functions", "keep_transaction_open"}:
            # As psql would send it, with every variable set to NULL.
            pasted = re.sub(r"(?<![:\w]):\w+", "NULL", sql.read(name))
            assert connection.exec_driver_sql(f"EXPLAIN {pasted}").all(), name


def test_functions_that_are_another_releases_are_replaced(engine, dwellctl, site):
    stored.rows(engine, "DROP FUNCTION visible_views; COMMENT ON FUNCTION roll_up IS 'older'")
    assert dwellctl.json("summary")["views"] == 0
