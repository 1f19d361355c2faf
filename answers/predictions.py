"""How long one reader will stay on each of some stored articles."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from sqlalchemy import Connection

from ..core import texts, urls
from ..core.errors import DwellError
from ..core.sites import Site
from ..training.prediction import Prediction, Visitor
from ..training.serving import LiveModels

MAX_CANDIDATES = 1000


class Candidates(msgspec.Struct, forbid_unknown_fields=True):
    """Give either `urls` or `article_ids`."""

    urls: Annotated[list[str], Meta(max_length=MAX_CANDIDATES)] | None = None
    article_ids: Annotated[list[str | int], Meta(max_length=MAX_CANDIDATES)] | None = None
    reader: str | int | None = None
    traits: texts.Traits | None = None
    device: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class ByUrl(Prediction):
    url: str


@dataclass(frozen=True)
class ById(Prediction):
    article_id: str | int


@dataclass
class Predictions:
    site: str
    model: int
    predictions: list[ByUrl | ById]


def of(connection: Connection, site: Site, models: LiveModels, asked: Candidates) -> Predictions:
    if (asked.urls is None) == (asked.article_ids is None):
        raise DwellError("Give either urls or article_ids.")
    names: list[Any] = asked.urls or asked.article_ids or []
    named, key = (ById, "article_id") if asked.urls is None else (ByUrl, "url")
    version, predictor = models.predictor(connection, site)
    read = models.read(connection, site, [urls.either_name(str(name), site) for name in names])
    visitor = Visitor(predictor.hashed(asked.reader), asked.traits, asked.device, asked.source)
    found = zip(predictor.predict_pairs(*read, [visitor] * len(names)), names, strict=True)
    return Predictions(
        site.name, version, [named(**vars(one), **{key: name}) for one, name in found]
    )
