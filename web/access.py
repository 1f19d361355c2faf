"""Who may ask what."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Engine

from ..answers import contexts
from ..core import urls
from ..store.publishers import sites, tokens

TIMEOUT_SECONDS = 15


async def _engine(request: Request) -> Engine:
    return request.app.state.engine


Database = Annotated[Engine, Depends(_engine)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def cookie_name(request: Request) -> str:
    # Browsers share cookies between a host's ports, such as a demo's and a server's.
    return f"dwell_session{request.url.port or ''}"


def session(request: Request, engine: Engine) -> tokens.Grant | None:
    """What the browser's cookie grants, which is never writing."""
    with engine.connect() as connection:
        grant = tokens.check(connection, request.cookies.get(cookie_name(request), ""))
    return grant and replace(grant, writes=False)


def grant_of(request: Request, engine: Database, bearer: Bearer) -> tokens.Grant:
    if bearer:
        with engine.connect() as connection:
            if grant := tokens.check(connection, bearer.credentials):
                return grant
    # For the dashboard's downloads. Another site can cause a GET, but cannot read its answer.
    elif request.method == "GET" and (grant := session(request, engine)):
        return grant
    raise HTTPException(
        401,
        "Send a valid token as 'Authorization: Bearer TOKEN'. Make one with: dwellctl token create",
        {"www-authenticate": "Bearer"},
    )


Grant = Annotated[tokens.Grant, Depends(grant_of)]


def _site(site: str, engine: Database, grant: Grant) -> sites.Site:
    host = urls.host_of(site)
    with engine.connect() as connection:
        found = sites.by_host(connection).get(host)
    if found and grant.covers(found):
        return found
    # One site's token must not reveal which other sites exist.
    if not grant.every_site:
        raise HTTPException(403, f"This token is not for {host}.")
    raise HTTPException(404, sites.unknown_host(host))


Site = Annotated[sites.Site, Depends(_site)]


# Routes open it themselves, so that no request holds a connection while it waits for a thread.
Opener = Callable[[], AbstractContextManager[contexts.Context]]


async def _opener(engine: Database, site: Site) -> Opener:
    return lambda: contexts.of_site(engine, site, TIMEOUT_SECONDS)


OpenContext = Annotated[Opener, Depends(_opener)]


def require_writing(grant: Grant) -> None:
    if not grant.writes:
        raise HTTPException(
            403, "This token only reads. Make one with: dwellctl token create --write"
        )


def require_every_site(grant: Grant) -> None:
    if not grant.every_site:
        raise HTTPException(403, "This needs a token for every site, made without --site.")
