from concurrent.futures import ThreadPoolExecutor

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from dwell.migrations import schema
from dwell.store import tables
from dwell.store.postgres.batches import Shape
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
    shape = Shape(number="float8", words="text", pairs="jsonb", flag="bool")
    words = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
    kinds = (
        st.floats(allow_nan=False, allow_infinity=False),
        words,
        st.dictionaries(words, words),
        st.booleans(),
    )

    @given(st.lists(st.tuples(*(st.none() | kind for kind in kinds)), min_size=1, max_size=5))
    def check(rows):
        columns = dict(zip(shape.types, zip(*rows, strict=True), strict=True))
        query = text(f"SELECT * FROM {shape.sql}")
        assert connection.execute(query, shape.parameters(columns)).all() == rows

    with engine.connect() as connection:
        check()
