"""Which of a site's views a question is about, and how they are grouped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ...core.periods import Period
from .counters import Tier

NO_TIER = Tier(0)
# For lower(), which would otherwise follow the database's locale, and in C knows only ASCII.
UNICODE = "COLLATE pg_c_utf8"
FEW_ARTICLES = 2000


# A few articles' rollups are read by index. For many, IS TRUE makes it one pass and a hash.
_AMONG_FEW = "article_id = ANY (CAST(:passing AS bigint[]))"
_AMONG_MANY = "(article_id IN (SELECT unnest(CAST(:passing AS bigint[])))) IS TRUE"
# Each filter's condition. An empty text matches what has no such value.
_ON_SEGMENTS = {
    "device": f"coalesce(device, '') = lower(:device {UNICODE})",
    "source": f"coalesce(source, '') = lower(:source {UNICODE})",
    "referrer": f"coalesce(referrer, '') = lower(:referrer {UNICODE})",
    "traits": "traits @> CAST(:traits AS jsonb)",
}


@dataclass(frozen=True)
class Selection:
    """The views that started in a period and pass every filter that is not None."""

    period: Period = field(default_factory=Period)
    articles: Sequence[int] | None = None
    # Those that pass the filters on articles, as `article_filters.passing` gives them.
    passing: str | None = None
    device: str | None = None
    source: str | None = None
    referrer: str | None = None
    traits: Mapping[str, str] | None = None

    @property
    def tier(self) -> Tier:
        by_article = self.articles is not None or self.passing is not None
        by_segment = self._on_segments
        return (Tier.ARTICLE if by_article else NO_TIER) | (Tier.SEGMENT if by_segment else NO_TIER)

    @property
    def conditions(self) -> str:
        """On `facts`, with its values in `parameters`."""
        conditions = self._on_segments
        if self.articles is not None:
            conditions.append("article_id = ANY (:articles)")
        if self.passing is not None:
            conditions.append(_AMONG_FEW if self.passing.count(",") < FEW_ARTICLES else _AMONG_MANY)
        return " AND ".join(conditions) or "true"

    @property
    def parameters(self) -> dict[str, Any]:
        return vars(self) | {
            "articles": list(self.articles or ()),
            "traits": msgspec.json.encode(self.traits).decode(),
        }

    @property
    def _on_segments(self) -> list[str]:
        return [sql for name, sql in _ON_SEGMENTS.items() if getattr(self, name) is not None]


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
    return Grouping(tier, f"lower(coalesce({column}, '') {UNICODE})", column, joins)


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
