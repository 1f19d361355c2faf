"""The editor's jobs that look back."""

import statistics
from datetime import datetime, timedelta

import pytest

from dwell.admin import prune
from dwell.stream.ingest import Ingest
from tests.support.editors import PARAGRAPHS, assert_row_shows, in_words, mix, seconds
from tests.support.samples import URL, beacon, observation

PAGES = [
    "/",
    "/articles",
    f"/article?url={URL}/0",
    "/standouts",
    "/breakdown",
    "/draft",
    "/status",
    "/models",
]


def test_gems_and_broken_promises_stand_out_and_five_views_never_do(editor):
    editor.click("Standouts")
    editor.click("All time")
    typical = mix(editor.views(lambda view: view.section == "City"))
    for section, title in ("gems", "A quiet gem"), ("broken_promises", "You will not believe it"):
        (row,) = editor.table(section)
        views = editor.views(lambda view, title=title: view.title == title)
        assert (row["name"], row["Views"]) == (title, str(len(views)))
        usual, estimate = int(row["Usual"][:-1]), int(row["Reads"][:-1])
        observed = 100 * (mix(views)["read"] + mix(views)["long_read"])
        assert usual == pytest.approx(100 * (typical["read"] + typical["long_read"]), abs=4)
        # Shrunk by twenty views' worth of the usual.
        assert estimate == pytest.approx(
            (len(views) * observed + 20 * usual) / (len(views) + 20), abs=1
        )
        (saved,) = editor.download(section)
        assert float(saved["read_low"]) < observed / 100 < float(saved["read_high"])


def test_an_article_shows_how_it_was_read_and_where_it_loses_people(editor):
    editor.page.goto("/articles?range=all")
    editor.click("Harbour plan passes")
    views = editor.views(lambda view: view.url == f"{URL}/0")
    tiles = editor.tiles()
    for label, name in ("Median dwell", "dwell"), ("Median engaged", "engaged"):
        median = statistics.median(getattr(view, name) for view in views)
        assert seconds(tiles[label][0]) == pytest.approx(median, rel=0.1, abs=0.6)
    assert editor.page.get_attribute("#mix .mix", "aria-label") == in_words(mix(views))
    assert "25% of views met the paywall" in editor.page.inner_text("#mix")
    for by, groups in ("device", 2), ("source", 3):
        rows = editor.table(by)
        assert len(rows) == groups
        for row in rows:
            assert_row_shows(row, [view for view in views if getattr(view, by) == row["name"]])

    zone, days = editor.zone, {}
    for view in views:
        days.setdefault(view.started_at.astimezone(zone).date(), []).append(view)
    assert editor.page.locator(".stacked g > title").all_text_contents() == [
        f"{day.day} {day:%b}: {in_words(mix(days[day]))}" for day in sorted(days)
    ]
    seen = [(view.depth - view.top) / view.length for view in views if not view.gated]
    assert editor.page.locator(".paragraphs p").all_inner_texts() == PARAGRAPHS
    assert editor.page.locator(".paragraphs b span").all_inner_texts() == [
        f"{statistics.fmean(share >= place for share in seen):.0%}"
        for place in (0, 0.25, 0.5, 0.75)
    ]


def test_the_morning_meeting_filters_compares_shares_and_downloads(editor):
    page, zone = editor.page, editor.zone
    today = datetime.now(zone).date()

    def on(day, view):
        return view.started_at.astimezone(zone).date() == today - timedelta(days=day)

    editor.click("Articles")
    editor.click("Yesterday")
    now, then = (len(editor.views(lambda view, day=day: on(day, view))) for day in (1, 2))
    assert editor.tiles()["Views"][0] == str(now)
    assert editor.tiles()["Views"][1].endswith(f"{abs(now / then - 1):.0%} from {then}")

    page.get_by_label("Search headlines").fill("harbour")
    page.click("text=Filters and dates")
    page.select_option("select[name=section]", "City")
    page.select_option("select[name=published_since]", "today")
    page.select_option("select[name=trait]", "subscriber=yes")
    editor.click("Apply", "button")
    title = "Harbour dredging begins"
    paying = editor.views(lambda view: view.title == title and view.traits["subscriber"] == "yes")
    (row,) = editor.table("articles")
    assert row["name"] == title
    assert_row_shows(row, [view for view in paying if on(1, view)])
    (saved,) = editor.download("articles")
    assert (saved["title"], saved["views"]) == (title, row["Views"])
    assert int(saved["before_views"]) == sum(on(2, view) for view in paying)

    page.click("text=Filters and dates")
    since = datetime.fromisoformat(f"{today - timedelta(days=3)}T06:30").replace(tzinfo=zone)
    page.get_by_label("From", exact=True).fill(f"{since:%Y-%m-%dT%H:%M}")
    editor.click("Apply", "button")
    shared = page.url
    page.goto("/")
    page.goto(shared)
    assert_row_shows(editor.table("articles")[0], [v for v in paying if v.started_at >= since])


