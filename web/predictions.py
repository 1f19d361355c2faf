"""The routes that ask a model: `/predict` and `/forecast`."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request

from ..answers import forecasts, predictions
from . import access, bodies, routes

# Room for the longest draft, with every character escaped.
MAX_DRAFT_BYTES = 2_500_000

router = APIRouter(prefix="/v1/sites/{site}", responses=routes.ERRORS)


@router.post("/predict", openapi_extra=bodies.described(predictions.Candidates))
@routes.encoded
def predict(
    request: Request,
    engine: access.Database,
    site: access.Site,
    asked: Annotated[Any, Depends(bodies.reader(predictions.Candidates, 2_000_000))],
) -> predictions.Predictions:
    """How long a reader will stay on each article, in the order given."""
    with engine.connect() as connection:
        return predictions.of(connection, site, request.app.state.models, asked)


@router.post("/forecast", openapi_extra=bodies.described(forecasts.Draft))
@routes.encoded
def draft(
    request: Request,
    opened: access.OpenContext,
    given: Annotated[Any, Depends(bodies.reader(forecasts.Draft, MAX_DRAFT_BYTES))],
) -> forecasts.Forecast:
    """How a draft is likely to be read. It is not stored."""
    with opened() as context:
        return forecasts.draft(context, request.app.state.models, given)


@router.get("/forecast")
@routes.encoded
def published(request: Request, opened: access.OpenContext, url: str) -> forecasts.Forecast:
    """An article's forecast, made without its own engagement, beside how it was read."""
    with opened() as context:
        return forecasts.article(context, request.app.state.models, url)
