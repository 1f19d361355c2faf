"""A published article's forecast, beside its outcome."""

from ..store.totals.selections import Selection
from ..training import forecaster
from . import figures
from .asking import Answer, Asking


def article(ask: Asking, service: forecaster.Service, url: str) -> Answer:
    found = ask.article_id(url)
    outcome = figures.of(ask.whole(Selection(articles=[found])))
    return service.published(ask.connection, ask.site, found) | {"outcome": outcome}
