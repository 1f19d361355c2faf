import httpx
import pytest

from tests.support import stored

SUMMARY = "/v1/sites/news.example/summary"


@pytest.fixture
def sign_in(http):
    def session(secret):
        answer = http.post("/sign-in", content=secret.strip(), headers={"x-dwell": "1"})
        http.cookies.clear()
        return next(iter(answer.cookies.values()), None)

    return session


@pytest.fixture
def with_cookie(http):
    def status(session, path="/status", method="GET"):
        headers = {"cookie": f"dwell_session{http.base_url.port}={session}", "x-dwell": "1"}
        return httpx.request(
            method, http.base_url.join(path), headers=headers, trust_env=False
        ).status_code

    return status


def bearer(token):
    return {"authorization": f"Bearer {token.strip()}"}


def test_the_server_ends_a_session_at_180_days(http, engine, dwellctl, sign_in, with_cookie):
    session = sign_in(dwellctl("token", "create", "--link"))
    for days, status in (179, 200), (181, 401):
        stored.rows(
            engine,
            f"UPDATE tokens SET signed_in_at = now() - '{days}d'::interval WHERE id > 1",
        )
        assert (
            with_cookie(session) == http.get(SUMMARY, headers=bearer(session)).status_code == status
        )
        assert sign_in(session) is None


def test_a_pasted_token_begins_a_session_of_its_own_that_only_reads(
    http, dwellctl, sign_in, with_cookie
):
    token = dwellctl(
        "token", "create", "--write", "--site", "news.example", "--name", "CMS"
    ).strip()
    first, second = sign_in(token), sign_in(token)
    assert len({token, first, second}) == 3
    assert (
        http.put("/v1/sites/news.example/articles", json=[], headers=bearer(first)).status_code
        == 403
    )
    assert http.get("/metrics", headers=bearer(first)).status_code == 403

    with_cookie(first, "/sign-out", "POST")
    assert (with_cookie(first), with_cookie(second)) == (401, 200)
    assert http.get(SUMMARY, headers=bearer(token)).status_code == 200
    (number,) = (
        line.split()[0] for line in dwellctl("token", "list").splitlines() if "write" in line
    )
    dwellctl("token", "revoke", number)
    assert with_cookie(second) == 401


def test_a_token_covers_each_site_that_is_named_and_no_other(http, dwellctl):
    for host in "a.example", "b.example":
        dwellctl("site", "add", host)
    token = dwellctl("token", "create", "--site", "a.example", "--site", "b.example")

    def statuses():
        hosts = "a.example", "b.example", "news.example"
        return [
            http.get(f"/v1/sites/{h}/summary", headers=bearer(token)).status_code for h in hosts
        ]

    assert statuses() == [200, 200, 403]
    assert "a.example b.example" in dwellctl("token", "list")
    dwellctl("site", "remove", "a.example")
    assert statuses() == [403, 200, 403]
    dwellctl("site", "remove", "b.example")
    assert statuses() == [401, 401, 401]
