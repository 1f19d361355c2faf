"""The pages. Each asks its questions in one snapshot, and hands the answers to a template."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from ...answers import forecasts, lists, live, operations, standouts, totals
from ...answers.asking import Answer, Asking
from ...answers.questions import Page, Question
from ...store.totals import choices, selections
from ...store.totals.selections import Grouping
from .. import bodies, drafts
from . import drawing, places, sessions
from .places import Place

router = APIRouter(include_in_schema=False, route_class=drawing.PageRoute)


@router.get("/")
def now(place: Place) -> Response:
    with place.ask() as ask:
        return drawing.page("now", place=place, live=live.now(ask))


@router.get("/events")
async def events(place: Place) -> Response:
    return place.request.app.state.live.respond(place.site, place.grant, _draw_live)


def _draw_live(answer: Answer) -> str:
    """The same for every listener, so nothing in it may depend on who is asking."""
    return drawing.fragment("now_live", live=answer)


@router.get("/articles")
def articles(place: Place) -> Response:
    compare = _has_start(place)
    with place.ask() as ask:
        question = _widened(ask, place.question, None, selections.BY_ARTICLE)
        summary = totals.summary(ask, question, compare)
        series = totals.series(ask, question)
        earlier = None
        if compare:
            then = {bound: summary["before"][bound] for bound in ("since", "until")}
            earlier = totals.series(ask, replace(question, **then), interval=series["interval"])
        top = lists.top(ask, question, place.page, compare)
        return _filtered("articles", place, ask, summary, series=series, earlier=earlier, top=top)


@router.get("/article")
def article(place: Place, url: str) -> Response:
    with place.ask() as ask:
        question = _widened(ask, place.question, url, selections.BREAKDOWNS["device"])
        return _filtered(
            "article",
            place,
            ask,
            totals.article(ask, url, question, _has_start(place)),
            url=url,
            series=totals.series(ask, question, url),
            devices=lists.breakdown(ask, "device", question, Page(limit=10), url),
            sources=lists.breakdown(ask, "source", question, Page(limit=10), url),
            drop_off=totals.drop_off(ask, url, question),
            forecast=forecasts.article(ask, place.request.app.state.forecasts, url),
        )


@router.get("/standouts")
def stand_outs(place: Place) -> Response:
    with place.ask() as ask:
        answer = standouts.of(ask, place.question)
        return _filtered("standouts", place, ask, answer, least_views=standouts.LEAST_VIEWS)


@router.get("/breakdown")
def breakdown(place: Place, by: str = "section") -> Response:
    with place.ask() as ask:
        answer = lists.breakdown(ask, by, place.question, place.page, compare=_has_start(place))
        return _filtered("breakdown", place, ask, answer)


@router.get("/draft")
def draft(place: Place) -> Response:
    return drawing.page("draft", place=place)


async def _draft(request: Request, _place: Place) -> drafts.Draft:
    return await bodies.decode(request, drafts.Draft, drafts.MAX_BYTES)


@router.post("/draft", dependencies=[Depends(sessions.from_the_dashboard)])
def draft_forecast(place: Place, given: Annotated[Any, Depends(_draft)]) -> Response:
    service = place.request.app.state.forecasts
    answer = service.draft(place.engine, place.site, given.text, given.title, given.format)
    return drawing.page("draft_forecast", answer=answer)


@router.get("/status")
def status(place: Place) -> Response:
    stream = place.request.app.state.stream()
    with place.ask() as ask:
        answer = operations.status(ask, stream, every_site=place.grant.every_site)
    return drawing.page("status", place=place, answer=answer)


@router.get("/models")
def models(place: Place) -> Response:
    with place.ask() as ask:
        return drawing.page("models", place=place, answer=operations.models(ask))


def _filtered(name: str, place: Place, ask: Asking, answer: Answer, **more: Any) -> Response:
    """A page with the bar of ranges and filters."""
    return drawing.page(
        name,
        place=place,
        answer=answer,
        ranges=places.RANGES,
        choices=ask.lately(_choices),
        last_view_at=lambda: ask.local(ask.last_view()),  # only an empty page needs it
        **more,
    )


def _widened(ask: Asking, question: Question, url: str | None, finest: Grouping) -> Question:
    """Where pruning leaves a page's finest table only whole days, all of the page covers those."""
    covered = ask.range(ask.select(question, url, finest).period)
    return replace(question, since=covered["since"] or "all", until=covered["until"])


def _choices(ask: Asking) -> dict[str, list[str]]:
    return choices.of(ask.connection, ask.site.id)


def _has_start(place: Place) -> bool:
    return place.question.since != "all"
