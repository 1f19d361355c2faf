"""JSON request bodies, read only after the token has been checked and only up to a limit."""

from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from fastapi import HTTPException, Request

from ..core import texts
from . import access


async def read(request: Request, max_bytes: int) -> bytearray:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise HTTPException(413, f"The body takes {max_bytes:,} bytes at most.")
    return body


async def decode(request: Request, kind: Any, max_bytes: int) -> Any:
    body = texts.whole_characters(await read(request, max_bytes))
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HTTPException(400, f"The body is not as expected: {error}") from None


def reader(kind: Any, max_bytes: int) -> Callable[..., Awaitable[Any]]:
    """A dependency that reads the body of a route under a site."""

    async def read_json(request: Request, _site: access.Site) -> Any:
        return await decode(request, kind, max_bytes)

    return read_json


def described(kind: Any) -> dict[str, Any]:
    """What OpenAPI should say of such a body, for the route's `openapi_extra`."""
    (schema,), components = msgspec.json.schema_components([kind], ref_template="{name}")

    def inlined(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        return {
            key: inlined(value) for key, value in components.get(part.get("$ref", ""), part).items()
        }

    return {
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": inlined(schema)}},
        }
    }
