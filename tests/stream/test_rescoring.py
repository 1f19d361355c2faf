import dataclasses
import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dwell.core.modes import MODES
from dwell.models.modes import mixture_files, starter
from dwell.models.modes.measures import Measures
from dwell.stream import rescoring
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.samples import READ, observation

OTHER = dataclasses.replace(starter.mixture(), weights=np.array([0.1, 0.6, 0.1, 0.1, 0.1]))


def views(seq, count=300):
    chance = random.Random(seq)
    return [
        observation(view=uuid.UUID(int=n), seq=seq, dwell=chance.uniform(1, 200), gated=n == 0)
        for n in chance.sample(range(300), count)
    ]


def assert_scored_by(engine, mixture, version):
    rows = [row._asdict() for row in stored.rows(engine) if not row.gated]
    expected = mixture.posteriors(Measures.of(**{n: [row[n] for row in rows] for n in READ}))
    assert np.array([[row[m] for m in MODES] for row in rows]) == pytest.approx(expected, abs=1e-6)
    assert {row["mode_model"] for row in rows} == {version}
    stored.assert_rollups_equal_rows(engine)


def test_importing_a_model_rescores_history_and_an_earlier_one_can_return(
    engine, site, dwellctl, tmp_path
):
    Ingest(engine).write(views(1))
    (tmp_path / "other.json").write_text(json.dumps(mixture_files.to_json(OTHER)))
    assert "model 2 is live. Re-scored 299 views" in dwellctl("modes", "import", "other.json")
    assert_scored_by(engine, OTHER, 2)
    assert "model 2 is live. Re-scored 0 views" in dwellctl("modes", "import", "other.json")

    (tmp_path / "first.json").write_text(dwellctl("modes", "show", "--version", "1", "--json"))
    dwellctl("modes", "import", "first.json")
    assert_scored_by(engine, starter.mixture(), 3)


def test_rescoring_resumes_where_it_was_cut_short(engine, site):
    Ingest(engine).write(views(1))
    rescoring.make_live(engine, OTHER, "test")
    assert next(rescoring.rescore(engine, step=100)) == 100
    stored.assert_rollups_equal_rows(engine)
    assert sum(rescoring.rescore(engine, step=100)) == 199
    assert_scored_by(engine, OTHER, 2)


def test_rescoring_and_ingest_do_not_undo_each_other(engine, site):
    ingest = Ingest(engine)
    ingest.write(views(1))
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [ingest.write(views(seq, 10)) for seq in range(2, 60)])
        rescoring.make_live(engine, OTHER, "test")
        list(rescoring.rescore(engine, step=10))
        writing.result()
    assert_scored_by(engine, OTHER, 2)
