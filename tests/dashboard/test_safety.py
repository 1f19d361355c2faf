import pytest
from playwright.sync_api import expect

from dwell.store.publishers import sites, tokens
from dwell.web.dashboard import pages
from tests.support import stored
from tests.support.samples import URL, beacon

HOSTILE = ["=1+1", "@SUM(1)", "<img src=x onerror=alert(1)>", '"><script>alert(1)</script>{{7*7}}']


def test_strangers_text_stays_text_on_every_page_and_in_downloads(newcomer):
    page = newcomer.page
    sent = [
        beacon(url=f"{URL}/{n}?utm_source={text}&x={text}", title=text, author=text, section=text)
        | {"visible": True, "traits": {text: text}}
        for n, text in enumerate(HOSTILE)
    ]
    newcomer.http.post("/v1/beacon", json=sent)
    expect(page.locator("#articles .headline")).to_have_text(HOSTILE)
    newcomer.click(HOSTILE[3])
    assert page.inner_text("h1") == HOSTILE[3]
    for by in "section", "author", "trait":
        page.goto(f"/breakdown?by={by}&range=all")
        assert page.locator("main img, main script").count() == 0
        newcomer.follow(page.locator("#groups .name a", has_text="<script>").click)
        assert [row["name"] for row in newcomer.table("articles")] == [HOSTILE[3]]
    response = page.goto("/articles?range=all")
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert [row["title"] for row in newcomer.download("articles")] == [
        "'=1+1",
        "'@SUM(1)",
        *HOSTILE[2:],
    ]


def test_serve_prints_a_link_that_signs_one_browser_in_until_it_is_revoked(dwellctl, site, browser):
    server = dwellctl.start("serve", "--port", 0)
    link = server.wait_for(r"\S+/sign-in#(\S+)")
    with browser.new_context() as mine, browser.new_context() as theirs:
        page, other = mine.new_page(), theirs.new_page()
        bearer = {"authorization": f"Bearer {link[1]}"}
        assert other.request.get(f"{server.address}/metrics", headers=bearer).status == 401
        page.goto(link[0])
        expect(page.locator("h1")).to_have_text("Reading now")
        (cookie,) = mine.cookies()
        assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
        assert cookie["value"] != link[1]
        other.goto(link[0])
        expect(other.locator("#problem")).to_contain_text("has been used")

        # A colleague opens a shared view, and signs in on the spot.
        other.goto(f"{server.address}/breakdown?by=device")
        other.get_by_label("Link or token").fill(dwellctl("token", "create", "--link"))
        other.keyboard.press("Enter")
        expect(other.locator("[aria-label='Group by'] [aria-current]")).to_have_text("Device")
        other.click("text=Sign out")
        expect(other.locator("h1")).to_have_text("Sign in")

        (line,) = dwellctl("token", "list").splitlines()[1:]
        dwellctl("token", "revoke", line.split()[0])
        expect(page.locator("h1")).to_have_text("Sign in")


@pytest.fixture
def with_cookie(http, engine):
    def ask(method, path, token, **options):
        headers = {"authorization": "", "cookie": f"dwell_session{http.base_url.port}={token}"}
        return http.request(method, path, headers=headers | {"x-dwell": "1"}, **options)

    return ask


def test_a_session_sees_only_its_site_and_never_writes(with_cookie, engine, site):
    with engine.begin() as connection:
        foreign = tokens.create(connection, sites.add(connection, "other.example"))
        writer = tokens.create(connection, site, writes=True)
    for route in pages.router.routes:
        method, path = next(iter(route.methods)), f"{route.path}?site=news.example&url={URL}"
        assert with_cookie(method, path, "wrong").status_code == 401, path
        assert with_cookie(method, path, foreign).status_code == 403, path
    assert "news.example" not in with_cookie("GET", "/", foreign).text
    assert with_cookie("GET", "/v1/sites/news.example/summary", foreign).status_code == 403
    assert with_cookie("PUT", "/v1/sites/news.example/articles", writer, json=[]).status_code == 401


def test_a_link_expires_and_another_site_cannot_sign_anyone_in(http, engine):
    with engine.begin() as connection:
        secret = tokens.first_link(connection)
    assert http.post("/sign-in", content=secret).status_code == 403
    stored.rows(engine, "UPDATE tokens SET link_until = now() WHERE link_until IS NOT NULL")
    assert http.post("/sign-in", content=secret, headers={"x-dwell": "1"}).status_code == 401
