"""Real tabs and a real clock, since what a browser does to a closing page cannot be imitated."""

import contextlib
import json

from tests.support import firefox, pages
from tests.support.processes import eventually

CROWDED = pages.document(
    "".join(f"<div><p>{pages.SENTENCE}<b>{n}</b></p></div>" for n in range(2500)) + pages.TAG
)


def test_closing_a_firefox_tab_on_a_crowded_page_loses_no_last_beacon(firefox_driver):
    with contextlib.closing(pages.Publisher()) as publisher:
        publisher.pages["/a"] = CROWDED

        def views(**wanted):
            sent = [json.loads(body) for _, _, body in publisher.requests]
            return {beacon["view"] for beacon in sent if beacon.items() >= wanted.items()}

        for count in range(1, 16):
            with firefox.new_tab(firefox_driver):
                firefox_driver.get(publisher.origin + "/a")
                eventually(lambda count=count: len(views()) == count)
        eventually(lambda: len(views(visible=False)) == 15, 5)


def test_the_last_beacon_goes_before_the_page_is_surveyed_again(reader):
    reader.open(pages.document("<main></main>"))
    reader.wait(4)
    reader.page.evaluate("html => document.querySelector('main').innerHTML = html", pages.article())
    reader.hide()
    sent = [(beacon["visible"], beacon["length"]) for beacon in reader.beacons()]
    assert sent == [(True, 0), (False, 0), (False, 4000)]
