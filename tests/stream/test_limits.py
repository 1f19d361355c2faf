import time

import pytest

from dwell.store.corrections import leftovers
from dwell.store.intake import allowances
from dwell.store.publishers import sites
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.samples import URL, observation


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(allowances, "LIMITS", dict.fromkeys(allowances.LIMITS, 3))


def made_up(numbers, host="news.example", **more):
    return [
        observation(
            url=f"https://{host}/{n}",
            title=f"Story {n}",
            source=f"s{n}",
            referrer=f"r{n}.example",
            traits={"id": str(n), f"name{n}": "x"},
            **more,
        )
        for n in numbers
    ]


def counts(engine, column):
    query = (
        f"SELECT {column}, count(*) FROM views JOIN articles ON articles.id = article_id GROUP BY 1"
    )
    return dict(stored.rows(engine, query))


def test_what_strangers_name_past_the_days_limit_is_counted_as_other(engine, site):
    # Each process has the same allowance to draw on, and what is known stays allowed.
    for numbers in range(2), range(10), range(10):
        Ingest(engine).write(made_up(numbers))
    assert counts(engine, "url")["https://news.example/(other)"] == 14
    assert counts(engine, "source")["other"] == counts(engine, "referrer")["other"] == 14
    assert stored.count(engine, "articles") == len(counts(engine, "source")) == 4
    traits = {pair for view in stored.rows(engine) for pair in view.traits.items()}
    assert {("id", "other"), ("other", "other")} < traits
    assert len({name for name, _ in traits}) == 4
    stored.assert_rollups_equal_rows(engine)


def test_another_site_and_the_next_day_have_allowances_of_their_own(engine, site):
    with engine.begin() as connection:
        sites.add(connection, "other.example")
    Ingest(engine).write(made_up(range(9)) + made_up([20], "other.example"))
    Ingest(engine).write(made_up([21], seen_at=time.time() + 86_400))
    assert {"s20", "s21"} < counts(engine, "source").keys()
    assert {"Story 20", "Story 21"} < counts(engine, "title").keys()


def test_referrers_on_the_site_itself_are_not_limited(engine, site):
    Ingest(engine).write([observation(referrer=f"{URL}/{n}") for n in range(9)])
    assert len(counts(engine, "referrer")) == 9


def test_combinations_of_traits_are_limited(engine, site, monkeypatch):
    monkeypatch.setitem(allowances.LIMITS, "trait values", 100)
    combinations = [{"é": str(a), "bb": f'"{b}\n'} for a in range(6) for b in range(6)]
    Ingest(engine).write([observation(traits=traits) for traits in combinations])
    assert (stored.count(engine), stored.count(engine, "segments")) == (36, 4)
    before = stored.rows(engine, "SELECT * FROM labels WHERE kind ~ 'comb' ORDER BY name")
    leftovers.sweep(engine, site.id)
    assert stored.rows(engine, "SELECT * FROM labels WHERE kind ~ 'comb' ORDER BY name") == before


def test_a_flood_leaves_room_for_names_that_real_readers_bring(engine, site):
    worker = Ingest(engine)
    worker.write(made_up(range(50)))
    for _ in range(5):
        worker.write([observation(source="newsletter", traits={"subscriber": "yes"})])
    # Their traits are mended. A view's article and source stay as first stored.
    assert counts(engine, "traits::text")['{"subscriber": "yes"}'] == 5
    assert counts(engine, "source")["newsletter"] == counts(engine, "url")[URL] == 3
    stored.assert_rollups_equal_rows(engine)
    worker.write([view for _ in range(3) for view in made_up(range(100, 150))])
    assert stored.count(engine, "labels WHERE kind = 'trait names'") == 6
