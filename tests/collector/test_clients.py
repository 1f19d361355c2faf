import pytest
from crawleruseragents import CRAWLER_USER_AGENTS_DATA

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
        (CHROME + " Prerender (+https://prerender.example)", "crawler"),
        ("Mozilla/5.0 (compatible; MSIE 10.0; Windows NT 6.2; Trident/6.0)", "desktop"),
        ("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", "crawler"),
    ],
)
def test_user_agents_are_classified(user_agent, kind):
    assert clients.classify(user_agent.encode()) == kind


ANDROID = (
    "Mozilla/5.0 (Linux; Android 15; {}; wv) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Version/4.0 Chrome/140.0.0.0 Mobile Safari/537.36"
)
IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.6 Mobile/15E148 Safari/604.1"
)
APPS = [
    *("MetaIAB Facebook", "[FB_IAB/FB4A;FBAV/480.0.0.1;FBMF/CUBOT;]", "Instagram 406.0.0.58.159"),
    *("WhatsApp/2.25.1", "Viber/24.1", "Snapchat/13.2 (like Safari/8618.2)", "Line/14.1.0/IAB"),
    *("Telegram-Android/11.2 (Cubot KingKong; Android 13; SDK 33)", "[Pinterest/iOS]", "GSA/380.0"),
    *("Tumblr/iPhone/35.1", "Bluesky/1.9", "Mastodon/2.7", "Feedly/90", "Instapaper/8", "upday/4"),
    *(
        "SogouMobileBrowser/13.1",
        "coc_coc_browser/120",
        "Hatena-Bookmark/5",
        "NewsNow/3",
        "Notion/1",
    ),
]


@pytest.mark.parametrize(
    "model", ["RMX3782 Build/AP3A.240617.008", "Fever", "HTC Butterfly", "CUBOT_X30"]
)
def test_no_phone_is_a_crawler_by_its_model(model):
    assert clients.classify(ANDROID.format(model).encode()) == "mobile"


@pytest.mark.parametrize("phone", [ANDROID.format("Pixel 9"), IPHONE], ids=["Android", "iPhone"])
def test_in_app_browsers_are_people(phone):
    assert {app: clients.classify(f"{phone} {app}".encode()) for app in APPS} == dict.fromkeys(
        APPS, "mobile"
    )


def test_of_the_lists_own_examples_only_the_known_people_are_let_in():
    """A release of the list that adds a crawler posing as a phone, or drops one, fails this."""
    let_in = {
        entry["pattern"]
        for entry in CRAWLER_USER_AGENTS_DATA
        for agent in entry["instances"]
        if "http-library" not in entry["tags"] and clients.classify(agent.encode()) != "crawler"
    }
    assert let_in == {r"AP3A\.240617\.008", "MetaIAB Facebook", r"Code\/1\.", r"Trae\/", "Fluid"}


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
