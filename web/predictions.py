"""`POST /v1/sites/{site}/predict`."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from msgspec import Meta

from ..core import texts, urls
from . import access, bodies

MAX_CANDIDATES = 1000

router = APIRouter(prefix="/v1/sites/{site}")


class Question(msgspec.Struct, forbid_unknown_fields=True):
    """Give either `urls` or `article_ids`."""

    urls: Annotated[list[str], Meta(max_length=MAX_CANDIDATES)] | None = None
    article_ids: Annotated[list[str | int], Meta(max_length=MAX_CANDIDATES)] | None = None
    reader: str | int | None = None
    traits: texts.Traits | None = None
    device: str | None = None
    source: str | None = None


@router.post("/predict", openapi_extra=bodies.described(Question))
def predict(
    request: Request,
    engine: access.Database,
    site: access.Site,
    question: Annotated[Any, Depends(bodies.reader(Question, 2_000_000))],
) -> Response:
    """How long a reader will stay on each article, in the order given."""
    if (question.urls is None) == (question.article_ids is None):
        raise HTTPException(400, "Give either urls or article_ids.")
    key, given = (
        ("url", question.urls)
        if question.article_ids is None
        else ("article_id", question.article_ids)
    )
    service = request.app.state.predictions
    with engine.connect() as connection:
        version, predictor = service.predictor(connection, site)
        read = service.read(connection, site, [urls.either_name(str(name), site) for name in given])
    from ..training.predictor import Visitor

    visitor = Visitor(
        predictor.hashed(question.reader), question.traits, question.device, question.source
    )
    predictions = [
        {key: name, **vars(found)}
        for name, found in zip(
            given, predictor.predict_pairs(*read, [visitor] * len(given)), strict=True
        )
    ]
    answer = {"site": site.name, "model": version, "predictions": predictions}
    return Response(msgspec.json.encode(answer), media_type="application/json")
