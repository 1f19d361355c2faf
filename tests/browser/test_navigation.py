import pytest

from tests.support.pages import TAG, article, described, document
from tests.support.processes import eventually

OTHER = "A swift can stay in the air for ten months without ever landing at all. "
HEAD = "<title>A</title><link rel=canonical href=/a><meta property=og:title content='A'>"


def path(view):
    return "/" + view["url"].split("/", 3)[3]


def test_rewriting_the_query_or_fragment_keeps_one_view(reader):
    reader.open(document(article()), "/a?utm_source=nl")
    for step in range(10):
        reader.page.evaluate(
            f"history.{'push' if step % 2 else 'replace'}State(0, '', '?s={step}')"
        )
        reader.page.evaluate(f"location.hash = 'part{step}'")
        reader.read(2)
    view = reader.finish()
    assert (path(view), view["dwell"]) == ("/a?utm_source=nl", 20)


@pytest.mark.parametrize("delay", [0, 0.2, 1.7, 3.5])
@pytest.mark.parametrize("target", ["main", ".text"], ids=["new element", "same element"])
def test_a_route_change_gives_two_views_with_their_own_title_and_geometry(reader, delay, target):
    reader.open(document(f"<main>{article(4000)}</main>", HEAD))
    reader.read(10, scroll=500)
    reader.page.evaluate(
        """([delay, target, html]) => {
            history.pushState(0, "", "/b");
            setTimeout(() => {
                document.title = "B";
                document.querySelector(target).innerHTML = html;
                scrollTo(0, 0);
            }, delay * 1000);
        }""",
        [delay, target, article(1600, OTHER)],
    )
    reader.read(8)
    reader.hide()
    first, second = reader.views()
    wanted = ("dwell", "title", "depth", "length", "visible")
    assert [first[name] for name in wanted] == [10, "A", 3300, 4000, False]
    assert [second[name] for name in wanted] == [8, "B", 800, 1600, False]
    assert (path(second), second["referrer"]) == ("/b", first["url"])
    # The router left A's tags behind. A single beacon with them would count B's view on A.
    of_b = [beacon for beacon in reader.beacons() if beacon["view"] == second["view"]]
    assert not any(beacon.get("canonical") or described(beacon).title == "A" for beacon in of_b)


def test_two_routes_may_open_with_the_same_words(reader):
    reader.open(document(article(4000)))
    reader.read(10)
    reader.page.evaluate("history.pushState(0, '', '/b')")
    reader.page.evaluate("html => document.querySelector('.text').innerHTML = html", article(1600))
    reader.read(4)
    reader.hide()
    assert [view["length"] for view in reader.views()] == [4000, 1600]


def test_two_routes_may_share_a_section(reader):
    reader.open(document(article(), HEAD + "<meta property=article:section content=Science>"))
    reader.read(2)
    reader.page.evaluate(
        "history.pushState(0, '', '/b'); document.querySelector('[content=A]').content = 'B'"
    )
    reader.read(2)
    reader.hide()
    found = [(each.title, each.section) for each in map(described, reader.views())]
    assert found == [("A", "Science"), ("B", "Science")]


def test_a_route_in_the_query_is_a_new_view_when_the_title_changes_too(reader):
    reader.open(document(article()), "/?p=1")
    reader.read(10)
    reader.page.evaluate("history.pushState(0, '', '?p=2'); document.title = 'B'")
    reader.read(10)
    reader.hide()
    assert [path(view) for view in reader.views()] == ["/?p=1", "/?p=2"]


def test_a_title_that_changes_long_after_the_query_is_no_new_view(reader):
    reader.open(document(article()))
    reader.page.evaluate("history.replaceState(0, '', '?tab=2')")
    reader.read(10)
    reader.page.evaluate("document.title = '(1) A'")
    reader.read(10)
    assert reader.finish()["dwell"] == 20


