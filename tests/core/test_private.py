import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dwell.core import urls
from tests.support import stored
from tests.support.processes import eventually
from tests.support.samples import URL, beacon

HEX = "9f86d081884c7d659a2feaa0c55ad015"
UUID = "0194a7c2-7b1e-7c3a-9f00-5d2c1e8b4a10"
MIXED = "xK3_pQ9-Zr7LmWq2TtVb8A"
SITE = "https://news.example"

PRIVATE = [
    ("/unsubscribe/someone@mail.example", "someone"),
    ("/u/someone%40mail.example/profile", "someone"),
    ("/u/someone%2540mail.example", "someone"),
    ("/thanks;to=someone@mail.example", "someone"),
    ("/search/j%C3%B6rg@b%C3%BCcher.example", "cher"),
    ("/?s=someone%2540mail.example", "someone"),
    (f"/reset-password/{HEX}", HEX),
    (f"/en/account/ResetPassword/{MIXED}/", MIXED),
    (f"/password/reset/{UUID}", UUID),
    (f"/reset/MQ/c5t1ab-{HEX}/", HEX),
    (f"/email/verify/17/{HEX}", HEX),
    ("/confirm/483920", "483920"),
    (f"/magic-link/{MIXED}", MIXED),
    (f"/sign-in/{MIXED}", MIXED),
    (f"/reset-password-{HEX}", HEX),
    (f"/passwort-zur%C3%BCcksetzen/{HEX}", HEX),
    (f"/newsletter/abmelden/{HEX}", HEX),
    ("/unsubscribe/c29tZW9uZUBtYWlsLmV4YW1wbGU=", "c29tZW9u"),
    ("/go/eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln", "eyJ"),
    (f"/magic/{HEX}", HEX),
    (f"/subscription/{UUID}/{UUID}", UUID),
    (f"/shop/verify/{HEX}", HEX),
    ("/shop/password/reset/483920", "483920"),
    ("/?e=c29tZW9uZUBtYWlsLmV4YW1wbGU%3D", "c29tZW9u"),
    ("/?mailpoet_page=subscriptions&data=eyJ0b2tlbiI6ImFiYzEyMyJ9", "eyJ"),
    (f"/?action=unsubscribe&u={HEX}", HEX),
    ("/?na=u&nk=123-a1b2c3d4e5", "a1b2c3"),
    (f"/a?unapproved=55&moderation-hash={HEX}", HEX),
    (f"/wp-login.php?action=rp&key={HEX}&login=someone", "someone"),
    (f"/reset-password?t={HEX}", HEX),
    (f"/unsubscribe.php?{HEX}", HEX),
    (f"/welcome?next=/reset-password/{HEX}", HEX),
    (f"/welcome?next=%2Fa%3Ftoken%3D{HEX}", HEX),
]


@pytest.mark.parametrize(("tail", "secret"), PRIVATE)
def test_no_address_or_secret_is_kept_of_a_url(tail, secret):
    article = urls.parse(SITE + tail).article
    assert secret not in article
    assert urls.parse(article).article == article


@pytest.mark.parametrize(
    "tail",
    [
        f"/content/{UUID}",
        f"/article/why-the-sea-comes-in-{HEX}",
        f"/article/slug-{HEX}",
        f"/article/password-reset-flaw-hits-banks-{HEX}",
        f"/news/senate-confirms-judge/{HEX}",
        f"/news/verify/no-the-tide-is-not-late/536-{UUID}",
        "/verify/2026/05/covid-19",
        "/news/verify/c4gz7l2k9x1o",
        "/tech/passwords/1password-review-2fa",
        "/activate/2013/01/201312345678.html",
        "/magic/1234567",
        "/events/jazz@harbour-hall.html",
        f"/@desk/tides-{HEX[:12]}",
        "/author/desk2026abc14",
        "/pictures/tide@2x.png",
        "/account/settings",
        f"/?id={HEX}",
    ],
)
def test_an_articles_own_id_stays(tail):
    assert urls.parse(SITE + tail).article == SITE + tail


@given(
    st.lists(
        st.sampled_from(
            [
                *"/?=&-@.a",
                "%40",
                "reset",
                "magic",
                "2026",
                "05",
                "login",
                "one-two-six",
                HEX,
                "b.cd",
                "a@b.cd",
            ]
        )
    )
)
def test_what_is_kept_holds_no_address_and_is_kept_again_as_it_is(pieces):
    article = urls.parse(f"{SITE}/{''.join(pieces)}").article
    assert not re.search(r"a(@|%40)b\.cd", article)
    assert urls.parse(article).article == article


def test_real_articles_urls_stay_as_they_are(real_data):
    pages = [path.read_text() for path in real_data.glob("pages*/*.html")]
    links = {url for page in pages for url in re.findall(r'href="(https://[\w.-]+/[^"]*)"', page)}
    hidden = [url for url in links if len(url) < 500 and "(private)" in urls.parse(url).article]
    assert len(links) > 3000
    assert len(hidden) <= 1, hidden


def test_no_field_of_a_beacon_leaves_an_address_or_secret_anywhere(http, engine):
    address = "someone@mail.example"
    http.post("/v1/beacon", json=beacon(url=SITE, title="Harbour News"))
    sent = [
        *(beacon(url=SITE + tail, title=f"Hello {secret}") for tail, secret in PRIVATE[:2]),
        beacon(url=f"{SITE}/reset-password/{HEX}", title=HEX),
        *(beacon(referrer=SITE + tail, canonical=SITE + tail) for tail, _ in PRIVATE),
        beacon(url=f"{SITE}/?s=someone%40mail.example", title=f"You searched for {address}"),
        beacon(url=f"{URL}/2", title=f"Write to {address}", author=address, section=address),
        beacon(url=f"{URL}/3", title="Results for someone&#64;mail.example"),
        beacon(traits={"who": address, address: "yes"}),
    ]
    assert http.post("/v1/beacon", json=sent).status_code == 204
    assert http.post("/v1/beacon", json=beacon(url=f"/reset/{HEX}/{address}")).status_code == 400
    eventually(lambda: stored.count(engine, "tallies WHERE outcome = 'malformed'"))
    assert not re.search(f"someone|{HEX}|{MIXED[:7]}", stored.everything(engine))
    titles = dict(stored.rows(engine, "SELECT url, title FROM articles"))
    assert (titles[f"{SITE}/"], titles[f"{URL}/2"]) == ("Harbour News", "Write to (private)")


def test_an_import_keeps_none_either(engine, site, dwellctl, tmp_path):
    rows = [
        {"url": SITE + tail, "referrer": SITE + tail, "started_at": "2026-05-01", "dwell": 5}
        for tail, _ in PRIVATE
    ]
    (tmp_path / "views.jsonl").write_text("\n".join(map(json.dumps, rows)))
    dwellctl("import", "views", "views.jsonl")
    assert stored.count(engine) == len(PRIVATE)
    assert not re.search(f"someone|{HEX}|{MIXED[:7]}", stored.everything(engine))


def test_an_article_stored_under_other_rules_is_found_by_its_url(http, engine):
    http.post("/v1/beacon", json=beacon())
    for change in "UPDATE articles SET url = :url", "UPDATE article_names SET name = :url":
        stored.rows(engine, change, url=f"{SITE}/confirm/483920")
    found = http.get("/v1/sites/news.example/article", params={"url": f"{SITE}/confirm/483920"})
    assert found.json()["views"] == 1
