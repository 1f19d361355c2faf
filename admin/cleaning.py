"""`dwellctl articles clean`: apply today's rules to the URLs and titles that are already stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from sqlalchemy import Connection, Engine, Row

from ..core import private, texts, urls
from ..core.progress import Progress, silent
from ..core.sites import Site
from ..store.corrections import choosing, epochs, leftovers, retirements, stale
from ..store.publishers import article_names, described
from ..store.traffic import views


@dataclass
class Findings:
    private_urls: list[Row]  # as `stale.doubtful_names` gives them
    split: list[Row]  # articles whose URL is now spelled as another's, or just otherwise
    referrers: list[str]
    described: list[int]  # articles with an address in what beacons said of them
    traits: list[dict[str, str]]

    @property
    def private(self) -> int:
        return sum(map(len, [self.private_urls, self.referrers, self.described, self.traits]))


def find(connection: Connection, site: Site) -> Findings:
    names = [row for row in stale.doubtful_names(connection, site.id) if _is_stale(row.name, site)]
    ids = stale.doubtful_descriptions(connection, site.id)
    with_addresses = [each.id for each in described.read(connection, ids) if each.drop_addresses()]
    return Findings(
        private_urls=[row for row in names if _is_private(row.name)],
        split=[row for row in names if row.is_shown and not _is_private(row.name)],
        referrers=list(filter(_is_private, stale.doubtful_referrers(connection, site.id))),
        described=with_addresses,
        traits=[t for t in stale.doubtful_traits(connection, site.id) if texts.traits(t) != t],
    )


def run(engine: Engine, site: Site, found: Findings, progress: Progress = silent) -> None:
    """No view is deleted. It can be stopped and run again."""
    moved = [row for row in found.private_urls + found.split if row.is_shown]
    for first in range(0, len(moved), described.STEP):
        with engine.begin() as connection:
            epochs.advance(connection)
            _move(connection, site, moved[first : first + described.STEP])
    with engine.begin() as connection:
        stale.drop_names(connection, site.id, [row.name for row in found.private_urls])
    retirements.finish(engine, site.id, progress=progress)
    _clean_referrers(engine, site, found.referrers)
    _clean_descriptions(engine, site)
    _clean_traits(engine, site, found.traits)
    leftovers.sweep(engine, site.id)


def _clean_referrers(engine: Engine, site: Site, referrers: list[str]) -> None:
    with engine.connect() as connection:
        led_to = stale.views_from(connection, site.id, referrers) if referrers else []
    for first in range(0, len(led_to), views.STEP):
        with engine.begin() as connection:
            step = led_to[first : first + views.STEP]
            stale.set_referrers(connection, {v.id: urls.parse(v.referrer).article for v in step})


def _clean_descriptions(engine: Engine, site: Site) -> None:
    """Found afresh, since a merge may have passed one on."""
    with engine.connect() as connection:
        ids = stale.doubtful_descriptions(connection, site.id)
    for first in range(0, len(ids), described.STEP):
        step = ids[first : first + described.STEP]
        with engine.begin() as connection, described.editing(connection, step) as held:
            for article in held.values():
                article.drop_addresses()


def _clean_traits(engine: Engine, site: Site, stored: list[dict[str, str]]) -> None:
    with engine.connect() as connection:
        having = stale.views_with_doubtful_traits(connection, site.id) if stored else []
    rows = [{"id": v.id, "seq": v.seq, "traits": texts.traits(v.traits)} for v in having]
    for first in range(0, len(rows), views.STEP):
        views.set_traits(engine, rows[first : first + views.STEP])
    with engine.begin() as connection:
        stale.rename_traits(connection, site.id, [(old, texts.traits(old)) for old in stored])


def _move(connection: Connection, site: Site, names: Sequence[Row]) -> None:
    current = set(choosing.still_current(connection, [row.article_id for row in names]))
    urls_now = {r.article_id: _as_now(r.name, site) for r in names if r.article_id in current}
    targets = article_names.create(connection, site.id, "url", [*urls_now.values()])
    # What beacons said of such a page was about one reader's visit.
    personal = [article for article, url in urls_now.items() if private.MARK in url]
    with described.editing(connection, personal) as held:
        for article in held.values():
            article.forget_beacons()
    merged = {}
    for article, url in urls_now.items():
        if targets[url].id == article:
            article_names.show_at(connection, article, url)
        elif targets[url].id not in urls_now:  # or else it waits for the next run
            merged[article] = targets[url].id
    retirements.begin(connection, merged)


def _as_now(url: str, site: Site) -> str:
    return urls.article_on(site, url) or url


def _is_stale(url: str, site: Site) -> bool:
    return _as_now(url, site) != url


def _is_private(url: str) -> bool:
    path, _, query = url.removesuffix(urls.BROKEN).partition("?")
    segments = path.split("/")[2:]
    segments[0] = ""
    kept, in_account = private.path(segments)
    pairs = [
        (unquote(n), unquote(v)) for n, _, v in (p.partition("=") for p in query.split("&") if p)
    ]
    return kept != segments or private.query(pairs, in_account=in_account) != pairs
