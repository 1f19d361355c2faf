"""`GET /dwell.js`."""

import gzip
import hashlib
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

PATH = "/dwell.js"


class Snippet:
    def __init__(self) -> None:
        self._plain = Path(__file__).with_name("dwell.min.js").read_bytes()
        self._gzipped = gzip.compress(self._plain, mtime=0)
        self._etag = f'W/"{hashlib.sha256(self._plain).hexdigest()[:16]}"'

    async def respond(self, request: Request) -> Response:
        headers = {
            "access-control-allow-origin": "*",
            "cache-control": "public, max-age=3600",
            "cross-origin-resource-policy": "cross-origin",
            "etag": self._etag,
            "vary": "accept-encoding",
        }
        if request.headers.get("if-none-match") == self._etag:
            return Response(status_code=304, headers=headers)
        body = self._plain
        if "gzip" in request.headers.get("accept-encoding", ""):
            body, headers["content-encoding"] = self._gzipped, "gzip"
        return Response(body, headers=headers, media_type="text/javascript")
