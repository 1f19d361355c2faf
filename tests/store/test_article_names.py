from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from dwell.admin import corrections, prune
from dwell.core.periods import midnight
from dwell.store.publishers import publishing
from tests.support import stored
from tests.support.newsroom import NOW
from tests.support.samples import URL

OLD, OLDER, NEW, NEXT = (f"{URL}/{slug}" for slug in ("old", "older", "new", "next"))


def test_every_url_and_id_of_merged_articles_leads_to_the_one(newsroom, engine):
    site, long_ago = newsroom.site, (NOW - timedelta(days=9)).timestamp()
    rows = [{"url": OLD, "cms_id": "17"}, {"url": OLDER}, {"url": NEW, "cms_id": "18"}]
    old, older, new = publishing.publish(engine, site.id, rows)
    for times in {"started_at": long_ago, "seen_at": long_ago}, {}:
        newsroom.sees(*({"url": url} | times for url in (OLD, OLDER, NEW)))
    newsroom.sees({"url": NEXT, "referrer": OLD}, {"url": NEW, "referrer": OLD})
    assert sum(prune.run(engine, site, midnight(NOW, site.timezone))) == 3

    for source in old, older:
        corrections.merge(engine, site, source, new)
    assert publishing.publish(engine, site.id, [rows[0], {"url": NEW, "cms_id": "17"}]) == [new]
    newsroom.sees({"url": OLD, "title": "Tides"}, {"url": NEW}, {"url": NEXT, "referrer": OLDER})
    for name in OLD, OLDER, NEW, "17", "18":
        answer = newsroom.ask("article", name)
        assert (answer["url"], answer["article_id"], answer["title"]) == (NEW, "18", "Tides")
        assert (answer["views"], answer["recirculation"]) == (9, round(2 / 9, 4))
    assert stored.count(engine, "articles") == 2
    stored.assert_rollups_equal_rows(engine)


def test_writers_that_meet_the_same_new_urls_make_each_article_once(engine, site):
    def resolve(step):
        names = [(f"{URL}/{n}", None) for n in range(300)][::step]
        with engine.begin() as connection:
            return publishing.ids_of(connection, site.id, names)[::step]

    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(resolve, [1, -1, 1, -1])
    assert others == [first] * 3
    assert stored.count(engine, "articles") == len(set(first)) == 300
