"""`/v1/sites/{site}/forecast`."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Request

from ..answers import forecasts
from ..answers.asking import Answer
from ..models.forecast import markup
from . import access, bodies

# Room for the longest draft, with every character escaped.
MAX_BYTES = 2_500_000

router = APIRouter(prefix="/v1/sites/{site}")


class Draft(msgspec.Struct, forbid_unknown_fields=True):
    """The text takes 200,000 characters at most. With no title, its main heading is used."""

    text: str
    title: str | None = None
    format: markup.Format = "text"


@router.post("/forecast", openapi_extra=bodies.described(Draft))
def draft(
    request: Request,
    engine: access.Database,
    site: access.Site,
    given: Annotated[Any, Depends(bodies.reader(Draft, MAX_BYTES))],
) -> Answer:
    """How a draft is likely to be read. It is not stored."""
    return request.app.state.forecasts.draft(engine, site, given.text, given.title, given.format)


@router.get("/forecast")
def published(request: Request, ask: access.Ask, url: str) -> Answer:
    """An article's forecast, made without its own engagement, beside how it was read."""
    with ask() as about:
        return forecasts.article(about, request.app.state.forecasts, url)
