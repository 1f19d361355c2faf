"""Signing in and out."""

from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from ...store.publishers import tokens
from .. import access, bodies
from . import drawing

_COOKIE_SECONDS = int(tokens.SESSION_LIFE.total_seconds())

router = APIRouter(include_in_schema=False)


async def from_the_dashboard(request: Request) -> None:
    """Another site cannot add this header, since no route here answers a preflight."""
    if "x-dwell" not in request.headers:
        raise HTTPException(403, "Only the dashboard's own pages may send this.")


async def _secret(request: Request) -> str:
    return (await bodies.read(request, 1000)).decode("latin-1").strip().rpartition("#")[2]


@router.get("/sign-in")
def sign_in_page() -> Response:
    """Opening a link changes nothing, so a chat's preview of it does not use it up."""
    return drawing.page("sign_in", location=None)


@router.post("/sign-in", dependencies=[Depends(from_the_dashboard)])
def sign_in(
    request: Request, engine: access.Database, secret: Annotated[str, Depends(_secret)]
) -> Response:
    with engine.begin() as connection:
        token = tokens.sign_in(connection, secret)
    response = Response(status_code=204)
    if token:
        secure = urlsplit(request.headers.get("origin", "")).scheme == "https"
        name = access.cookie_name(request)
        # Lax, so that a colleague's link opens signed in.
        response.set_cookie(
            name, token, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax"
        )
    elif not access.session(request, engine):
        raise HTTPException(401, "That link or token has been used, has expired or was revoked.")
    return response


@router.post("/sign-out", dependencies=[Depends(from_the_dashboard)])
def sign_out(request: Request, engine: access.Database) -> Response:
    with engine.begin() as connection:
        tokens.sign_out(connection, request.cookies.get(access.cookie_name(request), ""))
    response = Response(status_code=204)
    response.delete_cookie(access.cookie_name(request), httponly=True)
    return response
