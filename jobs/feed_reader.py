"""Following the feeds of sites added with `--feed`, so that stories are known before any view."""

import asyncio
import hashlib
import logging
from collections import Counter
from typing import Any

import msgspec
from sqlalchemy import Engine, Row

from ..core import urls
from ..core.sites import Site
from ..store.publishers import article_names, articles, described, feeds, publishing, sites
from ..store.publishers.links import Linker
from . import downloads, feed_formats, fetcher
from .downloads import UnusableError
from .feed_formats import Story

MAX_STORIES = 5_000
MAX_SITEMAPS = 3  # of those that an index names

log = logging.getLogger(__name__)


def catch_up(engine: Engine) -> None:
    with engine.connect() as connection:
        due, known = feeds.due(connection), {site.id: site for site in sites.every(connection)}
    for feed in due:
        try:
            follow(engine, known[feed.site_id], feed)
        except UnusableError as error:
            if str(error) != feed.problem:
                log.warning("The feed %s was not read, because %s", feed.url, error)


def follow(engine: Engine, site: Site, feed: Row) -> int:
    """Store what a feed says of the site's own stories, and return how many it lists."""
    try:
        stories = _on_site(asyncio.run(_download(feed.url, site)), site)
    except UnusableError as error:
        with engine.begin() as connection:
            feeds.note(connection, feed, problem=str(error))
        raise
    # Only what the feed has changed is stored, or two that disagree would take turns.
    digests = {url: _digest(msgspec.json.encode(story)) for url, story in stories.items()}
    known = set((feed.digests or "").split())
    if changed := [url for url in stories if digests[url] not in known]:
        _link(engine, site, feed.url, stories, changed)
        _describe(engine, site, [{"url": url} | stories[url].description for url in changed])
    with engine.begin() as connection:
        feeds.note(connection, feed, problem=None, digests=" ".join(digests.values()))
    return len(stories)


async def _download(url: str, site: Site) -> list[Story]:
    origin = urls.origin_of(url)

    async def listing(address: str) -> feed_formats.Listing:
        document = await downloads.get(origin, address[len(origin) :])
        return feed_formats.parse(document, address, site.timezone)

    stories, sitemaps = await listing(url)
    own = [address for address in sitemaps if address.lower().startswith(origin + "/")]
    problem = f"it names no news sitemap on {origin}"
    for address in own[:MAX_SITEMAPS]:
        await asyncio.sleep(fetcher.GAP.total_seconds())
        try:
            stories += (await listing(address)).stories
        except UnusableError as error:
            problem = f"{address} could not be used: {error}"
    if sitemaps and not stories:
        raise UnusableError(problem)
    return stories[:MAX_STORIES]


def _on_site(stories: list[Story], site: Site) -> dict[str, Story]:
    """By their articles' URLs. A feed lists its newest first, so the first of two wins."""
    found: dict[str, Story] = {}
    for story in stories:
        link = urls.within(site, story.url)
        if not link or link.preview or urls.is_home(link.article):
            continue
        if not urls.is_excluded(link.article, site.excluded_paths):
            found.setdefault(link.article, story)
    if stories and not found:
        raise UnusableError(f"none of its stories is on a host of {site.name}")
    return found


def _link(
    engine: Engine, site: Site, feed_url: str, stories: dict[str, Story], changed: list[str]
) -> None:
    """A story keeps its guid when its URL changes. One that several have is no id."""
    uses = Counter(story.guid for story in stories.values())
    guids = {
        url: _digest(f"{feed_url} {story.guid}".encode())
        for url, story in stories.items()
        if story.guid and uses[story.guid] == 1
    }
    with engine.connect() as connection:
        known = article_names.look_up(connection, site.id, "guid", [*guids.values()])
    linker = Linker(engine, site.id, "guid", taken={row.id for row in known.values()})
    pairs = [(url, guids[url]) for url in changed if url in guids]
    # Those that move come first, since a new story may have taken the URL that one has left.
    for is_known in True, False:
        linker.link([(url, guid) for url, guid in pairs if (guid in known) == is_known])


def _describe(engine: Engine, site: Site, rows: list[dict[str, Any]]) -> None:
    for first in range(0, len(rows), described.STEP):
        with engine.begin() as connection:
            step = rows[first : first + described.STEP]
            publishing.describe(connection, site.id, step, articles.FEED)


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()
