import contextlib
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dwell.core import sources, urls
from dwell.core.errors import DwellError
from dwell.core.sites import Site

SITE = Site(1, "news.example", ZoneInfo("UTC"), frozenset({"news.example"}))


def article(url):
    return urls.parse(url).article


@pytest.mark.parametrize(
    "url",
    [
        "https://news.example/a/",
        "https://news.example/a#x",
        "https://news.example/a?utm_source=nl&UTM_Medium=email",
        "https://news.example/a?fbclid=1",
        "https://news.example/a?gclid=" + "x" * 600,
        "http://www.news.example/a",
        "HTTPS://News.Example.:8443/%61?",
        "https://user:secret@news.example/a;jsessionid=ABC",
        "https://news.example/a?email=x&to=someone%40mail.example&access_token=1&ip=1&from=10.0.0.1",
        "https://news.example/a?key=0123456789abcdef0123456789",
        "https://news.example/\0a",
    ],
)
def test_ways_of_linking_give_one_article(url):
    assert article(url) == "https://news.example/a"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/?p=1", "/?p=2"),
        ("/a", "/A"),
        ("/a%2Fb", "/a/b"),
        ("/?code=17", "/?code=18"),
        ("/?id=%B0", "/?id=%B1"),
        ("/%B0", "/%B1"),
        ("/?story", "/"),
    ],
)
def test_distinct_articles_stay_distinct(one, other):
    assert article("https://news.example" + one) != article("https://news.example" + other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("news.example/café", "news.example/caf%c3%a9"),
        ("news.example/?a=1&b=x+y", "news.example/?b=x%20y&a=1"),
        ("news.example", "news.example/"),
        ("bücher.example/", "xn--bcher-kva.example/"),
    ],
)
def test_spellings_of_one_url_agree(one, other):
    assert article("https://" + one) == article("https://" + other)


@pytest.mark.parametrize(
    ("tail", "preview"),
    [
        ("/?p=1&preview=true", True),
        ("/a?preview_id=4&preview_nonce=ab", True),
        ("/p/0194a7c2-7b1e-7c3a-9f00-5d2c1e8b4a10/", True),
        ("/season-preview?preview=false", False),
    ],
)
def test_previews_are_recognised(tail, preview):
    assert urls.parse("https://news.example" + tail).preview == preview


@pytest.mark.parametrize(
    "url",
    [
        "",
        "/a",
        "javascript:alert(1)",
        "https://",
        "https://[",
        "https://a b/",
        "https://n/" + "é" * 500,
    ],
)
def test_what_is_no_usable_url_is_refused(url):
    with pytest.raises(DwellError):
        urls.parse(url)


@given(st.lists(st.sampled_from([*"/?#&=%;@:+. \\[é\0\n", "%2F", "%25", "%ff", "a", "www."])))
def test_an_articles_url_is_its_own_article(pieces):
    for prefix in "https://news.example/", "https://":
        try:
            once = article(prefix + "".join(pieces))
        except DwellError:
            continue
        assert article(once) == once
        assert once.isascii()
        assert once.isprintable()


@given(st.text())
def test_no_text_breaks_the_parser(text):
    with contextlib.suppress(DwellError):
        assert article("https://" + text).startswith("https://")


@pytest.mark.parametrize(
    ("query", "referrer", "traced"),
    [
        ("", None, ("direct", None)),
        ("", "https://www.google.co.uk/search?q=private", ("search", "google.co.uk")),
        (
            "",
            "android-app://com.google.android.googlequicksearchbox/",
            ("search", "com.google.android.googlequicksearchbox"),
        ),
        ("", "https://mail.google.com/", ("other", "mail.google.com")),
        ("", "https://l.facebook.com/l.php?u=" + "x" * 3000, ("social", "l.facebook.com")),
        ("", "https://notfacebook.com/", ("other", "notfacebook.com")),
        ("", "http://www.news.example/b/?token=1", ("internal", "https://news.example/b")),
        ("", "not a url", ("direct", None)),
        ("?fbclid=1", None, ("social", None)),
        ("?utm_source=NL", "https://t.co/x", ("nl", "t.co")),
        ("?utm_source=someone@mail.example", None, ("direct", None)),
    ],
)
def test_source_and_what_is_kept_of_the_referrer(query, referrer, traced):
    assert sources.trace(urls.parse("https://news.example/a" + query), referrer, SITE) == traced


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://" + "語." * 33 + "example/", "no valid host"),
        ("https://news.example/" + "a/" * 200, "over 200"),
        ("https://news.example/?" + "utm_a&" * 200, "over 200"),
    ],
)
def test_a_url_that_would_take_long_to_read_is_refused(url, cause):
    with pytest.raises(DwellError, match=cause):
        urls.parse(url)
