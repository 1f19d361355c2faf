import csv
import gzip
import io
import json
import re
from datetime import UTC, datetime

import duckdb
import pytest

from dwell.admin import import_views
from dwell.admin.files import sources
from dwell.admin.files.tables import Options
from dwell.core.errors import DwellError
from dwell.store.publishers import sites
from dwell.store.totals import upkeep
from tests.support import stored
from tests.support.samples import beacon

CLEAN = """url,started_at,dwell,engaged,depth,viewport,length,reader
https://news.example/a,2026-03-02T09:30:00Z,87.5,30,2385,700,2200,17
https://news.example/b,2026-03-14T15:00:00Z,4,,700,700,12000,
"""
ROW = "url,started_at,dwell\n/a,{started_at},{dwell}\n"


def dated(first, second):
    return CLEAN.replace("2026-03-02T09:30:00Z", first).replace("2026-03-14T15:00:00Z", second)


@pytest.fixture
def load(engine, site, tmp_path):
    def load(content, name="views.csv", into=site, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return import_views.run(engine, into, [path], Options(**options))

    return load


def test_rows_are_stored_scored_and_rolled_up(load, engine):
    assert load(CLEAN).added == 2
    first, second = stored.rows(engine)
    assert (first.started_at, first.dwell) == (datetime(2026, 3, 2, 9, 30, tzinfo=UTC), 87.5)
    assert (first.read > 0.8, second.read, second.reader) == (True, None, None)
    stored.assert_rollups_equal_rows(engine)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "sep=;\n" + CLEAN.replace(",", ";").replace("87.5", "87,5").replace("2385", "2.385"),
        "Page views, March\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("url,started_at,dwell", "URL,Started At,DWELL "),
        CLEAN.replace("12000", '"12,000"').replace(",,", ",NULL,").replace(",17", ",17.0"),
        dated("02/03/2026 09:30", "14/03/2026 15:00"),
        dated("3/2/26 9:30 AM", "3/14/26 3:00 PM"),
        dated("2026-03-02 09:30:00 UTC", "1773500400"),
        dated("Mon Mar 02 2026 11:30:00 GMT+0200 (EET)", "46095.625"),
        CLEAN.replace("87.5", "0:01:27.5").replace("https://news.example/b", "/b/"),
    ],
)
def test_a_file_as_people_save_it_is_the_same_file(load, saved):
    load(CLEAN)
    outcome = load(saved)
    assert (outcome.counts["rows"], outcome.added) == (2, 0)


def test_every_format_holds_the_same_views(load, tmp_path):
    load(CLEAN)
    with duckdb.connect() as converter:
        for name in "out.parquet", "out.jsonl":
            converter.execute(f"COPY (FROM '{tmp_path}/views.csv') TO '{tmp_path}/{name}'")
    for name in "views.csv", "out.parquet", "out.jsonl":
        content = (tmp_path / name).read_bytes()
        for outcome in (
            load(content, f"[1]{name}"),
            load(gzip.compress(content), name.upper() + ".gz"),
        ):
            assert (outcome.counts["rows"], outcome.added) == (2, 0)


def test_identical_rows_are_distinct_views_and_import_once(load, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_ROWS", 2)
    header, row = CLEAN.splitlines(keepends=True)[:2]
    assert [load(header + row * count).added for count in (5, 5, 6)] == [5, 0, 1]


@pytest.mark.parametrize("separator", ";\t|")
def test_quoted_cells_are_read_with_any_separator(load, engine, separator):
    rows = [["url", "started_at", "dwell", "traits"], ["/a", "2026-03-02", "5", '{"a": 1, "b": 2}']]
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=csv.QUOTE_ALL).writerows(rows)
    load(text.getvalue())
    assert stored.rows(engine)[0].traits == {"a": "1", "b": "2"}


def test_a_derived_id_never_changes(load, engine):
    load(CLEAN.replace(",17\n", ",\n"))
    assert [view.id.hex for view in stored.rows(engine)] == [
        "019cade211c0800082df45b91e0957ac",
        "019cecdc8180800085a83ae7013db9ea",
    ]


