"""Fetching article text for hosts added with `--fetch-text`.

Anyone can send a beacon, and so choose the path. Only the operator chooses the origin.
"""

import asyncio
import logging
import re
import time
import warnings
from datetime import UTC, datetime, timedelta
from urllib.parse import urljoin

import httpx
from sqlalchemy import Engine, Row

from ..core import texts
from ..store.postgres import database
from ..store.publishers import fetches, sites
from ..store.totals.rollups import Rollups
from ..store.totals.selections import Selection

GAP = timedelta(seconds=0.5)  # between articles of one host
MAX_BYTES = 5_000_000
MAX_SECONDS = 15
MAX_REDIRECTS = 3
_FEWEST_CHARACTERS = 100
_TEASER_CHARACTERS = 1500

_DECLARES_PAYWALL = re.compile(
    rb"""isAccessibleForFree["']?\s*(:|content=)\s*["']?(false|no)"""
    rb"""|content_tier[^>]{0,40}(locked|metered)|(locked|metered)[^>]{0,40}content_tier""",
    re.I,
)
_SHOWS_PAYWALL = re.compile(rb"""(class|id)=["']?[^"'>]{0,200}(pay|reg)-?wall""", re.I)

log = logging.getLogger(__name__)


class NoTextError(Exception):
    pass


async def catch_up(engine: Engine, seconds: float) -> None:
    """Fetch until nothing is due, or for about so long."""

    def claim() -> Row | None:
        with engine.begin() as connection:
            return fetches.claim(connection, GAP)

    def store(article: Row, page: bytes) -> None:
        title, text = extract(page)
        with engine.begin() as connection:
            fetches.save(connection, article.id, title, text)

    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and (article := await asyncio.to_thread(claim)):
        if await asyncio.to_thread(_is_open_article, engine, article):
            path = "/" + article.url.split("/", 3)[3]
            try:
                page = await download(article.origin, path)
                await asyncio.to_thread(store, article, page)
            except NoTextError as error:
                log.info("No text from %s%s: %s", article.origin, path, error)
        await asyncio.sleep(GAP.total_seconds())


def _is_open_article(engine: Engine, article: Row) -> bool:
    """Whether readers found a body there, and no paywall."""
    with database.snapshot(engine) as connection:
        rollups = Rollups(connection, sites.get(connection, article.site_id), datetime.now(UTC))
        totals = rollups.whole(Selection(articles=[article.id]))
    return not (totals.is_page or totals.held["gated"])


async def download(origin: str, path: str) -> bytes:
    headers = {"user-agent": "dwell (fetching article text)", "accept-encoding": "identity"}
    try:
        home, url = httpx.URL(origin), httpx.URL(origin + path)
        async with (
            asyncio.timeout(MAX_SECONDS),
            httpx.AsyncClient(headers=headers, timeout=None) as client,
        ):
            for _ in range(1 + MAX_REDIRECTS):
                if (url.scheme, url.host, url.port) != (home.scheme, home.host, home.port):
                    raise NoTextError(f"it redirects away from {origin}")
                async with client.stream("GET", url) as response:
                    before, mark, query = str(url).partition("?")
                    if response.has_redirect_location:
                        url = httpx.URL(urljoin(str(url), response.headers["location"]))
                    elif response.status_code == 404 and not before.endswith("/"):
                        # An article's URL is kept without the slash that its page may need.
                        url = httpx.URL(f"{before}/{mark}{query}")
                    else:
                        return await _body(response)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, TimeoutError) as error:
        raise NoTextError(database.reason(error)) from error
    raise NoTextError("it redirects too often")


async def _body(response: httpx.Response) -> bytes:
    if response.status_code != 200 or "html" not in response.headers.get("content-type", "html"):
        raise NoTextError(
            f"the answer is {response.status_code}, {response.headers.get('content-type')}"
        )
    page = bytearray()
    async for chunk in response.aiter_bytes():
        page += chunk
        if len(page) > MAX_BYTES:
            raise NoTextError(f"it is over {MAX_BYTES:,} bytes")
    return bytes(page)


def extract(page: bytes) -> tuple[str | None, str]:
    """A page's title, and its text with a blank line between paragraphs."""
    with warnings.catch_warnings(action="ignore"):  # about SOCKS, which is not used
        import trafilatura

    found = trafilatura.bare_extraction(page, include_comments=False, with_metadata=True)
    lines = (getattr(found, "text", None) or "").splitlines()
    text = texts.body("\n\n".join(filter(str.strip, lines))) or ""
    if len(text) < _FEWEST_CHARACTERS:
        raise NoTextError("it has no article")
    cut_short = len(text) < _TEASER_CHARACTERS and (
        _SHOWS_PAYWALL.search(page) or text.endswith(("…", "..."))
    )
    if cut_short or _DECLARES_PAYWALL.search(page):
        raise NoTextError("it is behind a paywall")
    return texts.tidy(getattr(found, "title", None), texts.TITLE), text
