import random
import time
import uuid
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dwell.core.ballots import Ballot, Vote
from dwell.store.publishers import articles, publishing
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.samples import URL, beacon, observation

TIDES = {"title": "Tides", "section": "Science"}


@pytest.fixture
def read(engine, site):
    """Views a second apart, which two workers share."""
    workers, clock, sent = [Ingest(engine), Ingest(engine)], [time.time() - 86_400], []
    chance = random.Random(0)

    def read(count, later=0, together=False, **said):
        views = []
        for _ in range(count):
            clock[0] += 1 + later
            views.append(observation(started_at=clock[0], seen_at=clock[0], **said))
        for batch in [views] if together else [[view] for view in views]:
            sent.extend(batch)
            chance.choice(workers).write(batch)
        return stored.rows(engine, "SELECT title, section FROM articles")[0]

    read.sent = sent
    return read


@pytest.mark.parametrize("later", [0, 7200])
def test_one_view_renames_and_moves_nothing(read, later):
    read(311, together=True, title="Tides")
    stranger = uuid.uuid4()
    for seq in range(12):
        found = read(1, later * (seq == 0), view=stranger, seq=seq, title="Forged", section="Spam")
        assert found == ("Tides", None)


def test_a_minority_of_translations_never_wins(read):
    read(9, **TIDES)
    for _ in range(6):
        assert (
            read(1, title="Gezeiten", section="Wissen") == read(3, **TIDES) == ("Tides", "Science")
        )


@pytest.mark.parametrize(("later", "needed"), [(0, 5), (7200, 3)])
def test_a_real_change_shows_after_a_few_views_and_a_replay_does_not_undo_it(
    read, engine, later, needed
):
    read(40, together=True, **TIDES)
    assert read(1, later, title="Why tides turn") == read(needed - 2, title="Why tides turn")
    assert read(0)[0] == "Tides"
    assert read(1, title="Why tides turn") == ("Why tides turn", "Science")
    for view in read.sent[::3]:
        Ingest(engine).write([view])
    ((headlines,),) = stored.rows(engine, "SELECT headlines FROM articles")
    assert [each["title"] for each in headlines] == ["Tides", "Why tides turn"]
    since = datetime.fromisoformat(headlines[1]["since"]).timestamp()
    assert since == pytest.approx(read.sent[40].started_at, abs=0.01)


def test_a_page_may_correct_itself_and_a_strangers_first_word_is_outvoted(read, engine):
    view = uuid.uuid4()
    read(1, view=view, title="Loading")
    assert read(1, view=view, seq=2, title="Forged") == read(1, title="Tides") == ("Forged", None)
    assert read(1, **TIDES)[0] == "Tides"
    assert "Loading" not in stored.everything(engine)


def test_what_is_supplied_outranks_a_feed_which_outranks_the_page_and_the_views(read, engine, site):
    def say(origin):
        with engine.begin() as connection:
            publishing.describe(connection, site.id, [{"url": URL, "title": origin}], origin)
        return read(9, together=True, title=f"Said {len(read.sent)}", section=origin)

    read(1, **TIDES)
    origins = [articles.PAGE, articles.FEED, articles.PAGE, articles.SUPPLIED, articles.FEED]
    titles = ["page", "feed", "feed", "supplied", "supplied"]
    assert list(map(say, origins)) == list(zip(titles, origins, strict=True))


def test_a_list_of_authors_is_never_parted_again(http, engine):
    names = ["Health and Science Desk", "Desk A, North"]
    http.post("/v1/beacon", json=beacon(author=names))
    groups = http.get("/v1/sites/news.example/breakdown?by=author").json()["groups"]
    assert sorted(group["name"] for group in groups) == sorted(names)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 3)), max_size=30), st.integers(2, 30))
def test_whatever_one_view_sends_it_changes_no_description_that_two_others_gave(beacons, others):
    ballot = Ballot()
    for view in range(1, others + 1):
        ballot.cast(Vote(view, view, (7,)))
    for hours, mark in beacons:
        assert ballot.cast(Vote(3600 * hours, 0, (mark,))) == []
