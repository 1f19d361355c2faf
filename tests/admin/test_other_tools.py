"""The same two views, as other programs write them."""

import gzip

import pytest

from dwell.admin import import_views
from dwell.admin.files.tables import Options
from dwell.core.errors import DwellError
from dwell.store.publishers import sites
from tests.support import stored

PLAIN = """url,started_at,dwell,engaged,depth,viewport,length,device,reader
https://news.example/café,2026-05-13T07:20:00Z,87,30,2385,700,2200,mobile,17
https://news.example/b,2026-05-13T07:40:30Z,4,0,900,900,3100,desktop,
"""
EXCEL = """sep=;\r
URL;Started at;Dwell;Engaged;Depth;Viewport;Length;Device;Reader\r
https://news.example/café;13.05.2026 09:20:00;87,0;30;2385;700;2200;mobile;17\r
https://news.example/b;13.05.2026 09:40:30;4,0;0;900;900;3100;desktop;\r
;;;;;;;;\r
"""
SHEETS = """url,started_at,dwell,engaged,depth,viewport,length,device,reader\r
https://news.example/café,5/13/2026 9:20:00,0:01:27,30,"2,385",700,"2,200.00",mobile,17\r
https://news.example/b,5/13/2026 9:40:30,0:00:04,0,900,900,"3,100.00",desktop,"""
PANDAS = """,url,started_at,dwell,engaged,depth,viewport,length,device,reader
0,https://news.example/café,2026-05-13 07:20:00+00:00,87.0,30,2385,700,2200,mobile,17.0
1,https://news.example/b,2026-05-13 07:40:30+00:00,4.0,0,900,900,3100,desktop,
"""
BIGQUERY = (
    '{"url":"https://news.example/caf\\u00e9","started_at":"2026-05-13 07:20:00 UTC","dwell":87,'
    '"engaged":"30","depth":"2385","viewport":"700","length":"2200","device":"mobile","reader":"17"}\n'
    '{"url":"https://news.example/b","started_at":"2026-05-13 07:40:30.000000 UTC","dwell":4,'
    '"engaged":"0","depth":"900","viewport":"900","length":"3100","device":"desktop"}\n'
)
SNOWPLOW = (
    "APP_ID,USER_ID,START_TSTAMP,ENGAGED_TIME_IN_S,ABSOLUTE_TIME_IN_S,VERTICAL_PIXELS_SCROLLED,"
    "DOC_HEIGHT,PAGE_URL,BR_VIEWHEIGHT,DEVICE_CLASS\n"
    "web,17,2026-05-13 07:20:00.000,30,87,1685,2200,https://news.example/caf%C3%A9,700,Phone\n"
    "web,,2026-05-13 07:40:30.000,0,4,,3100,https://news.example/b,900,Desktop\n"
)


@pytest.fixture
def load(engine, tmp_path):
    with engine.begin() as connection:
        site = sites.add(connection, "news.example", timezone="Europe/Berlin")

    def load(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return import_views.run(engine, site, [tmp_path / name], Options(**options)).added

    return load


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("excel.csv", EXCEL.encode("utf-8-sig"), "utf-8"),
        ("excel.csv", EXCEL.encode("cp1252"), "cp1252"),
        ("excel.txt", EXCEL.partition("\n")[2].replace(";", "\t").encode("utf-16"), "utf-16"),
        ("sheets.csv", SHEETS.encode(), "utf-8"),
        ("pandas.csv", PANDAS.encode(), "utf-8"),
        ("views-000000000000.json.gz", gzip.compress(BIGQUERY.encode(), mtime=0), "utf-8"),
        ("snowplow.csv", SNOWPLOW.encode(), "utf-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_they_are_the_same_views(load, name, content, encoding):
    assert load(name, content, encoding=encoding) == 2
    # A view's id comes from its content, so any difference would add a view.
    assert load("plain.csv", PLAIN.encode()) == 0


def test_another_encoding_is_named_as_the_cause(load):
    with pytest.raises(DwellError, match="--encoding cp1252"):
        load("excel.csv", EXCEL.encode("cp1252"))


def test_traits_are_read_as_pandas_writes_them(load, engine):
    load(
        "pandas.csv",
        b"url,started_at,dwell,traits\n/a,2026-05-13,9,\"{'paid': True, 'age': '30s'}\"",
    )
    assert stored.rows(engine)[0].traits == {"paid": "true", "age": "30s"}
