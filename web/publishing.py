"""`PUT /v1/sites/{site}/articles`, for a CMS to call on publication."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends
from msgspec import Meta

from ..core import texts, urls
from ..core.errors import DwellError
from ..core.sites import Site
from ..store.publishers import publishing
from . import access, bodies, routes

MAX_ARTICLES = 1000
MAX_BYTES = 20_000_000

router = APIRouter(
    prefix="/v1/sites/{site}",
    dependencies=[Depends(access.require_writing)],
    responses=routes.ERRORS,
)


class PublishedArticle(msgspec.Struct, forbid_unknown_fields=True):
    """An article, named by its `url` or `article_id`. What is left out stays as it is."""

    url: str | None = None
    article_id: Annotated[str, Meta(max_length=texts.IDENTIFIER)] | int | None = None
    title: str | None = None
    text: Annotated[str, Meta(max_length=texts.BODY)] | None = None
    author: str | list[str] | None = None
    section: str | None = None
    tags: list[str] | None = None
    image: str | None = None
    published_at: str | None = None


Articles = Annotated[list[PublishedArticle], Meta(max_length=MAX_ARTICLES)]


@dataclass
class Published:
    articles: int


@router.put("/articles", openapi_extra=bodies.described(Articles))
def put_articles(
    engine: access.Database,
    site: access.Site,
    given: Annotated[Any, Depends(bodies.reader(Articles, MAX_BYTES))],
) -> Published:
    """Store articles' text and metadata: all of them, or none. It needs a write token."""
    rows = []
    for position, article in enumerate(given):
        try:
            rows.append(_row(article, site))
        except DwellError as error:
            raise DwellError(f"Article {position}: {error}") from None
    return Published(len(publishing.publish(engine, site.id, rows)))


def _row(article: PublishedArticle, site: Site) -> dict[str, Any]:
    cms_id = (
        None
        if article.article_id is None
        else texts.tidy(str(article.article_id), texts.IDENTIFIER)
    )
    if not article.url and not cms_id:
        raise DwellError("it needs a url or an article_id.")
    published_at = texts.moment(article.published_at, site.timezone)
    if article.published_at and not published_at:
        raise DwellError("published_at is not a time such as 2026-10-25T09:00:00Z.")
    if article.image and not texts.picture(article.image):
        raise DwellError("image is not a URL that starts with http:// or https://")
    return {
        "url": urls.on_site(article.url, site).article if article.url else None,
        "cms_id": cms_id,
        "title": texts.tidy(article.title, texts.TITLE),
        "text": texts.body(article.text),
        **texts.byline(article.author),
        "section": texts.tidy(article.section, texts.BYLINE),
        "tags": None if article.tags is None else texts.tags(article.tags),
        "image": texts.picture(article.image),
        "published_at": published_at,
    }
