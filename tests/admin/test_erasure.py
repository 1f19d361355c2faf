"""`forget` and `prune`."""

import random
import time
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from dwell.admin import forget, prune
from dwell.core import records
from dwell.core.errors import DwellError
from dwell.models.modes import starter
from dwell.store.publishers import sites
from dwell.store.totals import recounts
from dwell.stream import rescoring
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.newsroom import NOW
from tests.support.samples import URL, observation
from tests.support.stored import everything


def test_a_forgotten_reader_is_nowhere_and_a_replay_does_not_bring_them_back(
    engine, site, dwellctl
):
    theirs, others = (forget.hash_of(engine, name) for name in ("u17", "u18"))
    mine = {"reader": theirs, "traits": {"rare": 'only "}mine', "plan": "paid"}}
    views = [observation(**mine), observation(reader=others, traits={"plan": "paid"})]
    stray = observation(**mine, url="https://later.example/a")
    topic = [*records.encode(views), *records.encode([stray]), b"\xff" + theirs.encode()]
    Ingest(engine).write_records(topic)
    before = dwellctl.json("summary")
    assert theirs in everything(engine)

    assert "1 view and 0 models and 2 set-aside records" in dwellctl("forget", "u17")
    assert theirs not in everything(engine)
    assert "mine" not in everything(engine)

    with engine.begin() as connection:
        sites.add(connection, "later.example")
    assert Ingest(engine).replay_set_aside() == (1, 1)
    late = [msgspec.structs.replace(views[0], seq=2), observation(**mine)]
    Ingest(engine).write_records([*topic[:2], *records.encode(late)])
    assert theirs not in everything(engine)
    assert "mine" not in everything(engine)
    assert others in everything(engine)
    assert dwellctl.json("summary", "--site", "news.example")["views"] == before["views"] + 1
    stored.assert_rollups_equal_rows(engine)

    # They may come back, and consent again.
    Ingest(engine).write([observation(**mine, started_at=time.time() + 1)])
    assert theirs in everything(engine)


@pytest.mark.parametrize("late_first", [False, True])
def test_a_beacon_whose_clock_slept_does_not_bring_a_reader_back(engine, site, late_first):
    theirs = forget.hash_of(engine, "u17")
    early = observation(reader=theirs, traits={"plan": "paid"}, visible=True)
    late = msgspec.structs.replace(early, seq=2, started_at=time.time() + 60)
    if not late_first:
        Ingest(engine).write([early])
    forget.run(engine, theirs)
    for arrival in [late, early] if late_first else [late]:
        Ingest(engine).write([arrival])
    (view,) = stored.rows(engine)
    assert (view.seq, view.reader, view.traits) == (2, None, None)


def test_a_record_that_is_set_aside_after_forgetting_lacks_the_reader(engine, site):
    theirs = forget.hash_of(engine, "u17")
    forget.run(engine, theirs)
    stray = observation(reader=theirs, traits={"rare": "mine"}, url="https://later.example/a")
    Ingest(engine).write_records(records.encode([stray]))
    assert stored.count(engine, "set_aside") == 1
    assert not any(text in everything(engine) for text in (theirs, "mine"))


@pytest.fixture
def history(newsroom):
    chance, views = random.Random(0), []
    for _ in range(400):
        started = (NOW - timedelta(days=6) * chance.random()).timestamp()
        views.append(
            observation(
                url=f"{URL}/{chance.randrange(3)}",
                started_at=started,
                seen_at=started + chance.choice([90, 90, 90, 3 * 86_400]),
                dwell=chance.uniform(1, 200),
                device=chance.choice(["mobile", "desktop"]),
                referrer=f"{URL}/0",
            )
        )
    newsroom.move_to("Asia/Tehran")
    return views


def test_pruning_keeps_every_total_through_replays_rebuilds_and_rescoring(
    newsroom, engine, history
):
    def answers():
        return [
            newsroom.ask("top", since="all", device="mobile"),
            newsroom.ask("summary", since="130h", until="90h"),
            newsroom.ask("breakdown", "device", url=f"{URL}/0"),
            newsroom.ask("drop_off", f"{URL}/1"),
        ]

    Ingest(engine).write(history)
    before = answers()
    horizon, count = prune.plan(engine, newsroom.site, NOW - timedelta(days=2))
    steps = list(prune.run(engine, newsroom.site, horizon, step=25))
    assert 100 < count == sum(steps) == 400 - stored.count(engine)
    assert max(steps) == 25
    assert answers() == before

    # A beacon that waited on its way implies a later start than the stored one.
    delayed = [msgspec.structs.replace(v, seq=0, started_at=v.seen_at) for v in history]
    Ingest(engine).write(history)
    Ingest(engine).write(delayed)
    stored.rows(engine, "DELETE FROM rollups WHERE NOT pruned")
    list(recounts.mend(engine, newsroom.site.id))
    assert answers() == before

    mixture = starter.mixture()
    rescoring.make_live(
        engine, type(mixture)(mixture.weights, mixture.means + 0.3, mixture.covariances), ""
    )
    assert sum(rescoring.rescore(engine)) == 400 - count
    after = newsroom.ask("summary")
    assert (after["views"], sum(after["modes"].values())) == (400, pytest.approx(1))
    stored.assert_rollups_equal_rows(engine)

    # What would need the pruned rows is answered for whole days, and says so.
    rounded = newsroom.ask("top", since="130h", until="90h", device="mobile")
    since, until = (datetime.fromisoformat(rounded[key]).timestamp() for key in ("since", "until"))
    assert rounded["since"][11:16] == rounded["until"][11:16] == "00:00"
    assert sum(entry["views"] for entry in rounded["articles"]) == sum(
        view.device == "mobile" and since <= view.started_at < until for view in history
    )
    with pytest.raises(DwellError, match="time zone cannot change"):
        newsroom.move_to("UTC")


def test_a_file_imported_again_after_a_prune_counts_once(engine, site, dwellctl, tmp_path):
    days = (datetime.now(UTC) - timedelta(days=n) for n in (50, 40, 1))
    rows = "".join(f"/a,{day.isoformat()},20\n" for day in days)
    (tmp_path / "views.csv").write_text("url,started_at,dwell\n" + rows)
    dwellctl("import", "views", "views.csv")
    for risky in "6m", "0d", "2999-01-01":
        assert "--older-than is" in dwellctl.error("prune", "--older-than", risky)
    assert "would prune 2 views" in dwellctl("prune", "--older-than", "30d", "--dry-run")
    assert stored.count(engine) == 3
    assert "pruned 2 views" in dwellctl("prune", "--older-than", "30d")
    assert "from before the last prune: 2" in dwellctl("import", "views", "views.csv")
    assert (stored.count(engine), dwellctl.json("article", "/a")["views"]) == (1, 3)
