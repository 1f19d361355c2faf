"""The pages. Each asks its questions in one snapshot, and hands the answers to a template."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from ...answers import drop_offs, forecasts, lists, live, models, standouts, status, totals
from ...answers.contexts import Context
from ...answers.questions import Page, Question
from ...core import dimensions
from ...store.totals import choices, selections
from ...store.totals.selections import Grouping
from .. import bodies, predictions
from . import drawing, locations, sessions
from .locations import Location

router = APIRouter(include_in_schema=False, route_class=drawing.PageRoute)


@router.get("/")
def now(location: Location) -> Response:
    with location.context() as context:
        return drawing.page("now", location=location, live=live.now(context))


@router.get("/events")
async def events(location: Location) -> Response:
    return location.request.app.state.live.respond(location.site, location.grant, _draw_live)


def _draw_live(answer: live.Live) -> str:
    """The same for every listener, so nothing in it may depend on who is contexts."""
    return drawing.fragment("now_live", live=answer)


@router.get("/articles")
def articles(location: Location) -> Response:
    compare = _has_start(location)
    with location.context() as context:
        question = _widened(context, location.question, None, selections.BY_ARTICLE)
        summary = totals.summary(context, question, compare)
        series = totals.series(context, question)
        earlier = None
        if before := summary.before:
            then = replace(question, since=before.since, until=before.until)
            earlier = totals.series(context, then, interval=series.interval)
        top = lists.top(context, question, location.page, compare)
        return _filtered(
            "articles", location, context, summary, series=series, earlier=earlier, top=top
        )


@router.get("/article")
def article(location: Location, url: str) -> Response:
    with location.context() as context:
        question = _widened(context, location.question, url, selections.by(dimensions.DEVICE))
        return _filtered(
            "article",
            location,
            context,
            totals.article(context, url, question, _has_start(location)),
            url=url,
            series=totals.series(context, question, url),
            devices=lists.breakdown(context, "device", question, Page(limit=10), url),
            sources=lists.breakdown(context, "source", question, Page(limit=10), url),
            drop_off=drop_offs.of(context, url, question),
            forecast=forecasts.article(context, location.request.app.state.models, url),
        )


@router.get("/standouts")
def stand_outs(location: Location) -> Response:
    with location.context() as context:
        answer = standouts.of(context, location.question)
        return _filtered("standouts", location, context, answer, least_views=standouts.LEAST_VIEWS)


@router.get("/breakdown")
def breakdown(location: Location, by: str = "section") -> Response:
    with location.context() as context:
        answer = lists.breakdown(
            context, by, location.question, location.page, compare=_has_start(location)
        )
        return _filtered("breakdown", location, context, answer)


@router.get("/draft")
def draft(location: Location) -> Response:
    return drawing.page("draft", location=location)


async def _draft(request: Request, _location: Location) -> forecasts.Draft:
    return await bodies.decode(request, forecasts.Draft, predictions.MAX_DRAFT_BYTES)


@router.post("/draft", dependencies=[Depends(sessions.from_the_dashboard)])
def draft_forecast(location: Location, given: Annotated[Any, Depends(_draft)]) -> Response:
    with location.context() as context:
        answer = forecasts.draft(context, location.request.app.state.models, given)
    return drawing.page("draft_forecast", answer=answer)


@router.get("/status")
def beacon_status(location: Location) -> Response:
    stream = location.request.app.state.stream()
    with location.context() as context:
        answer = status.of(context, stream, every_site=location.grant.every_site)
    return drawing.page("status", location=location, answer=answer)


@router.get("/models")
def model_versions(location: Location) -> Response:
    with location.context() as context:
        answer = models.of(context, every_site=location.grant.every_site)
    return drawing.page("models", location=location, answer=answer)


def _filtered(
    name: str, location: Location, context: Context, answer: object, **more: Any
) -> Response:
    """A page with the bar of ranges and filters."""
    return drawing.page(
        name,
        location=location,
        answer=answer,
        ranges=locations.RANGES,
        labels=locations.FILTERS,
        on_readers=locations.ON_READERS,
        choices=context.cached_for_a_minute(_choices),
        last_view_at=lambda: context.local(context.last_view()),  # only an empty page needs it
        **more,
    )


def _widened(context: Context, question: Question, url: str | None, finest: Grouping) -> Question:
    """Where pruning leaves a page's finest table only whole days, all of the page covers those."""
    covered = context.range(context.select(question, url, finest).period)
    return replace(question, since=covered.since or "all", until=covered.until)


def _choices(context: Context) -> dict[str, list[str]]:
    return choices.of(context.connection, context.site.id)


def _has_start(location: Location) -> bool:
    return location.question.since != "all"
