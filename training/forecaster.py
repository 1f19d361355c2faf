"""Forecasts for drafts and for published articles, as the API and the CLI give them."""

import asyncio
import logging
import threading
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Engine, Row

from ..core import texts
from ..core.errors import DwellError, ModelError
from ..core.modes import MODES
from ..core.sites import Site
from ..models.forecast import documents, markup
from ..models.modes.measures import Floats
from ..models.san.text import Article, words
from ..store import dwell_models, forecasts, mixtures
from ..store.postgres import database
from ..store.publishers import articles, sites
from . import serving

if TYPE_CHECKING:
    from ..models.forecast.information_gain import Curve
    from ..models.forecast.model import Model

Answer = dict[str, Any]

_VALIDATION = ("articles", "features", "skill", "beats_average", "correlations")
_CHECK_SECONDS = 5

log = logging.getLogger(__name__)


class Service:
    """Keeps each site's model in memory, for as long as it is current."""

    def __init__(self, dwell: serving.Service | None = None) -> None:
        self._dwell = dwell or serving.Service()
        self._models: dict[int, tuple[datetime, Model]] = {}
        self._rehearsed: dict[Site, tuple[datetime, int | None]] = {}
        self._loading = threading.Lock()

    def draft(
        self,
        engine: Engine,
        site: Site,
        text: str,
        title: str | None = None,
        format: markup.Format = "text",
    ) -> Answer:
        """Raises DwellError for a draft that is empty or too long. Nothing is stored."""
        try:
            heading, text = markup.read(text, format)
        except ModelError as error:
            raise DwellError(str(error)) from None
        title = texts.tidy(title or heading, texts.TITLE)
        with database.snapshot(engine) as connection:
            dwell = self._expected_dwell(connection, site, Article(title=title, text=text))
            return self._forecast(connection, site, title, text) | {"dwell": dwell}

    def published(self, connection: Connection, site: Site, article_id: int) -> Answer:
        """With no expected dwell, since the dwell model has learned from the article's views."""
        (article,) = articles.contents(connection, [article_id])
        answer = self._forecast(connection, site, article.title, article.text or "", article_id)
        return answer | {"url": article.url}

    async def keep_ready(self, engine: Engine) -> None:
        """Load models as they appear, until cancelled, so that no writer waits for that."""
        while True:
            try:
                await asyncio.to_thread(self._rehearse, engine)
            except Exception as error:
                log.warning("Loading forecasts failed: %s", database.reason(error))
            await asyncio.sleep(_CHECK_SECONDS)

    def _rehearse(self, engine: Engine) -> None:
        with engine.connect() as connection:
            in_use = {
                site: (fitted.created_at, dwell_models.live_version(connection, site.id))
                for site in sites.every(connection)
                if (fitted := forecasts.latest(connection, site.id))
            }
        for site, models in in_use.items() - self._rehearsed.items():
            self.draft(engine, site, "A rehearsal.")
            self._rehearsed[site] = models

    def _forecast(
        self,
        connection: Connection,
        site: Site,
        title: str | None,
        text: str,
        article: int | None = None,
    ) -> Answer:
        paragraphs = documents.paragraphs(text)
        answer: Answer = {"site": site.name, "title": title, "words": len(words(text))}
        answer |= dict.fromkeys(("modes", "low", "high", "usual", "reason", "dwell", "validation"))
        answer |= {"cautions": [], **_gain(paragraphs, None)}
        if not paragraphs:
            return answer | {"reason": "Its text is not known. See: dwellctl import articles"}
        if not (stored := forecasts.latest(connection, site.id)):
            return answer | {"reason": "No forecast is fitted yet. Run: dwellctl forecast fit"}
        try:
            model = self._model(connection, site, stored)
        except ModelError as error:
            return answer | {"reason": str(error)}

        forecast, report = model.forecast(text, article), stored.report
        fitted_at = stored.created_at.astimezone(site.timezone).isoformat(timespec="seconds")
        answer |= _gain(paragraphs, forecast.curve) | {
            "usual": _by_mode(model.regression.usual),
            "validation": {"fitted_at": fitted_at} | {key: report[key] for key in _VALIDATION},
            "cautions": forecast.cautions,
        }
        if not mixtures.equals_live(connection, report["mode_model"]):
            answer["cautions"].append(
                "The mode model has changed since the forecast was fitted. "
                "Fit it again with: dwellctl forecast fit"
            )
        if not report["beats_average"]:
            reason = (
                f"On this site's {report['articles']:,} articles, a forecast from the text does "
                "no better than the site's average."
            )
            return answer | {"reason": reason}
        mixes = {"modes": forecast.mix, "low": forecast.low, "high": forecast.high}
        return answer | {name: _by_mode(shares) for name, shares in mixes.items()}

    def _model(self, connection: Connection, site: Site, stored: Row) -> "Model":
        with self._loading:
            if self._models.get(site.id, (None,))[0] != stored.created_at:
                from ..models.forecast.model import Model  # gensim, which a server may never need

                model = Model.from_bytes(forecasts.content(connection, site.id))
                self._models[site.id] = stored.created_at, model
            return self._models[site.id][1]

    def _expected_dwell(self, connection: Connection, site: Site, draft: Article) -> Answer | None:
        if dwell_models.live_version(connection, site.id) is None:
            return None
        (found,) = self._dwell.predictor(connection, site)[1].predict([draft])
        return {"median": found.dwell, "low": found.low, "high": found.high}


def _gain(paragraphs: list[str], curve: "Curve | None") -> Answer:
    lengths = [len(words(paragraph)) for paragraph in paragraphs]
    gains = curve.gains.round(4).tolist() if curve else [None] * len(paragraphs)
    depths = documents.relative_depths(lengths).round(4).tolist()
    rows = zip(paragraphs, lengths, depths, gains, strict=True)
    return {
        "paragraphs": [
            dict(zip(("text", "words", "depth", "gain"), row, strict=True)) for row in rows
        ],
        "quadratic": curve
        and dict(zip("abc", curve.quadratic.tolist(), strict=True))
        | {"r_squared": curve.r_squared},
    }


def _by_mode(shares: Floats) -> dict[str, float]:
    return dict(zip(MODES, shares.round(7).tolist(), strict=True))
