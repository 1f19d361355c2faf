import pytest

from tests.support.pages import SENTENCE, article, document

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
    assert reader.finish()["length"] == 3600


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
