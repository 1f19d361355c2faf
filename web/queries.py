"""The routes under `/v1/sites/{site}` that read."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import StreamingResponse

from ..answers import drop_offs, lists, live, models, questions, standouts, status, totals
from ..answers.questions import DEFAULT_LIMIT, Page, Question
from . import access, routes
from .access import OpenContext
from .routes import Format

Url = Annotated[str, Query(description="An article's URL, in any form, or its CMS id.")]
OneArticle = Annotated[str | None, Query(description="Only this article, by URL or CMS id.")]
Compare = Annotated[bool, Query(description="Add the figures of the period before.")]


def _refuse_unknown_parameters(request: Request, _site: access.Site) -> None:
    """A filter that was ignored would pass the whole site's figures off as its own."""
    route = request.scope["route"].dependant
    known = [given.name for part in (route, *route.dependencies) for given in part.query_params]
    if unknown := request.query_params.keys() - {*known, "_"}:
        takes = ", ".join(known) or "none"
        raise HTTPException(400, f"There is no parameter {min(unknown)[:60]}. This takes: {takes}")
    for name in known:
        if name != "trait" and len(request.query_params.getlist(name)) > 1:
            raise HTTPException(400, f"{name} takes one value, and was given more.")


router = APIRouter(
    prefix="/v1/sites/{site}",
    dependencies=[Depends(_refuse_unknown_parameters)],
    responses=routes.ERRORS,
)


def _get(path: str, name: str | None = None) -> Callable[[Callable[..., Any]], Any]:
    responses: dict = {200: {"content": {"text/csv": {}}}}
    spread = questions.spread(lambda meaning: Query(description=meaning))
    register = router.get(path, name=name, responses=responses)
    return lambda route: register(spread(routes.encoded(route)))


@_get("/article")
def article(
    opened: OpenContext, output: Format, url: Url, question: Question, compare: Compare = False
) -> totals.ArticleSummary:
    """How one article was read. The default range is all time."""
    with opened() as context:
        return totals.article(context, url, question, compare)


@_get("/summary")
def summary(
    opened: OpenContext, output: Format, question: Question, compare: Compare = False
) -> totals.Summary:
    """How the whole site was read. The default range is all time."""
    with opened() as context:
        return totals.summary(context, question, compare)


@_get("/articles")
def articles(
    opened: OpenContext, output: Format, question: Question, page: Page, compare: Compare = False
) -> lists.Articles:
    """Articles, ranked. The default range is 24 hours."""
    with opened() as context:
        return lists.top(context, question, replace(page, limit=output.limit(page.limit)), compare)


@_get("/breakdown")
def breakdown(
    opened: OpenContext,
    output: Format,
    by: Annotated[str, Query(description=questions.BREAKDOWNS)],
    question: Question,
    page: Page,
    url: OneArticle = None,
    compare: Compare = False,
) -> lists.Breakdown:
    """The same measures by group. The default range is 24 hours, or all time for one article."""
    page = replace(page, limit=output.limit(page.limit))
    with opened() as context:
        return lists.breakdown(context, by, question, page, url, compare)


@_get("/series")
def series(
    opened: OpenContext,
    output: Format,
    question: Question,
    url: OneArticle = None,
    interval: Annotated[str | None, Query(description=questions.INTERVALS)] = None,
) -> totals.Series:
    """The measures over time. The default range is all time."""
    with opened() as context:
        return totals.series(context, question, url, interval)


@_get("/drop-off")
def drop_off(
    opened: OpenContext, output: Format, url: Url, question: Question
) -> drop_offs.DropOff:
    """How far down an article its readers got. The default range is all time."""
    with opened() as context:
        return drop_offs.of(context, url, question)


@_get("/standouts")
def stand_outs(
    opened: OpenContext, output: Format, question: Question, limit: int = DEFAULT_LIMIT
) -> standouts.Standouts:
    """Articles read far more, or less, than is usual for their length. The default is 7 days."""
    with opened() as context:
        return standouts.of(context, question, output.limit(limit))


@_get("/now")
def now(opened: OpenContext, output: Format, limit: int = DEFAULT_LIMIT) -> live.Live:
    """The open views: what one event of the live feed holds."""
    with opened() as context:
        return live.now(context, output.limit(limit))


@router.get("/live", response_class=StreamingResponse)
def live_feed(request: Request, site: access.Site, grant: access.Grant) -> StreamingResponse:
    """Server-sent events: the answer of `/now`, once a second."""
    return request.app.state.live.respond(site, grant)


@_get("/status", name="status")
def beacon_status(
    request: Request, opened: OpenContext, grant: access.Grant, output: Format
) -> status.Status:
    """What became of the last day's beacons, and how far the workers are behind."""
    stream = request.app.state.stream()
    with opened() as context:
        return status.of(context, stream, every_site=grant.every_site)


@_get("/models", name="models")
def model_versions(opened: OpenContext, grant: access.Grant, output: Format) -> models.Models:
    """The versions of the dwell model and the forecast, and the site's jobs."""
    with opened() as context:
        return models.of(context, every_site=grant.every_site)
