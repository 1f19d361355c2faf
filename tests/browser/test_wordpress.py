"""The plugin's own script, beside a stand-in for the WP Consent API that keeps to its rules."""

import re
from pathlib import Path

import pytest

from tests.support.pages import article, document

PLUGIN = (Path(__file__).parents[2] / "deploy/wordpress.php").read_text()
INLINE = re.search(r"<<<'JS'\n(.*?)JS,", PLUGIN, re.DOTALL)[1]
CONSENT_API = """
    window.consent_api = {consent_type: 'optout'};
    window.waitfor_consent_hook = %s;
    window.wp_has_consent = () =>
        window.allowed ?? (window.wp_consent_type ?? consent_api.consent_type) == 'optout';
    window.announce = (name) => document.dispatchEvent(new CustomEvent(name));
"""


def open_post(reader, waits):
    scripts = (
        f"<script>{CONSENT_API % repr('1' if waits else '')}</script><script>{INLINE}</script>"
    )
    reader.open(document(article() + scripts))
    reader.read(12)


def is_known(reader):
    return "reader" in reader.beacons()[-1], reader.page.evaluate("localStorage.length") == 1


@pytest.mark.parametrize("rules", ["optin", "optout"])
def test_no_id_is_kept_until_a_banner_that_is_waited_for_has_spoken(reader, rules):
    open_post(reader, waits=True)
    assert is_known(reader) == (False, False)
    reader.page.evaluate(f"wp_consent_type = '{rules}'; announce('wp_consent_type_defined')")
    reader.read(16)
    assert is_known(reader) == (rules == "optout",) * 2
    reader.page.evaluate("allowed = true; announce('wp_listen_for_consent_change')")
    reader.read(16)
    assert is_known(reader) == (True, True)


def test_a_banner_that_is_not_waited_for_is_followed_from_the_start(reader):
    open_post(reader, waits=False)
    assert is_known(reader) == (True, True)
