"""How each of a site's articles has been read, and by whom. From rollups, which outlive views."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, Double, Row, Select, cast, func, select

from ...core.modes import MODES
from ...core.sites import Site
from ..tables import articles, rollups, segments, views
from ..traffic.views import SETTLED_AFTER
from .counters import POSTERIOR_SCALE, Tier

_SOURCES = ("search", "social", "other", "internal", "direct")
_HOURS_A_PART = 6

ByArticle = Mapping[int, tuple[float | None, ...]]


def mixes(connection: Connection, site: Site, min_views: int, limit: int) -> list[Row]:
    """Articles with text: `id`, `enough` settled and scored views, and the sum of each mode's.

    Those with enough come first, and then the newest.
    """
    held = _sums(site, Tier.DAY, *(_total(name).label(name) for name in ("scored", *MODES)))
    unsettled = (
        select(
            views.c.article_id,
            func.count(views.c.mode_model).label("scored"),
            *(func.sum(cast(views.c[mode], Double)).label(mode) for mode in MODES),
        )
        .where(views.c.site_id == site.id, ~views.c.visible)
        .where(views.c.seen_at >= func.now() - SETTLED_AFTER)
        .group_by(views.c.article_id)
    )
    whole, less = held.subquery(), unsettled.subquery()
    scored = func.coalesce(whole.c.scored, 0) - func.coalesce(less.c.scored, 0)
    enough = (scored >= min_views).label("enough")
    sums = (whole.c[mode] / POSTERIOR_SCALE - func.coalesce(less.c[mode], 0) for mode in MODES)
    query = (
        select(articles.c.id, enough, *sums)
        .outerjoin(whole, whole.c.article_id == articles.c.id)
        .outerjoin(less, less.c.article_id == articles.c.id)
        .where(articles.c.site_id == site.id, articles.c.text.is_not(None))
        .order_by(enough.desc(), articles.c.published_at.desc().nulls_last(), articles.c.id.desc())
    )
    return list(connection.execute(query.limit(limit)))


def averages(connection: Connection, site: Site) -> ByArticle:
    """Height in screens, dwell and engaged time in seconds, and depth in pixels."""
    query = _sums(
        site,
        Tier.DAY,
        func.exp(_mean("log_screens", "scored") / 1000),
        _mean("dwell_ms", "views") / 1000,
        _mean("engaged_ms", "engaged_views") / 1000,
        _mean("depth_px", "depth_views"),
    )
    return _by_article(connection, query)


def audiences(connection: Connection, site: Site) -> ByArticle:
    """The share of views on phones, and from each kind of source."""
    kinds = [segments.c.device == "mobile", *(segments.c.source == name for name in _SOURCES)]
    same = (segments.c.site_id == rollups.c.site_id) & (segments.c.id == rollups.c.segment)
    query = _sums(site, Tier.SEGMENT | Tier.DAY, *map(_share, kinds)).join(segments, same)
    return _by_article(connection, query)


def times_of_day(connection: Connection, site: Site) -> ByArticle:
    """The share of views in each quarter of the site's day."""
    hour = func.extract("hour", func.timezone(site.timezone.key, rollups.c.starts_at))
    parts = (hour.between(h, h + _HOURS_A_PART - 1) for h in range(0, 24, _HOURS_A_PART))
    return _by_article(connection, _sums(site, Tier(0), *map(_share, parts)))


def _sums(site: Site, tier: Tier, *columns: ColumnElement) -> Select:
    return (
        select(rollups.c.article_id, *columns)
        .select_from(rollups)
        .where(rollups.c.site_id == site.id, rollups.c.tier == int(Tier.ARTICLE | tier))
        .group_by(rollups.c.article_id)
    )


def _total(counter: str) -> ColumnElement:
    return cast(func.sum(rollups.c[counter]), Double)


def _mean(counter: str, count: str) -> ColumnElement:
    return _total(counter) / func.nullif(_total(count), 0, type_=Double)


def _share(condition: ColumnElement) -> ColumnElement:
    matching = func.coalesce(func.sum(rollups.c.views).filter(condition), 0)
    return cast(matching, Double) / func.nullif(_total("views"), 0, type_=Double)


def _by_article(connection: Connection, query: Select) -> ByArticle:
    return {row[0]: row[1:] for row in connection.execute(query)}
