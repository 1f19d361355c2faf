"""Fetching article text for hosts added with `--fetch-text`.

Anyone can send a beacon, and so choose the path. Only the operator chooses the origin.
"""

import asyncio
import logging
import re
import time
import warnings
from datetime import UTC, datetime, timedelta

from sqlalchemy import Engine, Row

from ..core import descriptions, headlines, private, texts, urls
from ..store.postgres import database
from ..store.publishers import articles, described, fetches, sites
from ..store.totals.rollups import Rollups
from ..store.totals.selections import Selection
from . import downloads
from .downloads import UnusableError

GAP = timedelta(seconds=0.5)  # between articles of one host
_FEWEST_CHARACTERS = 100
_TEASER_CHARACTERS = 1500

_DECLARES_PAYWALL = re.compile(
    rb"""isAccessibleForFree["']?\s*(:|content=)\s*["']?(false|no)"""
    rb"""|content_tier[^>]{0,40}(locked|metered)|(locked|metered)[^>]{0,40}content_tier""",
    re.I,
)
_SHOWS_PAYWALL = re.compile(rb"""(class|id)=["']?[^"'>]{0,200}(pay|reg)-?wall""", re.I)

log = logging.getLogger(__name__)


async def catch_up(engine: Engine, seconds: float) -> None:
    """Fetch until nothing is due, or for about so long."""

    def claim() -> Row | None:
        with engine.begin() as connection:
            return fetches.claim(connection, GAP)

    def store(article: Row, page: bytes) -> None:
        found = extract(page, urls.host_of(article.url))
        with (
            engine.begin() as connection,
            described.editing(connection, [article.id], with_text=True) as held,
        ):
            for each in held.values():
                each.take(articles.PAGE, found)

    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and (article := await asyncio.to_thread(claim)):
        if await asyncio.to_thread(_is_open_article, engine, article):
            path = "/" + article.url.split("/", 3)[3]
            try:
                page = await downloads.get(article.origin, path, "html")
                await asyncio.to_thread(store, article, page)
            except UnusableError as error:
                log.info("No text from %s%s: %s", article.origin, path, error)
        await asyncio.sleep(GAP.total_seconds())


def _is_open_article(engine: Engine, article: Row) -> bool:
    """Whether readers found a body there, and no paywall."""
    with database.snapshot(engine) as connection:
        rollups = Rollups(connection, sites.get(connection, article.site_id), datetime.now(UTC))
        totals = rollups.whole(Selection(articles=[article.id]))
    return not (totals.is_page or totals.held["gated"])


def extract(page: bytes, host: str) -> dict[str, str | None]:
    """A page's title, its picture, and its text with a blank line between paragraphs."""
    with warnings.catch_warnings(action="ignore"):  # about SOCKS, which is not used
        import trafilatura

    found = trafilatura.bare_extraction(page, include_comments=False, with_metadata=True)
    lines = (getattr(found, "text", None) or "").splitlines()
    text = texts.body("\n\n".join(filter(str.strip, lines))) or ""
    if len(text) < _FEWEST_CHARACTERS:
        raise UnusableError("it has no article")
    cut_short = len(text) < _TEASER_CHARACTERS and (
        _SHOWS_PAYWALL.search(page) or text.endswith(("…", "..."))
    )
    if cut_short or _DECLARES_PAYWALL.search(page):
        raise UnusableError("it is behind a paywall")
    title, site_name, image = (getattr(found, n, None) for n in ("title", "sitename", "image"))
    if descriptions.is_not_found(title, descriptions.Hints()):
        raise UnusableError("it says that the page was not found")
    title = texts.tidy(headlines.choose(title, [], site_name, host), texts.TITLE)
    # Anyone chooses the path, and a page of search results repeats it.
    title = None if private.has_address(title or "") else title
    return {"title": title, "image": texts.picture(image), "text": text}
