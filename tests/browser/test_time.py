import time

import pytest

from tests.support.pages import article, document

PAGE = document(article())


def about(seconds):
    return pytest.approx(seconds, abs=1)


def test_beacons_come_on_sight_at_ten_seconds_then_every_fifteen_and_on_hiding(reader):
    reader.open(PAGE)
    reader.read(46)
    reader.hide()
    beacons = reader.beacons()
    assert [beacon["dwell"] for beacon in beacons] == [0, 10, 25, 40, 46]
    assert [beacon["visible"] for beacon in beacons] == [True] * 4 + [False]
    assert [beacon["seq"] for beacon in beacons] == [1, 2, 3, 4, 5]


def test_hidden_time_is_elapsed_but_not_dwell(reader):
    reader.open(PAGE)
    reader.read(120)
    reader.hide()
    reader.page.clock.fast_forward(29 * 60_000)
    reader.show()
    reader.read(10)
    view = reader.finish()
    assert (view["dwell"], view["engaged"]) == (about(130), about(130))
    assert view["elapsed"] == about(130 + 29 * 60)


def test_an_untouched_window_stops_beating_and_resumes_on_input(reader):
    reader.open(PAGE)
    reader.read(3)
    reader.wait(7200)
    last = reader.beacons()[-1]
    assert last["engaged"] == 7
    assert last["elapsed"] < 125
    reader.read(2)
    assert reader.beacons()[-1]["dwell"] == about(7204)


def test_sleep_without_a_hide_event_is_not_dwell(reader):
    reader.open(PAGE)
    reader.read(20)
    reader.page.clock.fast_forward(8 * 3_600_000)
    reader.read(10)
    view = reader.finish()
    assert (view["dwell"], view["engaged"]) == (about(30), about(30))


@pytest.mark.parametrize("jump", [-3600, 3 * 86_400])
@pytest.mark.chromium_only
def test_the_wall_clock_does_not_matter(reader, jump):
    reader.open(PAGE)
    reader.read(10)
    reader.page.clock.set_system_time(time.time() + jump)
    reader.read(10)
    view = reader.finish()
    assert (view["dwell"], view["elapsed"]) == (about(20), about(20))


@pytest.mark.chromium_only
def test_a_return_through_the_back_forward_cache_is_a_second_view(reader):
    reader.publisher.pages["/b"] = "B"
    reader.open(PAGE + "<script>onpageshow = (e) => { window.restored = e.persisted }</script>")
    # Playwright loses its hold on a restored page, so its clock is driven from inside.
    reader.page.evaluate(
        """() => addEventListener('pageshow', async (event) => {
            await __pwClock.controller.runFor(7000);
            location = '/b?restored=' + event.persisted;
        })"""
    )
    reader.read(10)
    reader.page.goto(reader.publisher.origin + "/b")
    reader.page.evaluate("history.back()")
    reader.page.wait_for_url("**/b?restored=true")
    assert [(view["dwell"], view["visible"]) for view in reader.views()] == [
        (10, False),
        (7, False),
    ]


def test_a_page_that_is_never_shown_is_no_view_and_time_counts_from_showing(reader):
    reader.open(PAGE, shown=False)
    reader.wait(60)
    assert reader.beacons() == []
    reader.show()
    reader.read(12)
    view = reader.finish()
    assert (view["dwell"], view["elapsed"]) == (about(12), about(12))


def test_hiding_alone_reports_the_whole_dwell(reader):
    reader.open(PAGE)
    reader.read(22)
    assert reader.beacons()[-1]["dwell"] == 10
    assert reader.finish()["dwell"] == about(22)


def test_leaving_reports_the_whole_dwell_once(reader):
    reader.open(PAGE)
    reader.read(8)
    reader.page.goto("about:blank")
    assert [(b["dwell"], b["visible"]) for b in reader.beacons()] == [(0, True), (8, False)]


@pytest.mark.chromium_only
def test_touches_without_scrolling_are_engagement(reader):
    reader.open(PAGE)
    for _ in range(10):
        reader.page.touchscreen.tap(200, 200)
        reader.wait(3)
    assert reader.finish()["engaged"] == about(30)


def test_loading_and_its_jump_to_an_anchor_are_not_input(reader):
    reader.open(document(article() + "<p id=end>End</p>"), "/a#end")
    time.sleep(0.2)
    reader.wait(20)
    view = reader.finish()
    assert view["depth"] > 4000
    assert view["engaged"] == 0


def test_a_carousel_that_scrolls_itself_is_not_input(reader):
    strip = "<div id=strip style='overflow:auto'><p style='width:9000px'>.</p></div>"
    reader.open(document(strip + article()))
    reader.wait(5)
    reader.page.evaluate("new Promise((done) => { strip.onscroll = done; strip.scrollLeft = 500 })")
    reader.wait(5)
    assert reader.finish()["engaged"] == 0


def test_content_that_grows_above_an_idle_reader_is_not_input(reader):
    reader.open(document("<div id=advert style='height:100px'></div>" + article()))
    reader.wait(2)
    reader.scroll(1500)
    reader.wait(20)
    reader.page.evaluate(
        "new Promise((done) => { onscroll = () => done(); advert.style.height = '400px' })"
    )
    reader.wait(20)
    assert reader.finish()["engaged"] == 5
