"""Following the feeds of sites added with `--feed`, so that stories are known before any view."""

import asyncio
import contextlib
import hashlib
import logging
from collections import Counter
from typing import Any

import msgspec
from sqlalchemy import Engine, Row

from ..core import urls
from ..core.sites import Site
from ..store.publishers import described, feeds, publishing, sites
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
    digest = hashlib.sha256(msgspec.json.encode(stories)).digest()
    if digest != feed.digest:
        _store(engine, site, feed.url, stories)
    with engine.begin() as connection:
        feeds.note(connection, feed, problem=None, digest=digest)
    return len(stories)


async def _download(url: str, site: Site) -> list[Story]:
    origin = urls.origin_of(url)

    async def listing(address: str) -> feed_formats.Listing:
        document = await downloads.get(origin, address[len(origin) :])
        return feed_formats.parse(document, address, site.timezone)

    stories, sitemaps = await listing(url)
    own = [address for address in sitemaps if address.lower().startswith(origin + "/")]
    for address in own[:MAX_SITEMAPS]:
        await asyncio.sleep(fetcher.GAP.total_seconds())
        with contextlib.suppress(UnusableError):
            stories += (await listing(address)).stories
    if sitemaps and not stories:
        raise UnusableError(f"it names no news sitemap on {origin}")
    return stories[:MAX_STORIES]


def _on_site(stories: list[Story], site: Site) -> dict[str, Story]:
    """By their articles' URLs. A feed lists its newest first, so the first of two wins."""
    found: dict[str, Story] = {}
    for story in stories:
        link = urls.within(site, story.url)
        if link and not (link.preview or urls.is_excluded(link.article, site.excluded_paths)):
            found.setdefault(link.article, story)
    if stories and not found:
        raise UnusableError(f"none of its stories is on a host of {site.name}")
    return found


def _store(engine: Engine, site: Site, feed_url: str, stories: dict[str, Story]) -> None:
    # A story keeps its guid when its URL changes. One that several have is no id.
    uses = Counter(story.guid for story in stories.values())
    pairs = [
        (url, hashlib.sha256(f"{feed_url} {story.guid}".encode()).hexdigest()[:32])
        for url, story in stories.items()
        if story.guid and uses[story.guid] == 1
    ]
    Linker(engine, site.id, "guid").link(pairs)
    rows: list[dict[str, Any]] = [{"url": url} | s.description for url, s in stories.items()]
    for first in range(0, len(rows), described.STEP):
        with engine.begin() as connection:
            step = rows[first : first + described.STEP]
            publishing.describe(connection, site.id, step, described.FEED)