@pytest.mark.parametrize(
    ("tab", "names"),
    [
        ("Section", lambda view: [view.section]),
        ("Author", lambda view: view.author.split(" and ")),
        ("Source", lambda view: [view.source]),
        ("Referrer", lambda view: [view.referrer.replace(f"{URL}/0", "news.example")]),
        ("Device", lambda view: [view.device]),
    ],
)
def test_desks_writers_and_channels_have_the_same_measures(editor, tab, names):
    editor.page.goto("/breakdown?range=all")
    editor.click(tab)
    views, rows = editor.views(), editor.table("groups")
    assert {row["name"] for row in rows} == {name for view in views for name in names(view)}
    onward = sum(view.referrer == f"{URL}/0" != view.url for view in views)
    for row in rows:
        own = [view for view in views if row["name"] in names(view)]
        assert_row_shows(row, own)
        if row["name"] in ("City", "Desk A"):
            assert row["Led on"] == f"{onward / len(own):.0%}"
    editor.click(rows[0]["name"])
    assert editor.tiles()["Views"][0] == rows[0]["Views"]


def test_every_page_fits_a_phone_in_the_dark_and_can_be_reached_by_keyboard(editor):
    page = editor.page
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    for path in PAGES:
        assert page.goto(path).status == 200
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 20, 23)"
    page.goto("/")
    for _ in range(3):
        page.keyboard.press("Tab")
    editor.follow(lambda: page.keyboard.press("Enter"))
    assert page.inner_text("h1") == "Articles"


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/articles?since=2001-01-01&until=2001-01-02", 200, "No views in this range"),
        ("/articles?q=nothing", 200, "No views pass these filters"),
        ("/standouts?q=nothing", 200, "Too few views"),
        ("/articles?since=soon", 400, "Give a time such as"),
        ("/article?url=/gone", 404, "has no article /gone"),
    ],
)
def test_an_empty_or_mistaken_view_says_so(editor, path, status, words):
    assert editor.page.goto(path).status == status
    assert words in editor.page.inner_text("main")


def test_after_a_prune_all_of_a_page_covers_one_range(newcomer, site):
    noon = datetime.fromisoformat("2026-05-01T12:00Z")
    starts = (noon.timestamp() + 3600 * hours for hours in range(-5, 5))
    Ingest(newcomer.engine).write(
        [observation(started_at=s, seen_at=s, device="mobile") for s in starts]
    )
    assert sum(prune.run(newcomer.engine, site, noon + timedelta(hours=12))) == 10
    hour = "since=2026-05-01T12:00&until=2026-05-01T13:00"
    for path, table, views in [
        (f"/articles?{hour}", "articles", "1"),
        (f"/articles?{hour}&device=mobile", "articles", "10"),
        (f"/article?{hour}&url={URL}", "device", "10"),
    ]:
        newcomer.page.goto(path)
        assert newcomer.tiles()["Views"][0] == newcomer.table(table)[0]["Views"] == views


def test_platforms_have_a_breakdown_and_a_filter(newcomer):
    newcomer.http.post("/v1/beacon", json=[beacon(elapsed=0, platform=p) for p in ("ios", "", "")])
    newcomer.click("Breakdowns")
    newcomer.click("Platform")
    assert [row["Views"].split()[0] for row in newcomer.table("groups")] == ["2", "1"]
    newcomer.click("ios")
    assert newcomer.tiles()["Views"][0] == "1"
    assert newcomer.page.locator("select[name=platform] option").all_text_contents() == [
        "Any",
        "ios",
        "web",
    ]
