"""Getting one document from a publisher's origin, within limits on time, size and redirects."""

import asyncio
from urllib.parse import urljoin

import httpx

from ..store.postgres import database

MAX_BYTES = 5_000_000
MAX_SECONDS = 15
MAX_REDIRECTS = 3


class UnusableError(Exception):
    """It could not be had, or is not what was wanted. The message goes on from "because"."""


async def get(origin: str, path: str, kind: str = "") -> bytes:
    """The body, if its content type has `kind` in it."""
    headers = {"user-agent": "dwell (reading analytics)", "accept-encoding": "identity"}
    try:
        home, url = httpx.URL(origin), httpx.URL(origin + path)
        async with (
            asyncio.timeout(MAX_SECONDS),
            httpx.AsyncClient(headers=headers, timeout=None) as client,
        ):
            for _ in range(1 + MAX_REDIRECTS):
                if (url.scheme, url.host, url.port) != (home.scheme, home.host, home.port):
                    raise UnusableError(f"it redirects away from {origin}")
                async with client.stream("GET", url) as response:
                    before, mark, query = str(url).partition("?")
                    if response.has_redirect_location:
                        url = httpx.URL(urljoin(str(url), response.headers["location"]))
                    elif response.status_code == 404 and not before.endswith("/"):
                        # An article's URL is kept without the slash that its page may need.
                        url = httpx.URL(f"{before}/{mark}{query}")
                    else:
                        return await _body(response, kind)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, TimeoutError) as error:
        raise UnusableError(database.reason(error)) from error
    raise UnusableError("it redirects too often")


async def _body(response: httpx.Response, kind: str) -> bytes:
    if response.status_code != 200 or kind not in response.headers.get("content-type", kind):
        raise UnusableError(
            f"the answer is {response.status_code}, {response.headers.get('content-type')}"
        )
    page = bytearray()
    async for chunk in response.aiter_bytes():
        page += chunk
        if len(page) > MAX_BYTES:
            raise UnusableError(f"it is over {MAX_BYTES:,} bytes")
    return bytes(page)
