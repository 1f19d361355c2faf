"""One declared dimension, through every way in and out."""

import csv

from tests.support import stored
from tests.support.samples import URL, beacon

SITE = "/v1/sites/news.example"
GIVEN = ["iOS", " ios ", "=app", "WEB", "", None, 7, {"os": "ios"}, "ann@mail.example"]
EXPECTED = {"web": 5, "ios": 2, "=app": 1, "(private)": 1}


def counts(breakdown):
    return {group["name"]: group["views"] for group in breakdown["groups"]}


def test_a_platform_goes_from_the_beacon_to_the_api_the_cli_and_files(
    http, engine, dwellctl, postgres, tmp_path
):
    beacons = [beacon(platform=given) for given in GIVEN]
    assert http.post("/v1/beacon", json=beacons).status_code == 204
    http.post("/v1/beacon", json=beacons[0] | {"seq": 2, "platform": "later"})
    assert counts(http.get(f"{SITE}/breakdown?by=platform").json()) == EXPECTED
    assert http.get(f"{SITE}/summary?platform=IOS&device=other").json()["views"] == 2
    assert dwellctl.json("article", URL, "--platform", "web")["views"] == 5
    stored.assert_rollups_equal_rows(engine)

    dwellctl("export", "views", "-o", "views.csv")
    with (tmp_path / "views.csv").open() as file:
        assert {row["platform"] for row in csv.DictReader(file)} >= {"web", "ios", "'=app"}
    with postgres.database() as url:
        dwellctl.env["DWELL_DATABASE_URL"] = url
        dwellctl("site", "add", "news.example")
        dwellctl("import", "views", "views.csv")
        assert counts(dwellctl.json("breakdown", "platform")) == EXPECTED


def test_an_imported_name_is_not_new_to_the_days_limit(http, dwellctl, tmp_path):
    (tmp_path / "old.csv").write_text("url,started_at,dwell,platform\n/a,2026-01-01,30,android\n")
    dwellctl("import", "views", "old.csv")
    http.post("/v1/beacon", json=[beacon(platform=f"junk {n}") for n in range(22)])
    http.post("/v1/beacon", json=beacon(platform="android"))
    found = counts(http.get(f"{SITE}/breakdown?by=platform&since=all").json())
    assert (found["android"], found["other"]) == (2, 2)
