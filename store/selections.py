"""Which of a site's views a question is about, and how they are grouped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from .counters import Tier

GRAIN = timedelta(minutes=15)
EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)
NO_TIER = Tier(0)


@dataclass(frozen=True)
class Period:
    """From `since` up to `until`, which is left out. Both lie on the GRAIN; None is unbounded."""

    since: datetime | None = None
    until: datetime | None = None

    @property
    def bounds(self) -> tuple[datetime, datetime]:
        return self.since or EARLIEST, self.until or LATEST


def midnight(moment: datetime, zone: ZoneInfo, days_later: int = 0) -> datetime:
    day = moment.astimezone(zone).date() + timedelta(days=days_later)
    return datetime.combine(day, time(), zone).astimezone(UTC)


# Each filter's condition. An empty text matches what has no such value.
_ON_ARTICLES = {
    "section": "lower(coalesce(section, '')) = lower(:section)",
    "author": "lower(:author) IN (SELECT lower(unnest(authors)))",
    "words": "(SELECT bool_and(strpos(lower(coalesce(title, url, cms_id)), lower(word)) > 0) "
    "FROM unnest(CAST(:words AS text[])) AS word)",
    "published": "published_at <@ tstzrange((:published)[1], (:published)[2])",
}
_ON_SEGMENTS = {
    "device": "coalesce(device, '') = lower(:device)",
    "source": "coalesce(source, '') = lower(:source)",
    "referrer": "coalesce(referrer, '') = lower(:referrer)",
    "traits": "traits @> CAST(:traits AS jsonb)",
}


@dataclass(frozen=True)
class Selection:
    """The views that started in a period and pass every filter that is not None."""

    period: Period = field(default_factory=Period)
    articles: Sequence[int] | None = None
    section: str | None = None
    author: str | None = None
    words: Sequence[str] | None = None  # of the headline
    published: Period | None = None
    device: str | None = None
    source: str | None = None
    referrer: str | None = None
    traits: Mapping[str, str] | None = None

    @property
    def tier(self) -> Tier:
        by_article = self.articles is not None or self._given(_ON_ARTICLES)
        by_segment = self._given(_ON_SEGMENTS)
        return (Tier.ARTICLE if by_article else NO_TIER) | (Tier.SEGMENT if by_segment else NO_TIER)

    @property
    def conditions(self) -> str:
        """On `facts`, with its values in `parameters`."""
        conditions = self._given(_ON_SEGMENTS)
        if self.articles is not None:
            conditions.append("article_id = ANY (:articles)")
        if described := " AND ".join(self._given(_ON_ARTICLES)):
            matching = f"SELECT id FROM articles WHERE site_id = :site AND {described}"
            conditions.append(f"article_id IN ({matching})")
        return " AND ".join(conditions) or "true"

    @property
    def parameters(self) -> dict[str, Any]:
        return vars(self) | {
            "articles": list(self.articles or ()),
            "words": list(self.words or ()),
            "published": self.published and list(self.published.bounds),
            "traits": msgspec.json.encode(self.traits).decode(),
        }

    def _given(self, conditions: Mapping[str, str]) -> list[str]:
        return [sql for name, sql in conditions.items() if getattr(self, name) is not None]


@dataclass(frozen=True)
class Grouping:
    """Pieces of sql/totals.sql."""

    tier: Tier
    key: str
    name: str = "NULL::text"
    joins: str = ""
    # Each list is ranked and paged by itself.
    list: str = "true"


def _by_name(tier: Tier, column: str, joins: str = "") -> Grouping:
    return Grouping(tier, f"lower(coalesce({column}, ''))", column, joins)


_DESCRIBED = "JOIN (SELECT id, section, authors FROM articles) AS articles ON id = article_id"

WHOLE = Grouping(NO_TIER, "0")
# Front pages and section lists have no body, and are listed apart.
BY_ARTICLE = Grouping(Tier.ARTICLE, "article_id", list="2 * held.bodiless > held.views")
BY_TIME = Grouping(NO_TIER, "width_bucket(starts_at, :edges) - 1")
BY_ARTICLE_AND_TIME = Grouping(Tier.ARTICLE, f"ARRAY[article_id, {BY_TIME.key}]")
BREAKDOWNS = {
    "section": _by_name(Tier.ARTICLE, "section", _DESCRIBED),
    "author": _by_name(Tier.ARTICLE, "author", f"{_DESCRIBED}, unnest(authors) AS author"),
    "source": _by_name(Tier.SEGMENT, "source"),
    "referrer": _by_name(Tier.SEGMENT, "referrer"),
    "device": _by_name(Tier.SEGMENT, "device"),
    "trait": Grouping(
        Tier.SEGMENT,
        "trait.key || '=' || trait.value",
        "trait.key || '=' || trait.value",
        ", jsonb_each_text(traits) AS trait",
    ),
}
