import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dwell.core import records
from dwell.store.publishers import sites
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.samples import URL, observation

NOON = datetime(2026, 10, 25, 12, tzinfo=UTC).timestamp()


@pytest.fixture
def ingest(engine, site):
    return Ingest(engine)


def beat(view, seq, **changes):
    """The same view and seq always give the same observation."""
    chance = random.Random(f"{view}/{seq}")
    running = {
        "view": uuid.UUID(int=view),
        "seq": seq,
        "url": f"{URL}{view % 3}",
        "started_at": NOON + chance.uniform(-90_000, 90_000),
        "seen_at": NOON + seq,
        "dwell": round(chance.lognormvariate(4, 2), 1),
        "engaged": chance.choice([None, 0, 5, 40]),
        "length": chance.choice([None, 0, 2000, 2000, 5000]),
        "gated": chance.random() < 0.1,
    }
    return observation(**running | changes)


@pytest.mark.parametrize("together", [True, False])
def test_the_highest_seq_wins_whatever_the_order(engine, ingest, together):
    arrivals = [beat(1, seq) for seq in (3, 1, 2, 3)]
    for batch in [arrivals] if together else [[one] for one in arrivals]:
        ingest.write(batch)
    (view,) = stored.rows(engine)
    assert (view.seq, view.dwell) == (3, arrivals[0].dwell)
    assert view.started_at.timestamp() == pytest.approx(
        min(one.started_at for one in arrivals), abs=1e-5
    )
    stored.assert_rollups_equal_rows(engine)


def test_any_batching_of_any_order_stores_the_same(engine, ingest):
    beats = st.tuples(st.integers(0, 5), st.integers(0, 4))

    @settings(max_examples=40)
    @given(st.lists(st.lists(beats, min_size=1, max_size=8), min_size=1, max_size=6))
    def check(batches):
        stored.rows(engine, "DELETE FROM views; DELETE FROM rollups")
        ingest.write([beat(*key) for key in sorted({key for batch in batches for key in batch})])
        in_order = stored.rows(engine)
        stored.rows(engine, "DELETE FROM views; DELETE FROM rollups")
        for batch in batches:
            ingest.write([beat(*key) for key in batch])
        assert stored.rows(engine) == in_order
        stored.assert_rollups_equal_rows(engine)

    check()


def test_writers_that_overlap_neither_deadlock_nor_miscount(engine, site):
    def writer(seed):
        chance, ingest = random.Random(seed), Ingest(engine)
        for _ in range(25):
            ingest.write([beat(chance.randrange(60), chance.randrange(50)) for _ in range(40)])

    with ThreadPoolExecutor() as pool:
        list(pool.map(writer, range(4)))
    assert stored.count(engine) == 60
    stored.assert_rollups_equal_rows(engine)


@pytest.mark.parametrize("together", [True, False])
def test_a_view_keeps_its_first_article_and_source(engine, ingest, together):
    arrivals = [beat(1, 1, url=URL, source="nl"), beat(1, 2, url=URL + "/b", source="direct")]
    for batch in [arrivals] if together else [[one] for one in arrivals]:
        ingest.write(batch)
    query = "SELECT url, source, seq FROM views JOIN articles a ON a.id = article_id"
    assert stored.rows(engine, query) == [(URL, "nl", 2)]


@pytest.mark.parametrize(
    "fault",
    [{"title": "\0"}, {"source": "\0"}, {"traits": {"a": "\0"}}, {"reader": "x"}, {"url": "junk"}],
)
def test_one_bad_observation_is_set_aside_and_the_rest_land(engine, ingest, fault):
    batch = [observation(**fault) if n == 49 else observation() for n in range(100)]
    ingest.write_records(records.encode(batch))
    assert stored.count(engine) == 99
    ((record,),) = stored.rows(engine, "SELECT record FROM set_aside")
    assert records.decode(record) == [batch[49]]


def test_set_aside_records_can_be_seen_and_replayed(engine, ingest, dwellctl):
    early = next(records.encode([observation(url="https://later.example/a")]))
    unreadable = [b"\xff\x00", b"", b'{"v": 2, "observations": []}']
    for _ in range(2):
        ingest.write_records([*unreadable, early, *records.encode([observation()])])
    assert (stored.count(engine), stored.count(engine, "set_aside")) == (2, 4)
    listing = dwellctl("set-aside", "list").splitlines()
    assert "later.example is not a site" in listing[3]
    shown = dwellctl("set-aside", "show", listing[3].split()[0])
    assert records.decode(shown.encode()) == records.decode(early)

    with engine.begin() as connection:
        sites.add(connection, "later.example")
    assert "3 still cannot be stored" in dwellctl.error("set-aside", "replay")
    assert (stored.count(engine), stored.count(engine, "set_aside")) == (3, 3)
