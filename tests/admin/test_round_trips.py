import csv
import json

import pytest

from dwell.core.modes import MODES
from tests.support import stored
from tests.support.samples import URL, beacon
from tests.support.tastes import write_lines

TITLES = ["=1+1", "@SUM(1)", "'=quoted", "-5", 'Say "hi", then\nleave', "None", "潮汐"]


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.jsonl.gz", "out.parquet"])
def test_exports_import_into_an_empty_database_as_they_were(
    http, dwellctl, postgres, tmp_path, name
):
    articles = [
        {
            "url": f"{URL}{n}",
            "article_id": n,
            "title": title,
            "text": "One.\n\nTwo.",
            "tags": ["a, b", "c"],
        }
        for n, title in enumerate(TITLES)
    ]
    write_lines(tmp_path / "articles.jsonl", articles)
    dwellctl("import", "articles", "articles.jsonl")
    beacons = [
        beacon(url=URL + "0?utm_source==cmd", reader="r1", traits={"a": "1", "b": "2"}, top=10),
        beacon(url=URL + "1", referrer=URL + "0", gated=True),
        beacon(url=URL + "2", referrer="https://t.co/x", engaged=None, dwell=0.123),
    ]
    assert http.post("/v1/beacon", json=beacons).status_code == 204

    def contents(**database):
        for table in "articles", "views":
            dwellctl("export", table, "-o", f"{table}.jsonl", **database)
        return [
            sorted((tmp_path / f"{t}.jsonl").read_text().splitlines())
            for t in ("articles", "views")
        ]

    with postgres.database() as url:
        dwellctl("site", "add", "news.example", DWELL_DATABASE_URL=url)
        for table in "articles", "views":
            dwellctl("export", table, "-o", name)
            dwellctl("import", table, name, DWELL_DATABASE_URL=url)
        assert contents(DWELL_DATABASE_URL=url) == contents()
    assert [json.loads(line)["title"] for line in contents()[0]] == TITLES


def test_formulas_are_inert_in_csv(http, dwellctl, tmp_path):
    sent = [beacon(url=f"{URL}{n}", title=title, reader="r1") for n, title in enumerate(TITLES[:2])]
    http.post("/v1/beacon", json=sent)
    dwellctl("export", "articles", "-o", "articles.csv")
    assert [row["title"] for row in read_csv(tmp_path / "articles.csv")] == ["'=1+1", "'@SUM(1)"]
    dwellctl("export", "views", "-o", "views.csv")
    view = read_csv(tmp_path / "views.csv")[0]
    assert view.keys() >= {*MODES, "mode_model", "relative_depth", "speed", "reader_hash"}
    assert "reader" not in view


def test_views_known_only_by_cms_id_join_their_url_later(http, engine, dwellctl, tmp_path):
    (tmp_path / "views.csv").write_text("article_id,started_at,dwell\n42,2026-01-01,10\n")
    dwellctl("import", "views", "views.csv")
    http.post("/v1/beacon", json=beacon())
    assert dwellctl.json("article", "42")["views"] == 1

    write_lines(tmp_path / "a.jsonl", [{"article_id": 42, "url": URL, "title": "T", "text": "x"}])
    dwellctl("import", "articles", "a.jsonl")
    assert "Imported 0 views" in dwellctl("import", "views", "views.csv")
    assert dwellctl.json("article", "42") == dwellctl.json("article", URL)
    assert dwellctl.json("article", URL)["views"] == 2
    assert stored.count(engine, "articles") == 1
    stored.assert_rollups_equal_rows(engine)


def test_scoring_a_file_keeps_its_columns_and_leaves_unscored_rows_empty(
    dwellctl, engine, tmp_path
):
    rows = "note;Dwell;engaged;depth;viewport;length\n=x;3,5;1;800;800;2000\n;60;20;900;800;0\n"
    (tmp_path / "in.csv").write_text(rows)
    dwellctl("modes", "score", "in.csv", "-o", "out.csv")
    bounce, unscored = read_csv(tmp_path / "out.csv")
    assert (bounce["note"], float(bounce["bounce"]), unscored["bounce"]) == ("'=x", 1, "")
    assert stored.count(engine) == 0


@pytest.mark.parametrize("rows", ["", "60,20,900,800,0,yes\n"])
def test_scoring_keeps_a_namesake_column_and_follows_the_outputs_name(dwellctl, tmp_path, rows):
    (tmp_path / "in.csv").write_text("dwell,engaged,depth,viewport,length,read\n" + rows)
    dwellctl("modes", "score", "in.csv", "-o", "once.tsv")
    dwellctl("modes", "score", "once.tsv", "-o", "twice.tsv")
    header, *lines = (tmp_path / "twice.tsv").read_text().splitlines()
    assert header.split("\t")[4:] == ["length", "given_read", *MODES]
    assert [line.split("\t")[5] for line in lines] == ["yes"] * bool(rows)


def test_the_published_mixture_scores_the_simulated_views_as_published(
    dwellctl, real_data, tmp_path
):
    folder = real_data / "published-modes"
    dwellctl("modes", "import", folder / "reads_balanced_gmm.pickle")
    dwellctl("modes", "score", folder / "simulated-views.csv", "-o", "out.csv")
    pairs = zip(
        read_csv(folder / "simulated-views.csv"), read_csv(tmp_path / "out.csv"), strict=True
    )
    worst = max(abs(float(right[m]) - float(ours[m])) for right, ours in pairs for m in MODES)
    print(f"largest difference {worst:.1e}")
    assert worst < 1e-5
