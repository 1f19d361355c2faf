"""The routes under `/v1/sites/{site}` that read."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from ..answers import asking, lists, live, operations, questions, shapes, standouts, tables, totals
from ..answers.asking import Answer
from ..answers.questions import DEFAULT_LIMIT, Page, Question
from . import access

Url = Annotated[str, Query(description="An article's URL, in any form, or its CMS id.")]
OneArticle = Annotated[str | None, Query(description="Only this article, by URL or CMS id.")]
Compare = Annotated[bool, Query(description="Add the figures of the period before.")]


@dataclass
class _Reply:
    request: Request
    format: Literal["json", "csv"] = "json"
    table: Annotated[str | None, Query(description="Which of the answer's lists, as CSV.")] = None

    def limit(self, given: int) -> int:
        whole = self.format == "csv" and "limit" not in self.request.query_params
        return asking.EVERYTHING if whole else given

    def page(self, given: Page) -> Page:
        return replace(given, limit=self.limit(given.limit))

    def __call__(self, answer: Answer) -> Response:
        headers = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
        if self.format == "json":
            return Response(msgspec.json.encode(answer), 200, headers, "application/json")
        # With the mark by which Excel knows UTF-8.
        body = tables.to_csv(answer, self.table).encode("utf-8-sig")
        name = (
            f"{answer['site']}-{self.table or answer.get('by') or self.request.scope['route'].name}"
        )
        headers["content-disposition"] = f'attachment; filename="{name}.csv"'
        return Response(body, 200, headers, "text/csv")


Reply = Annotated[_Reply, Depends()]


def _refuse_unknown_parameters(request: Request, _site: access.Site) -> None:
    """A filter that was ignored would pass the whole site's figures off as its own."""
    route = request.scope["route"].dependant
    known = [given.name for part in (route, *route.dependencies) for given in part.query_params]
    for name in request.query_params.keys() - {*known, "_"}:
        raise HTTPException(
            400, f"There is no parameter {name[:60]}. This takes: {', '.join(known) or 'none'}"
        )


router = APIRouter(prefix="/v1/sites/{site}", dependencies=[Depends(_refuse_unknown_parameters)])


def _get(path: str, shape: type) -> Any:
    described = {
        200: {"model": shape, "content": {"text/csv": {}}},
        "default": {"model": shapes.Error},
    }
    spread = questions.spread(lambda meaning: Query(description=meaning))
    return lambda function: router.get(path, responses=described)(spread(function))


@_get("/article", shapes.Article)
def article(
    ask: access.Ask, reply: Reply, url: Url, question: Question, compare: Compare = False
) -> Response:
    """How one article was read. The default range is all time."""
    with ask() as about:
        return reply(totals.article(about, url, question, compare))


@_get("/summary", shapes.Summary)
def summary(
    ask: access.Ask, reply: Reply, question: Question, compare: Compare = False
) -> Response:
    """How the whole site was read. The default range is all time."""
    with ask() as about:
        return reply(totals.summary(about, question, compare))


@_get("/articles", shapes.Articles)
def articles(
    ask: access.Ask, reply: Reply, question: Question, page: Page, compare: Compare = False
) -> Response:
    """Articles, ranked. The default range is 24 hours."""
    with ask() as about:
        return reply(lists.top(about, question, reply.page(page), compare))


@_get("/breakdown", shapes.Breakdown)
def breakdown(
    ask: access.Ask,
    reply: Reply,
    by: Annotated[str, Query(description=questions.BREAKDOWNS)],
    question: Question,
    page: Page,
    url: OneArticle = None,
    compare: Compare = False,
) -> Response:
    """The same measures by group. The default range is 24 hours, or all time for one article."""
    with ask() as about:
        return reply(lists.breakdown(about, by, question, reply.page(page), url, compare))


@_get("/series", shapes.Series)
def series(
    ask: access.Ask,
    reply: Reply,
    question: Question,
    url: OneArticle = None,
    interval: Annotated[str | None, Query(description=questions.INTERVALS)] = None,
) -> Response:
    """The measures over time. The default range is all time."""
    with ask() as about:
        return reply(totals.series(about, question, url, interval))


@_get("/drop-off", shapes.DropOff)
def drop_off(ask: access.Ask, reply: Reply, url: Url, question: Question) -> Response:
    """How far down an article its readers got. The default range is all time."""
    with ask() as about:
        return reply(totals.drop_off(about, url, question))


@_get("/standouts", shapes.Standouts)
def stand_outs(
    ask: access.Ask, reply: Reply, question: Question, limit: int = DEFAULT_LIMIT
) -> Response:
    """Articles read far more, or less, than is usual for their length. The default is 7 days."""
    with ask() as about:
        return reply(standouts.of(about, question, reply.limit(limit)))


@_get("/now", shapes.Live)
def now(ask: access.Ask, reply: Reply, limit: int = DEFAULT_LIMIT) -> Response:
    """The open views: what one event of the live feed holds."""
    with ask() as about:
        return reply(live.now(about, reply.limit(limit)))


@router.get("/live", response_class=StreamingResponse)
def live_feed(request: Request, site: access.Site, grant: access.Grant) -> StreamingResponse:
    """Server-sent events: the answer of `/now`, once a second."""
    return request.app.state.live.respond(site, grant)


@_get("/status", shapes.Status)
def status(request: Request, ask: access.Ask, grant: access.Grant, reply: Reply) -> Response:
    """What became of the last day's beacons, and how far the workers are behind."""
    stream = request.app.state.stream()
    with ask() as about:
        return reply(operations.status(about, stream, every_site=grant.every_site))


@_get("/models", shapes.Models)
def models(ask: access.Ask, reply: Reply) -> Response:
    """The dwell model's versions, and the jobs that are training more."""
    with ask() as about:
        return reply(operations.models(about))