def test_a_long_import_does_not_leave_its_rollups_bloated(load, engine, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_ROWS", 200)
    monkeypatch.setattr(upkeep, "VIEWS_BETWEEN", 400)
    rows = (
        f"/{n % 200},2026-03-{1 + n // 4000:02},{1.5 ** (n // 200 % 20)},{n // 200 % 20}\n"
        for n in range(20_000)
    )
    load("url,started_at,dwell,engaged\n" + "".join(rows))
    query = "SELECT pg_relation_size('rollups_5') / sum(pg_column_size(r)) FROM rollups_5 AS r"
    assert stored.rows(engine, query)[0][0] < 4


def test_a_time_with_no_zone_is_the_sites(load, engine):
    with engine.begin() as connection:
        tehran = sites.add(connection, "news.example", timezone="Asia/Tehran")
    load(ROW.format(started_at="2026-05-01 10:50", dwell=1), into=tehran)
    assert stored.rows(engine)[0].started_at == datetime(2026, 5, 1, 7, 20, tzinfo=UTC)


def test_columns_can_be_mapped(load, engine):
    load(
        "page,when,dwell,read_time\n/a,2026-01-01,x,9\n",
        renames={"url": "Page", "started_at": "when", "dwell": "read_time"},
    )
    assert stored.rows(engine)[0].dwell == 9


@pytest.mark.parametrize(
    ("bad_row", "message"),
    [
        ("/a,2026-01-01,abc,", "line 6, column dwell: 'abc' is not a number"),
        ("/a,2026-01-01,-1,", "line 6, column dwell: '-1' is not between"),
        ("/a,2026-01-01,inf,", "line 6, column dwell: 'inf' is not a number"),
        ("/a,2026-01-01,,", "line 6, column dwell: it is empty"),
        ("/a,2026-02-30,1,", "line 6, column started_at: '2026-02-30' is not a time"),
        ("/a,09:30,1,", "line 6, column started_at: '09:30' is not a time"),
        ("/a,2026-01-01 09:30 CST,1,", "line 6, column started_at"),
        ("other.example/a,2026-01-01,1,", "line 6, column url: other.example is not a host"),
        ("/a,2026-01-01,1,x,y", "line 6: it has 5 cells"),
    ],
)
def test_a_bad_row_is_named_and_stops_everything_unless_skipped(load, engine, bad_row, message):
    content = f'Title\nurl,started_at,dwell,note\n/a,2026-01-01,1,"two\nlines"\n\n{bad_row}\n'
    with pytest.raises(DwellError, match=f"{message}.*--skip-bad-rows"):
        load(content)
    assert stored.count(engine) == stored.count(engine, "articles") == 0
    outcome = load(content, skip_bad_rows=True)
    assert (outcome.added, outcome.reader.bad_rows) == (1, 1)


def test_a_bad_json_line_is_named(load):
    good = json.dumps({"url": "/a", "started_at": "2026-01-01", "dwell": 1})
    with pytest.raises(DwellError, match="line 3: it is not one JSON object"):
        load(f"{good}\n\n[1]\n", "views.jsonl")


@pytest.mark.parametrize(
    ("cells", "option", "stored_as"),
    [
        ({"started_at": "01/02/2026", "dwell": 1}, "day_first", (2, 1)),
        ({"started_at": "2026-01-02", "dwell": '"1,234"'}, "decimal_comma", (1, 1.234)),
    ],
)
def test_a_cell_with_two_readings_is_never_guessed(load, engine, cells, option, stored_as):
    with pytest.raises(DwellError, match="line 2.*--" + option.replace("_", "-")):
        load(ROW.format(**cells), skip_bad_rows=True)
    load(ROW.format(**cells), **{option: True})
    (view,) = stored.rows(engine)
    assert (view.started_at.month, view.dwell) == stored_as


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "views.csv", "no column url"),
        ("url,started_at,time\n", "views.csv", "--map dwell="),
        ("url,started_at,dwell,Dwell\n", "views.csv", "two columns for dwell"),
        (CLEAN + '"/a,2026\n/b', "views.csv", "line 4.*quotes"),
        (CLEAN.encode("utf-16"), "views.csv", "not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "views.csv.gz", "gzip"),
        (CLEAN, "views.parquet", "Parquet"),
        (CLEAN, "views.xlsx", "extension"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(load, content, name, message):
    with pytest.raises(DwellError, match=message):
        load(content, name)


@pytest.mark.parametrize(("cells", "unit"), [("45000,900", "seconds"), ("45,0.85", "pixels")])
def test_a_column_in_the_wrong_unit_is_refused(load, cells, unit):
    with pytest.raises(DwellError, match=f"Give {unit}"):
        load("url,started_at,dwell,depth\n" + f"/a,2026-01-01,{cells}\n" * 30)


def test_a_dry_run_says_what_an_import_would_make_of_a_file(dwellctl, engine, site, tmp_path):
    (tmp_path / "v.csv").write_text("url,started_at,dwell,scroll_depth\n/a,2162-01-01,9,900\n")
    result = dwellctl.run("import", "views", "v.csv", "--dry-run")
    assert result.stderr == "Ignored columns: scroll_depth\n"
    assert re.fullmatch(r"Read 1 view.\nUnscored.*: 1.\nDated in the future: 1.\n", result.stdout)
    assert stored.count(engine, "articles") == 0


def test_files_and_beacons_hash_a_reader_alike(load, http, engine):
    load(CLEAN)
    http.post("/v1/beacon", json=beacon(reader="17"))
    assert len({view.reader for view in stored.rows(engine)} - {None}) == 1


def test_an_import_never_overwrites_a_view_from_beacons(load, http, engine):
    sent = beacon(seq=0)
    http.post("/v1/beacon", json=sent)
    before = stored.rows(engine)
    assert load(f"view,url,started_at,dwell\n{sent['view']},/a,2020-01-01,1\n").added == 0
    assert stored.rows(engine) == before


LOCAL = """url,started_at,dwell,referrer
/a?tblci=1,2026-01-13 09:00,20,https://blog.example/x
/malgre%CC%81,2026-07-13 09:00,30,
/unsubscribe/someone@mail.example,2026-07-13 09:00,30,
/unsubscribe/someone@mail.example,2026-07-13 09:00,30,
"""


@pytest.mark.parametrize("listed", [True, False], ids=["listed", "from before the list"])
def test_a_file_imports_once_whatever_the_site_has_become_since(load, engine, listed):
    assert load(LOCAL).added == 4
    if not listed:
        stored.rows(engine, "UPDATE views SET import_id = NULL; DELETE FROM imports")
    for change in {"aliases": ["blog.example"]}, {"timezone": "America/New_York"}:
        with engine.begin() as connection:
            site = sites.add(connection, "news.example", **change)
        assert load(LOCAL, into=site).added == 0
    # Five hours later by the clock, these start when the first would if it were read today.
    assert load(LOCAL.replace("09:00", "14:00", 1).replace(",30,", ",31,"), into=site).added == 4


def test_the_ids_are_those_of_the_first_release(load, engine):
    load(LOCAL)
    assert sorted(view.id.hex for view in stored.rows(engine)) == [
        "019bb6955a808000863612f6b37f4658",
        "019f5ab466808000859da3c7323553a3",
        "019f5ab466808000859da3c7323553a4",
        "019f5ab46680800088910afd8247d3aa",
    ]


def test_an_empty_referrer_is_direct_as_in_a_beacon(load, engine):
    load("url,started_at,dwell,referrer\n/a,2026-05-01,1,\n/a?fbclid=1,2026-05-02,1,\n")
    load("url,started_at,dwell\n/a,2026-05-03,1\n")
    assert [view.source for view in stored.rows(engine)] == ["direct", "social", None]


def test_snowplows_default_device_is_unknown_and_its_app_screens_are_left_out(
    engine, site, dwellctl
):
    header = "view_id,page_url,start_tstamp,absolute_time_in_s,device_category\n"
    rows = "1,https://news.example/a,2026-05-01,9,Web\n2,,2026-05-01,9,Mobile\n"
    (dwellctl.folder / "views.csv").write_text(header + rows)
    assert "app's screens: 1." in dwellctl("import", "views", "views.csv")
    assert [view.device for view in stored.rows(engine)] == [None]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("view,url,started_at,dwell\n1.23457E+11,/a,2026-05-01,9", "line 2, column view.*Excel"),
        ("reader;url;started_at;dwell\n1,23457E+11;/a;2026-05-01;9", "column reader.*rounded"),
        ('url,started_at,dwell,Views\n/a,2026-05-01,9,"15,230"', "holds totals: line 2 has 15,230"),
        ('reader,url,started_at,dwell\n"1,234,567",/a,2026-05-01,9', "thousands separators"),
        ("Date,Page views\n2026-05-01,1\n2026-05-02,2", "holds totals: line 3"),
        ("url,started_at,dwell\n/a,2026-05-01,9\nTotal,,9\n,,\n", "line 3: it is a row of totals"),
        ("url,started_at,dwell\n/a,2026-05-01,9\n,Grand total:,9", "line 3: it is a row of totals"),
        ("url,started_at,dwell\nother.example/a,2026-05-01,9", "--site other.example"),
        ("url,started_at,dwell\nblog.news.example/a,2026-05-01,9", "--alias blog.news.example"),
    ],
)
def test_a_file_that_is_not_what_it_seems_is_refused_with_the_cause(load, engine, content, cause):
    with engine.begin() as connection:
        sites.add(connection, "other.example")
    with pytest.raises(DwellError, match=cause):
        load(content)
    assert load("url,started_at,dwell,views\n/a,2026-05-01,9,1").added == stored.count(engine) == 1


def test_scoring_names_a_row_of_totals_and_says_which_rows_have_no_mode(dwellctl):
    header = "page,dwell,engaged,depth,viewport,length\n"
    rows = "a,9,9,9,9,\n" * 2 + "b,9,9,9,9,0\nc,9,9,9,9,9\nTotal,36,36,36,36,9\n"
    (dwellctl.folder / "rows.csv").write_text(header + rows)
    score = ["modes", "score", "rows.csv", "-o", "out.csv"]
    assert "line 6: it is a row of totals" in dwellctl.error(*score)
    assert dwellctl(*score, "--skip-bad-rows").splitlines()[1:] == [
        "No mode for 2 rows, where length is empty.",
        "No mode for 1 row, where length or viewport is 0.",
    ]
