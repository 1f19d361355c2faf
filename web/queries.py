"""The routes under `/v1/sites/{site}` that read."""

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import StreamingResponse

from . import access, answers
from .answers import DEFAULT_LIMIT, Answer


def _refuse_unknown_parameters(request: Request, _site: access.Site) -> None:
    """A filter that was ignored would pass the whole site's figures off as its own."""
    known = [parameter.name for parameter in request.scope["route"].dependant.query_params]
    for name in request.query_params.keys() - {*known, "_"}:
        raise HTTPException(
            400, f"There is no parameter {name[:60]}. This takes: {', '.join(known) or 'none'}"
        )


router = APIRouter(prefix="/v1/sites/{site}", dependencies=[Depends(_refuse_unknown_parameters)])


@router.get("/article")
def article(
    engine: access.Database,
    site: access.Site,
    url: str,
    since: str | None = None,
    until: str | None = None,
) -> Answer:
    """How one article was read. The default range is all time."""
    with answers.about(engine, site) as ask:
        return ask.article(url, since, until)


@router.get("/summary")
def summary(
    engine: access.Database, site: access.Site, since: str | None = None, until: str | None = None
) -> Answer:
    """How the whole site was read. The default range is all time."""
    with answers.about(engine, site) as ask:
        return ask.summary(since, until)


@router.get("/articles")
def articles(
    engine: access.Database,
    site: access.Site,
    sort: str = "views",
    limit: int = DEFAULT_LIMIT,
    since: str | None = None,
    until: str | None = None,
) -> Answer:
    """Articles, ranked. The default range is 24 hours."""
    with answers.about(engine, site) as ask:
        return ask.top(sort, limit, since, until)


@router.get("/live")
def live(request: Request, site: access.Site) -> StreamingResponse:
    """Server-sent events: the open views, once a second."""
    return StreamingResponse(
        request.app.state.live.events(site),
        media_type="text/event-stream",
        headers={"cache-control": "no-store", "x-accel-buffering": "no"},
    )
