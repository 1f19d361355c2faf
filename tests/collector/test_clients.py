import pytest

from dwell.collector import clients
from dwell.collector.beacons import RefusedError
from dwell.collector.proxies import Proxies
from dwell.collector.rate_limit import RateLimit
from tests.support.samples import CHROME


@pytest.mark.parametrize(
    ("user_agent", "kind"),
    [
        (CHROME, "desktop"),
        ("Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Mobile/15E148", "mobile"),
        ("Mozilla/5.0 (Linux; Android 10; CUBOT X30) Chrome/140 Mobile Safari/537.36", "mobile"),
        ("Mozilla/5.0 (Linux; Android 10; K) Chrome/140 Safari/537.36", "tablet"),
        ("Mozilla/5.0 (iPad; CPU OS 12_5 like Mac OS X) Mobile/15E148", "tablet"),
        ("okhttp/4.12.0", "mobile"),
        ("curl/8.5.0", "other"),
        ("python-requests/2.32", "other"),
        ("", "other"),
        (CHROME.replace("Chrome", "HeadlessChrome"), "crawler"),
        (CHROME + " Chrome-Lighthouse", "crawler"),
        ("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", "crawler"),
    ],
)
def test_user_agents_are_classified(user_agent, kind):
    assert clients.classify(user_agent.encode()) == kind


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("127.0.0.1", b"198.51.100.7", "198.51.100.7"),
        ("127.0.0.1", b"forged, 198.51.100.7, 127.0.0.2", "198.51.100.7"),
        ("::ffff:127.0.0.1", b"198.51.100.7", "198.51.100.7"),
        ("203.0.113.9", b"198.51.100.7", "203.0.113.9"),
        ("127.0.0.1", None, None),
    ],
)
def test_only_trusted_proxies_may_name_the_client(peer, forwarded, client):
    assert Proxies().client(peer, forwarded) == client


def test_the_rate_limit_is_for_one_address_and_one_minute():
    limit = RateLimit(beacons_a_minute=10)
    limit.spend("a", 10, now=600)
    limit.spend("b", 10, now=601)
    with pytest.raises(RefusedError) as refusal:
        limit.spend("a", 1, now=645)
    assert (refusal.value.status, refusal.value.retry_after) == (429, 15)
    limit.spend("a", 10, now=660)
