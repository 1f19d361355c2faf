"""Templates, and the headers that every page has."""

from collections.abc import Awaitable, Callable
from typing import Any

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute

from ...core import dimensions, formats, modes
from .. import errors
from . import assets

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__.rpartition(".")[0]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {function.__name__: function for function in formats.ALL}
_templates.globals |= {"MODES": modes.LEGEND, "DIMENSIONS": dimensions.ALL, "asset": assets.address}


def fragment(name: str, **context: Any) -> str:
    return _templates.get_template(f"{name}.html").render(context)


def page(name: str, status: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(fragment(name, **context), status, _HEADERS)


class PageRoute(APIRoute):
    """A route whose failures are pages too."""

    def get_route_handler(self) -> Callable[[Request], Awaitable[Response]]:  # pyright: ignore[reportIncompatibleMethodOverride]
        handle = super().get_route_handler()

        async def handle_or_explain(request: Request) -> Response:
            try:
                return await handle(request)
            except errors.EXPLAINED as error:
                status, reason, _ = errors.explain(error)
                # Signing in on the page that was asked for keeps a shared link's view.
                name = "sign_in" if status == 401 else "error"
                location = getattr(request.state, "location", None)
                return page(name, status, location=location, code=status, reason=reason)

        return handle_or_explain
