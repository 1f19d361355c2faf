import pytest

from tests.support.pages import SENTENCE, article, document, linked_data

HEADER = "<nav style='height:300px'><a href=/>Home</a></nav>"
OTHER = "A swift can stay in the air for ten months without ever landing at all. "


def geometry(view):
    return {name: view.get(name) for name in ("depth", "top", "length", "viewport")}


def test_depth_is_the_furthest_bottom_edge_even_past_the_article(reader):
    reader.open(document(HEADER + article(2000) + "<footer style='height:3000px'></footer>"))
    reader.read(6, scroll=1000)
    reader.read(4, scroll=-1000)
    assert geometry(reader.finish()) == {"depth": 3800, "top": 300, "length": 2000, "viewport": 800}


@pytest.mark.chromium_only
def test_a_quick_look_at_the_end_counts_as_depth(reader):
    reader.open(document(article()))
    reader.wait(2.3)
    reader.scroll(3000)
    reader.wait(0.3)
    reader.scroll(-3000)
    reader.wait(2)
    assert reader.finish()["depth"] == 3800


@pytest.mark.parametrize(
    "layout",
    [
        f"<div style='height:800px;overflow:auto'>{article()}</div>",
        f"<p>Menu</p><main style='height:800px;overflow:auto'>{article()}</main>",
        article(attributes="style='height:800px;overflow-y:scroll'"),
        f"<style>html{{overflow:hidden}}body{{height:800px;overflow:auto}}</style>{article()}",
    ],
    ids=["box", "below a header", "the body is the box", "the body element"],
)
def test_an_article_that_scrolls_inside_a_box_is_measured_in_it(reader, layout):
    reader.page.set_viewport_size({"width": 1200, "height": 1000})
    reader.open(document(layout))
    reader.read(4, scroll=600)
    assert geometry(reader.finish()) == {"depth": 2000, "top": 0, "length": 4000, "viewport": 800}


def test_overflow_on_the_body_element_still_scrolls_the_window(reader):
    reader.open(
        document("<style>html,body{height:100%}body{overflow-x:hidden}</style>" + article())
    )
    reader.read(4, scroll=600)
    assert reader.finish()["depth"] == 2000


def test_length_follows_an_article_that_grows(reader):
    reader.open(document(article(1600)))
    reader.read(4, scroll=100)
    reader.page.evaluate("html => document.querySelector('.text').outerHTML = html", article(4000))
    reader.read(6)
    assert reader.finish()["length"] == 4000


def test_an_article_that_renders_late_is_found(reader):
    reader.open(document(f"<p>{OTHER * 3}</p><main></main>"))
    reader.wait(7)
    reader.page.evaluate("html => document.querySelector('main').innerHTML = html", article())
    reader.read(10, scroll=300)
    assert reader.finish()["length"] == 4000


def test_long_comments_and_hidden_text_are_not_the_body(reader):
    comment = f"<li><b>A reader</b><div><p>{OTHER * 5}</p></div></li>"
    hidden = f"<div hidden>{article(8000)}</div>"
    reader.open(document(hidden + article(1200) + f"<ol id=comments>{comment * 40}</ol>"))
    assert reader.finish()["length"] == 1200


@pytest.mark.parametrize("tag", ["article", "div"])
def test_the_first_of_two_preloaded_articles_is_the_body(reader, tag):
    stories = (f"<{tag}><h1>Title</h1>{article(2000, text)}</{tag}>" for text in (SENTENCE, OTHER))
    reader.open(document(f"<main>{''.join(stories)}</main>"))
    view = reader.finish()
    assert (view["top"] < 100, view["length"]) == (True, 2000)


@pytest.mark.parametrize("caption", [SENTENCE * 3, "Harbour"])
def test_an_article_of_pictures_is_more_than_its_caption(reader, caption):
    content = f"<div style='height:2900px'></div><p style='margin:0;height:100px'>{caption}</p>"
    reader.open(document(f"<article>{content}</article>"))
    assert reader.finish()["length"] == 3000


def test_comments_under_another_name_do_not_outvote_a_short_article(reader):
    comments = f"<div class=c-comment><p>{OTHER * 4}</p></div>" * 25
    reader.open(document(f"{article(1200)}<section class=post-comments>{comments}</section>"))
    assert reader.finish()["length"] == 1200


def test_a_cookie_banner_is_no_body(reader):
    links = "<h2><a href=/x>A headline about the tide</a></h2>" * 30
    reader.open(
        document(f"{links}<div role=dialog style='position:fixed;top:0'>{article(800)}</div>")
    )
    assert reader.finish()["length"] == 0


def test_a_body_split_by_adverts_is_measured_whole(reader):
    part = f"<section><div>{article(800)}</div><aside style='height:100px'></aside></section>"
    reader.open(document(f"{HEADER}<main>{part * 4}</main><footer>Contact</footer>"))
    assert reader.finish()["length"] == 3500


@pytest.mark.parametrize(
    "teaser",
    [
        f"<article><h2><a href=/x>A headline on the tides</a></h2><p>{SENTENCE * 3}</p></article>",
        f"<li><a href=/x><h3>A headline about the tide</h3><p>{SENTENCE * 2}</p></a></li>",
        f"<div><a href=/x>A headline about the tide and the boats</a><p>{SENTENCE * 2}</p></div>",
    ],
    ids=["linked headings", "linked cards", "plain links"],
)
def test_a_front_page_has_no_body(reader, teaser):
    reader.open(document(f"{HEADER}<main>{teaser * 20}</main><div>{OTHER * 3}</div>"))
    assert reader.finish()["length"] == 0


