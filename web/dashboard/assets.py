"""The dashboard's style sheet, script and icon."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, Response

_TYPES = {
    "dashboard.css": "text/css",
    "dashboard.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}

router = APIRouter(include_in_schema=False)


@functools.cache
def address(name: str) -> str:
    """A file's address, which changes with it, so that browsers can keep what they fetch."""
    return f"{name}?v={hashlib.sha256(_content(name)).hexdigest()[:10]}"


@functools.cache
def _content(name: str) -> bytes:
    return Path(__file__).with_name(name).read_bytes()


def _route(name: str) -> Callable[[], Response]:
    headers = {"cache-control": "public, max-age=604800", "x-content-type-options": "nosniff"}
    return lambda: Response(_content(name), 200, headers, _TYPES[name])


for _name in _TYPES:
    router.get("/" + _name)(_route(_name))
