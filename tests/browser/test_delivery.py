import gzip
import hashlib
import uuid

import pytest

from dwell.collector import beacons
from tests.support.pages import SENTENCE, SNIPPET, article, document

PAGE = document(article())
STUB = "window.dwell=window.dwell||function(){(dwell.q=dwell.q||[]).push(arguments)}"
STORAGE = "[localStorage.length, sessionStorage.length, document.cookie]"


def test_the_snippet_is_small():
    assert len(gzip.compress(SNIPPET.read_bytes())) <= 3500


def test_the_minified_snippet_was_made_from_the_source():
    digest = hashlib.sha256(SNIPPET.with_name("dwell.js").read_bytes()).hexdigest()
    assert SNIPPET.read_text().endswith(f"//{digest[:8]}\n"), "run: make snippet"


def test_beacons_are_valid_and_hold_no_article_text(reader):
    reader.open(PAGE)
    reader.read(12)
    assert uuid.UUID(reader.finish()["view"]).version == 7
    for _, _, body in reader.publisher.requests:
        assert len(beacons.decode(body)) == 1
        assert SENTENCE[:20].encode() not in body


@pytest.mark.chromium_only
def test_another_origin_needs_no_preflight_and_keeps_to_the_documented_policy(reader):
    collector = reader.publisher.other_origin
    policy = f"default-src 'none'; script-src {collector}; connect-src {collector}"
    reader.publisher.headers["content-security-policy"] = policy + "; style-src 'unsafe-inline'"
    reader.page.add_init_script(
        "violations = []; addEventListener('securitypolicyviolation', (e) => violations.push(e))"
    )
    reader.open(PAGE, tag=f"<script defer src={collector}/dwell.js></script>")
    reader.read(12)
    assert reader.finish()["dwell"] == 12
    assert reader.page.evaluate("violations") == []
    target = collector.removeprefix("http://") + "/v1/beacon"
    assert {request[:2] for request in reader.publisher.requests} == {("POST", target)}


def test_beacons_go_beside_the_script_when_it_is_under_a_path(reader):
    reader.open(PAGE, tag="<script defer src=/stats/dwell.js></script>")
    reader.finish()
    paths = {path.partition("/")[2] for _, path, _ in reader.publisher.requests}
    assert paths == {"stats/v1/beacon"}


def test_a_title_with_half_an_emoji_makes_a_valid_beacon(reader):
    reader.open(PAGE + "<script>document.title = 'Tides 🌊'.slice(0, 7)</script>")
    reader.finish()
    assert beacons.decode(reader.publisher.requests[-1][2])[0].title == "Tides \ufffd"


def test_data_endpoint_redirects_beacons(reader):
    reader.open(PAGE, tag="<script defer src=/dwell.js data-endpoint=/stats></script>")
    reader.finish()
    assert {path.partition("/")[2] for _, path, _ in reader.publisher.requests} == {"stats"}


def test_a_later_beacon_makes_up_for_those_lost_while_the_collector_was_down(reader):
    reader.publisher.taking_beacons = False
    reader.open(PAGE)
    reader.read(30)
    assert reader.beacons() == []
    reader.publisher.taking_beacons = True
    reader.read(4)
    assert reader.finish()["dwell"] == 34


def test_without_consent_nothing_is_stored_and_no_reader_is_sent(reader):
    reader.open(PAGE)
    reader.page.evaluate("dwell('identify', 'u1', {subscriber: 'yes'})")
    assert not reader.finish().keys() & {"reader", "traits"}
    assert reader.page.evaluate(STORAGE) == [0, 0, ""]


def test_consent_gives_an_id_that_lasts_until_it_is_withdrawn(reader):
    reader.open(PAGE)
    reader.page.evaluate("dwell('consent', true)")
    reader.wait(1)
    reader.open(PAGE, "/b")
    reader.wait(10)
    given = [view["reader"] for view in reader.views()]
    assert len(given) == 2
    assert len(set(given)) == 1
    reader.page.evaluate("dwell('consent', false)")
    reader.hide()
    assert "reader" not in reader.views()[-1]
    assert reader.page.evaluate(STORAGE) == [0, 0, ""]


def test_calls_made_before_the_script_loads_are_queued(reader):
    calls = "dwell('identify', 'u1', {subscriber: 'yes'}); dwell('consent', true)"
    reader.open(PAGE + f"<script>{STUB};{calls}</script>")
    first = reader.beacons()[0]
    assert (first["reader"], first["traits"]) == ("u1", {"subscriber": "yes"})


def test_global_privacy_control_overrides_consent(reader):
    reader.page.add_init_script(
        "Object.defineProperty(navigator, 'globalPrivacyControl', {value: true})"
    )
    reader.open(PAGE)
    reader.page.evaluate("dwell('consent', true); dwell('identify', 'u1', {age: '30s'})")
    assert not reader.finish().keys() & {"reader", "traits"}
    assert reader.page.evaluate(STORAGE) == [0, 0, ""]


@pytest.mark.parametrize(("attribute", "platform"), [("", None), ("data-platform=iOS", "iOS")])
def test_the_tag_can_name_the_platform(reader, attribute, platform):
    reader.open(PAGE, tag=f"<script defer src=/dwell.js {attribute}></script>")
    reader.read(1)
    assert reader.finish().get("platform") == platform


@pytest.mark.chromium_only
def test_an_ignored_browser_sends_nothing_until_that_is_undone(reader):
    reader.open(PAGE + f"<script>{STUB};dwell('ignore', true); dwell('consent', false)</script>")
    reader.read(12)
    reader.open(PAGE, "/b")
    reader.read(2)
    assert reader.beacons() == []
    reader.page.evaluate("dwell('ignore', false)")
    assert reader.finish()["url"].endswith("/b")
    assert reader.page.evaluate(STORAGE) == [0, 0, ""]