def test_an_article_appended_by_infinite_scroll_counts_from_its_own_start(reader):
    def story(title, text):
        return f"<article><h1 style='margin:0;height:100px'>{title}</h1>{text}</article>"

    reader.open(document(f"<main>{story('A', article(3000))}</main>", HEAD))
    reader.read(8, scroll=500)
    append = "html => document.querySelector('main').insertAdjacentHTML('beforeend', html)"
    reader.page.evaluate(append, story("B", article(5000, OTHER)))
    reader.read(4, scroll=500)
    reader.page.evaluate("history.replaceState(0, '', '/b'); document.title = 'B'")
    reader.read(6, scroll=400)
    reader.read(2, scroll=-3000)
    reader.page.evaluate("history.replaceState(0, '', '/a'); document.title = 'A'")
    reader.read(4)
    reader.hide()
    wanted = ("title", "dwell", "depth", "top", "length")
    assert [[view[name] for name in wanted] for view in reader.views()] == [
        ["A", 12, 3800, 100, 3000],
        ["B", 8, 4200 + 800 - 3100, 100, 5000],
        ["A", 4, 2000, 100, 3000],
    ]
    assert [view.get("revisit") for view in reader.views()] == [None, None, True]


def test_the_tag_twice_gives_one_stream_of_beacons(reader):
    reader.open(document(article()), tag="<script defer src=/dwell.js></script>" * 2)
    reader.read(12)
    reader.hide()
    assert [beacon["seq"] for beacon in reader.beacons()] == [1, 2, 3]


@pytest.mark.chromium_only
def test_a_reload_or_a_step_back_is_a_revisit_and_a_click_is_not(reader):
    reader.open(document(article()))
    for step in ("pushState(0, '', '/b')", "back()", "pushState(0, '', '/b')"):
        reader.wait(2)
        reader.page.evaluate(
            "new Promise((done) => { onpopstate = () => done();"
            f" history.{step}; if ({'push' in step:d}) done() }})"
        )
    reader.wait(2)
    reader.publisher.pages["/b"] = reader.publisher.pages["/a"]
    reader.page.reload()
    assert [(path(view), view.get("revisit")) for view in reader.views()] == [
        ("/a", None),
        ("/b", None),
        ("/a", True),
        ("/b", None),
        ("/b", True),
    ]


@pytest.mark.chromium_only
def test_going_back_to_another_document_is_a_revisit(reader):
    reader.open(document(article()))
    reader.wait(1)
    reader.open(document(article()), "/b")
    reader.wait(1)
    reader.page.evaluate("history.back()")
    eventually(lambda: len(reader.views()) == 3)
    found = {(path(view), view.get("revisit")) for view in reader.views()}
    assert found == {("/a", None), ("/b", None), ("/a", True)}


def test_only_the_page_that_was_loaded_has_its_status_and_its_previous_page(reader):
    reader.publisher.statuses["/long/2"] = 404
    reader.open(document(article(), HEAD + "<link rel=prev href=/long>"), "/long/2")
    reader.read(2)
    reader.page.evaluate("history.pushState(0, '', '/b')")
    reader.read(2)
    hints = [(view["hints"].get("status"), view["hints"].get("prev")) for view in reader.views()]
    assert hints == [(404, reader.publisher.origin + "/long"), (None, None)]


@pytest.mark.chromium_only
@pytest.mark.parametrize(
    ("tag", "counted"),
    [(TAG, "/a"), (TAG.replace("defer", "type=text/plain"), None), ("", "/frame")],
    ids=["the page has the tag", "its tag has not run", "it has none"],
)
def test_a_frame_leaves_the_view_to_a_page_of_its_own_site(reader, tag, counted):
    reader.publisher.pages["/frame"] = document(article()) + TAG
    reader.open(document(article() + "<iframe src=/frame></iframe>"), tag=tag)
    reader.wait(12)
    views = [(path(view), view["hints"].get("framed_by")) for view in reader.views()]
    assert views == [(counted, None)] * bool(counted)


@pytest.mark.chromium_only
def test_a_page_in_a_frame_of_another_site_names_that_site(reader):
    reader.publisher.pages["/frame"] = document(article()) + TAG
    reader.open(document(f"<iframe src={reader.publisher.other_origin}/frame></iframe>"))
    framed_by = {path(view): view["hints"].get("framed_by") for view in reader.views()}
    assert framed_by == {"/a": None, "/frame": reader.publisher.origin}
