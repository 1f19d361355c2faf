"""How a draft will be read, and how a published article was forecast to be."""

from dataclasses import dataclass, field, replace

import msgspec

from ..core import texts
from ..core.errors import ModelError
from ..core.modes import MODES
from ..models.forecast import documents, markup
from ..models.modes import mixture_files
from ..models.modes.measures import Floats
from ..models.san.text import Article, words
from ..store.models import Versions
from ..store.publishers import articles
from ..store.totals.selections import Selection
from ..stream import scoring
from ..training.serving import LiveModels
from . import figures
from .contexts import Context
from .figures import Figures, Mix, absent


class Draft(msgspec.Struct, forbid_unknown_fields=True):
    """The text takes 200,000 characters at most. With no title, its main heading is used."""

    text: str
    title: str | None = None
    format: markup.Format = "text"


@dataclass
class ExpectedDwell:
    median: float
    low: float
    high: float


@dataclass
class Validation:
    fitted_at: str
    articles: int
    features: str
    skill: float
    beats_average: bool
    correlations: Mix


@dataclass
class Paragraph:
    text: str
    words: int
    depth: float
    gain: float | None = None


@dataclass
class Quadratic:
    a: float
    b: float
    c: float
    r_squared: float | None


@dataclass(kw_only=True)
class Forecast:
    """Where `modes` is null, `reason` says why. Only a published article has an `outcome`."""

    site: str
    title: str | None
    words: int
    modes: Mix | None = None
    low: Mix | None = None
    high: Mix | None = None
    usual: Mix | None = None
    reason: str | None = None
    dwell: ExpectedDwell | None = None
    validation: Validation | None = None
    cautions: list[str] = field(default_factory=list)
    paragraphs: list[Paragraph]
    quadratic: Quadratic | None = None
    url: str | None = field(default_factory=absent)
    outcome: Figures | None = field(default_factory=absent)


def draft(context: Context, models: LiveModels, given: Draft) -> Forecast:
    """Forecast a draft, and store nothing. Raises for one that is empty or too long."""
    heading, text = markup.read(given.text, given.format)
    title = texts.tidy(given.title or heading, texts.TITLE)
    answer = _forecast(context, models, title, text)
    if live := models.dwell.get(context.connection, context.site.id):
        (found,) = live[1].predict([Article(title=title, text=text)])
        answer.dwell = ExpectedDwell(found.dwell, found.low, found.high)
    return answer


def article(context: Context, models: LiveModels, url: str) -> Forecast:
    """An article's forecast beside its outcome, with no `dwell`: that model saw its views."""
    (found,) = articles.contents(context.connection, [context.article_id(url)])
    answer = _forecast(context, models, found.title, found.text or "", found.id)
    answer.url = found.url
    answer.outcome = figures.of(context.whole(Selection(articles=[found.id])))
    return answer


def _forecast(
    context: Context, models: LiveModels, title: str | None, text: str, article: int | None = None
) -> Forecast:
    parts = documents.paragraphs(text)
    lengths = [len(words(part)) for part in parts]
    depths = documents.relative_depths(lengths).round(4).tolist()
    paragraphs = list(map(Paragraph, parts, lengths, depths))
    answer = Forecast(
        site=context.site.name, title=title, words=len(words(text)), paragraphs=paragraphs
    )
    if not paragraphs:
        return replace(answer, reason="Its text is not known. See: dwellctl import articles")
    try:
        live = models.forecast.get(context.connection, context.site.id)
    except ModelError as error:
        return replace(answer, reason=str(error))
    stored = live and Versions(context.connection, "forecast", context.site.id).get(live[0])
    if not (live and stored):
        return replace(answer, reason="No forecast is fitted yet. Run: dwellctl forecast fit")

    forecast, report = live[1].forecast(text, article), stored.report
    if curve := forecast.curve:
        for paragraph, gain in zip(paragraphs, curve.gains.round(4).tolist(), strict=True):
            paragraph.gain = gain
        answer.quadratic = Quadratic(*curve.quadratic.tolist(), r_squared=curve.r_squared)
    answer.usual, answer.cautions = _by_mode(live[1].regression.usual), forecast.cautions
    answer.validation = msgspec.convert(
        report | {"fitted_at": context.time(stored.created_at)}, Validation
    )
    if _modes_have_changed(context, since=report["mode_model"]):
        answer.cautions.append(
            "The mode model has changed since the forecast was fitted. "
            "Fit it again with: dwellctl forecast fit"
        )
    if report["beats_average"]:
        mixes = map(_by_mode, (forecast.mix, forecast.low, forecast.high))
        answer.modes, answer.low, answer.high = mixes
    else:
        answer.reason = (
            f"On this site's {report['articles']:,} articles, a forecast from the text does "
            "no better than the site's average."
        )
    return answer


def _modes_have_changed(context: Context, since: int) -> bool:
    """Applying an earlier mixture again gives it a new version, so the numbers cannot tell."""
    stored = Versions(context.connection, "modes")
    live = stored.live_version() or since
    return live != since and not mixture_files.are_equal(
        scoring.stored(stored, since), scoring.stored(stored, live)
    )


def _by_mode(shares: Floats) -> Mix:
    return dict(zip(MODES, shares.round(7).tolist(), strict=True))
