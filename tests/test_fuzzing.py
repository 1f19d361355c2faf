"""Each parser that dwell has of its own either reads its input or refuses it by name."""

import contextlib
import json
from datetime import UTC, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from dwell.admin import import_views
from dwell.admin.files.tables import Options
from dwell.collector import beacons
from dwell.collector.intake import Intake
from dwell.collector.proxies import Proxies
from dwell.collector.request_head import Head
from dwell.core import periods, records
from dwell.core.errors import DwellError
from dwell.core.periods import EARLIEST, GRAIN
from dwell.store.traffic import readers
from dwell.stream.ingest import Ingest
from tests.support import stored
from tests.support.samples import beacon

PIECES = [
    *"/?&=#%@:.,;[]{}\"'\\ \0\n\t-+eE0199",
    *["%00", "%ff", "utm_source=", "é", "😀", "\u202e", "1e999", "nan", "2026-02-30", "T24:00"],
    *["0001-01-01", "9999-12-31", "2026-05-13", "13/05/2026", "Z", "+23:59", " UTC", "xn--"],
    *["http://", "https://news.example", "7d", "last", "days", "today", "{'", "true"],
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=20)
VALUES = st.recursive(
    TEXT | st.integers() | st.floats() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


def test_any_beacon_is_refused_or_stored_and_never_set_aside(engine, site):
    registry = SimpleNamespace(sites={"news.example": site}, hash_reader=readers.hasher(b"key"))
    intake, accepted = Intake(registry), []

    @settings(max_examples=600)
    @given(
        TEXT,
        st.dictionaries(
            st.sampled_from(beacons.Beacon.__struct_fields__), TEXT | VALUES, max_size=2
        ),
    )
    def check(path, changes):
        body = json.dumps(beacon(url="https://news.example/" + path) | changes).encode()
        with contextlib.suppress(beacons.RefusedError):
            (decoded,) = beacons.decode(body)
            _, found = intake.observe(decoded, Head(0, "", "::1", None, b""), "other", 1.79e9)
            accepted.extend([found] if found else [])

    check()
    Ingest(engine).write_records(records.encode(accepted))
    assert stored.count(engine, "set_aside") == 0
    assert stored.count(engine) == len({each.view for each in accepted}) > 100
    stored.assert_rollups_equal_rows(engine)


@given(st.binary(max_size=60))
def test_any_bytes_are_refused_as_a_beacon_and_read_as_a_forwarded_header(content):
    with contextlib.suppress(beacons.RefusedError):
        assert beacons.decode(content) == []
    assert len(Proxies().client("127.0.0.1", content) or "") <= 45


@settings(max_examples=500)
@given(TEXT, st.none() | TEXT)
def test_any_range_is_refused_or_can_be_compared_and_divided(since, until):
    zone, now = ZoneInfo("Asia/Tehran"), datetime(2026, 10, 26, tzinfo=UTC)
    with contextlib.suppress(DwellError):
        period = periods.parse(since, until, zone, now)
        before = periods.before(period, zone, now)
        assert before.since <= before.until <= max(period.since, EARLIEST + GRAIN)
        edges = periods.edges(*period.bounds, periods.fitting_interval(*period.bounds), zone)
        assert edges == sorted(set(edges))


def test_any_file_is_refused_or_imported_whole(engine, site, tmp_path):
    columns = ["url", "started_at", "dwell", "depth", "traits", "referrer", "view", "gated"]
    good = ["/a", "2026-05-13", "20", "900", "", "", "", ""]

    @settings(max_examples=250)
    @given(st.sampled_from(range(len(columns))), TEXT, st.booleans())
    def check(position, cell, as_json):
        row = [*good[:position], cell, *good[position + 1 :]]
        path = tmp_path / ("views.jsonl" if as_json else "views.csv")
        table = ",".join(columns) + "\n" + ",".join(row)
        path.write_text(json.dumps(dict(zip(columns, row, strict=True))) if as_json else table)
        with contextlib.suppress(DwellError):
            outcome = import_views.run(engine, site, [path], Options())
            assert outcome.added <= outcome.counts["rows"] <= 1 + cell.count("\n")

    check()
    stored.assert_rollups_equal_rows(engine)