def lines(text, template="<p style='margin:0;height:100px'>{}</p>", count=10):
    return template.format(text) * count


def gap(height, text=""):
    return f"<div style='height:{height}px'>{text}</div>"


PROSE = SENTENCE * 4
GALLERY = gap(1000, f"<figure><figcaption>{OTHER * 4}</figcaption></figure>" * 6)
TEASERS = gap(1000, f"<section><div><p>{OTHER * 2}</p></div></section>" * 2)
# Each is 1,000 pixels of text.
BODIES = {
    "paragraphs": lines(PROSE),
    "bare divs": lines(PROSE, "<div style='height:100px'>{}</div>"),
    "a wrapper each": lines(PROSE, "<div><div><p style='margin:0;height:100px'>{}</p></div></div>"),
    "display: contents": f"<div style='display:contents'>{lines(PROSE)}</div>",
    "line breaks": lines(f"{SENTENCE}<a href=/x>The times of the tides today</a>", "{}<br>", 50),
    "short lines of Chinese": lines(
        "潮水每天涨两次，港口停满小船。", "<div style='height:20px'>{}</div>", 50
    ),
    "Arabic": f"<div dir=rtl>{lines('يأتي المد مرتين في اليوم إلى الميناء. ' * 6)}</div>",
}


@pytest.mark.chromium_only
def test_the_body_runs_from_its_first_to_its_last_paragraph(reader):
    for number, body in enumerate(BODIES.values()):
        story = f"<div style='line-height:20px'>{GALLERY}{body}{TEASERS}</div>"
        reader.open(document(HEADER + story), f"/{number}")
        reader.wait(0.01)
    found = [(view["top"], view["length"]) for view in reader.views()]
    wanted = pytest.approx((1316, 1000), abs=4)
    assert dict(zip(BODIES, found, strict=True)) == dict.fromkeys(BODIES, wanted)


@pytest.mark.chromium_only
def test_paragraphs_that_are_added_late_in_a_read_lengthen_the_body(reader):
    reader.open(document(article(1600)))
    reader.read(4, scroll=200)
    add = "html => document.querySelector('.text').insertAdjacentHTML('beforeend', html)"
    reader.page.evaluate(add, lines(PROSE))
    reader.read(8)
    assert reader.finish()["length"] == 2600


@pytest.mark.chromium_only
def test_a_fixed_overlay_does_not_outvote_the_short_story_beneath(reader):
    overlay = f"<div style='position:fixed;inset:0'><h1>Privacy</h1>{article(4000, OTHER)}</div>"
    reader.open(document(overlay + HEADER + article(400)))
    view = reader.finish()
    assert (view["top"], view["length"]) == (300, 400)


@pytest.mark.chromium_only
def test_a_story_in_an_app_that_is_all_fixed_is_the_body(reader):
    links = "<h2><a href=/x>A headline about the tide</a></h2>" * 30
    shell = f"<div style='position:fixed;inset:0'><main>{article(1200)}</main>{links}</div>"
    reader.open(document(shell))
    assert reader.finish()["length"] == 1200


def test_data_article_overrides_the_search(reader):
    tag = "<script defer src=/dwell.js data-article='#brief'></script>"
    reader.open(document(article() + article(400, attributes="id=brief")), tag=tag)
    view = reader.finish()
    assert (view["top"], view["length"]) == (4000, 400)


@pytest.mark.parametrize("hidden", ["display:none", "visibility:hidden", "opacity:0"])
def test_a_view_is_gated_while_the_paywall_shows(reader, hidden):
    tag = "<script defer src=/dwell.js data-paywall='.wall'></script>"
    reader.open(document(article(400) + "<div class=wall>Subscribe</div>"), tag=tag)
    reader.read(4)
    reader.page.evaluate("style => document.querySelector('.wall').style = style", hidden)
    reader.hide()
    assert [beacon["gated"] for beacon in reader.beacons()] == [True, True, False]


def test_a_selector_with_a_mistake_in_it_costs_no_view(reader):
    tag = "<script defer src=/dwell.js data-article='##' data-paywall='>'></script>"
    reader.open(document(article()), tag=tag)
    reader.read(12)
    assert reader.finish()["dwell"] == 12


def paid_for(free=False):
    parts = [
        {"isAccessibleForFree": True, "cssSelector": ".text"},
        {"isAccessibleForFree": free, "cssSelector": ".paid"},
    ]
    return linked_data({"@type": "NewsArticle", "isAccessibleForFree": free, "hasPart": parts})


@pytest.mark.chromium_only
def test_a_view_is_gated_if_the_part_that_is_paid_for_does_not_show(reader):
    cases = [
        (False, "", True),
        ("False", "<p class=paid hidden>More</p>", True),
        (False, "<p class=paid style='height:0;overflow:hidden'>More</p>", True),
        (False, "<p class=paid>More</p>", False),
        (False, "<div class=paid style='display:contents'><p>More</p></div>", False),
        (True, "", False),
    ]
    for number, (free, rest, _) in enumerate(cases):
        reader.open(document(article(400) + rest, paid_for(free)), f"/{number}")
        reader.wait(0.01)
    assert [view["gated"] for view in reader.views()] == [gated for _, _, gated in cases]


@pytest.mark.chromium_only
def test_markup_that_a_router_left_behind_does_not_gate_the_next_story(reader):
    reader.open(document(article(400), paid_for()))
    reader.read(2)
    reader.page.evaluate("history.pushState(0, '', '/b')")
    reader.read(2)
    assert [view["gated"] for view in reader.views()] == [True, False]
