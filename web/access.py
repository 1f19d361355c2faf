"""Who may ask what."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Engine

from ..collector import urls
from ..store import sites, tokens


def _engine(request: Request) -> Engine:
    return request.app.state.engine


Database = Annotated[Engine, Depends(_engine)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def _grant(engine: Database, bearer: _Bearer) -> tokens.Grant:
    if bearer:
        with engine.connect() as connection:
            if grant := tokens.check(connection, bearer.credentials):
                return grant
    raise HTTPException(
        401,
        "Send a valid token as 'Authorization: Bearer TOKEN'. Make one with: dwellctl token create",
        {"www-authenticate": "Bearer"},
    )


Grant = Annotated[tokens.Grant, Depends(_grant)]


def _site(site: str, engine: Database, grant: Grant) -> sites.Site:
    host = urls.host_of(site)
    with engine.connect() as connection:
        found = sites.by_host(connection).get(host)
    if found and grant.covers(found):
        return found
    # One site's token must not reveal which other sites exist.
    if grant.site_id:
        raise HTTPException(403, f"This token is not for {host}.")
    raise HTTPException(404, sites.unknown_host(host))


Site = Annotated[sites.Site, Depends(_site)]


def require_writing(grant: Grant) -> None:
    if not grant.writes:
        raise HTTPException(
            403, "This token only reads. Make one with: dwellctl token create --write"
        )


def require_every_site(grant: Grant) -> None:
    if grant.site_id:
        raise HTTPException(403, "This needs a token for every site, made without --site.")
