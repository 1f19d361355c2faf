import json
import re
import socket

import pytest

from tests.support.processes import eventually, free_port
from tests.support.samples import URL, beacon


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("article https://absent.example/a", "dwellctl site add absent.example"),
        ("article https://news.example/absent", "dwellctl top"),
        ("summary --since lately", "24h"),
        ("top --sort best", "dwell_mean"),
        ("top --limit many", "--help"),
        ("site add news.example --timezone CET", "Europe/Berlin"),
        ("site add other.example --alias m.news.example", "belongs to news.example"),
        ("site add *", "news.example"),
        ("import views absent.csv", "absent.csv: No such file"),
        ("import views absent.csv --map dwell", "OURS=THEIRS"),
        ("export views -o absent/out.csv", "folder that exists"),
        ("modes import /dev/null", "not a mode model"),
        ("worker", "DWELL_KAFKA"),
        ("summary --site news.example --site m.news.example", "takes one value"),
        ("export views -o a.csv --output=b.csv", "takes one value"),
    ],
)
def test_a_mistake_gets_one_line_with_the_remedy(dwellctl, site, arguments, remedy):
    assert remedy in dwellctl.error(*arguments.split())


def test_bad_settings_get_one_line_that_keeps_the_password_out(dwellctl):
    closed = f"127.0.0.1:{free_port()}"
    for url in f"postgresql://me:hunter2@{closed}/dwell", "mysql://me:hunter2@host/dwell":
        line = dwellctl.error("summary", DWELL_DATABASE_URL=url)
        assert "DWELL_DATABASE_URL" in line
        assert "hunter2" not in line
    assert "host:port" in dwellctl.error("worker", DWELL_KAFKA="broker")
    assert "DWELL_TRUSTED_PROXIES" in dwellctl.error(
        "serve", "--port", 0, DWELL_TRUSTED_PROXIES="x"
    )


def test_a_port_in_use_is_named(dwellctl):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in dwellctl.error("serve", "--port", taken.getsockname()[1])


def test_the_site_must_be_named_only_when_there_are_several(dwellctl, http):
    http.post("/v1/beacon", json=beacon())
    assert dwellctl.json("summary")["views"] == 1
    dwellctl("site", "add", "https://www.Other.example:8443/", "--timezone", "europe/berlin")
    assert "news.example, other.example" in dwellctl.error("summary")
    assert dwellctl.json("summary", "--site", "m.news.example")["views"] == 1
    assert dwellctl.json("article", URL)["views"] == 1
    assert "pass --everything" in dwellctl.error("site", "remove", "news.example")
    dwellctl("site", "remove", "other.example")
    assert re.search(r"^/a +1 ", dwellctl("top"), re.MULTILINE)


def test_a_token_stands_alone_on_standard_output(dwellctl, http):
    (token,) = dwellctl("token", "create", "--site", "news.example").splitlines()
    headers = {"authorization": f"Bearer {token}"}
    assert http.get("/v1/sites/news.example/summary", headers=headers).status_code == 200
    dwellctl("token", "revoke", dwellctl("token", "list").splitlines()[-1].split()[0])
    assert http.get("/v1/sites/news.example/summary", headers=headers).status_code == 401


def test_titles_cannot_steer_the_terminal(dwellctl, http):
    http.post("/v1/beacon", json=beacon(title="[/bold][red]A\x1b]0;B\x07\x9b2J :smile:"))
    for arguments in ["top"], ["article", URL]:
        output = dwellctl(*arguments)
        assert re.search(r"\[/bold\]\[red\]A.*:smile:", output)
        assert not re.search("[\x07\x1b\x9b]", output)


def test_top_live_follows_readers_until_it_is_stopped(dwellctl, http):
    live = dwellctl.start("top", "--live", "--json")
    live.wait_for('"reading_now": 0')
    http.post("/v1/beacon", json=beacon(visible=True))
    eventually(lambda: json.loads(live.output.splitlines()[-1])["reading_now"] == 1)
    live.stop()
    assert "Traceback" not in live.output
