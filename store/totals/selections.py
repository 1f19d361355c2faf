"""Which of a site's views a question is about, and how they are grouped."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    FromClause,
    Integer,
    Text,
    any_,
    bindparam,
    cast,
    func,
    literal_column,
    null,
    select,
    true,
)
from sqlalchemy.dialects.postgresql import JSONB, array

from ...core import dimensions
from ...core.dimensions import AUTHOR, TRAIT, Dimension, Kept
from ...core.periods import Period
from ..tables import articles, segments
from .counters import Tier

FEW_ARTICLES = 2000


class Filters(NamedTuple):
    """Which filters a selection has, without their values. It decides the statement."""

    dimensions: tuple[Dimension, ...]
    has_articles: bool
    passing: str | None  # "few" or "many"

    def on(self, facts: FromClause, *, segments_first: bool = False) -> list[ColumnElement[bool]]:
        """The conditions. For very many rollups, settle first which segments pass."""
        holder = segments if segments_first else facts
        conditions: list[ColumnElement[bool]] = [
            _has_value(dimension, holder) for dimension in self.dimensions
        ]
        if segments_first and conditions:
            wanted = select(segments.c.id).filter_by(site_id=bindparam("site")).where(*conditions)
            conditions = [facts.c.segment.in_(wanted).is_(true())]
        article = facts.c.article_id
        if self.has_articles:
            conditions.append(article == any_(bindparam("articles")))
        # A few articles' rollups are read by index. For many, IS TRUE makes it one pass and a hash.
        if self.passing == "few":
            conditions.append(article == any_(bindparam("passing")))
        elif self.passing:
            passing = cast(bindparam("passing", type_=Text), ARRAY(BigInteger))
            conditions.append(article.in_(select(func.unnest(passing))).is_(true()))
        return conditions


@dataclass(frozen=True)
class Selection:
    """The views that started in a period and pass every filter that is given."""

    period: Period = field(default_factory=Period)
    articles: Sequence[int] | None = None
    # Those that pass the filters on articles, as `article_filters.passing` gives them.
    passing: str | None = None
    # For dimensions of views. An empty text matches what has no value. Traits are a mapping.
    values: Mapping[Dimension, Any] = field(default_factory=dict)

    @property
    def filters(self) -> Filters:
        size = self.passing and ("few" if self.passing.count(",") < FEW_ARTICLES else "many")
        return Filters(tuple(self.values), self.articles is not None, size)

    @property
    def parameters(self) -> dict[str, Any]:
        given = {f"wanted_{dimension.name}": value for dimension, value in self.values.items()}
        return given | {"articles": list(self.articles or ()), "passing": self.passing}


class Group(NamedTuple):
    rows: FromClause  # the facts, joined to whatever the key needs
    key: ColumnElement[Any]
    name: ColumnElement[Any] = cast(null(), Text)


@dataclass(frozen=True)
class Grouping:
    of: Callable[[FromClause], Group]
    by_article: bool = False
    dimension: Dimension | None = None  # of views
    pages_apart: bool = False  # whether pages and broken links are ranked as lists of their own


def dimensions_of(filters: Filters, grouping: Grouping) -> set[Dimension]:
    return {*filters.dimensions, *filter(None, [grouping.dimension])}


def tier(filters: Filters, grouping: Grouping) -> Tier:
    """What rollups must be split by to answer this. They may not be kept."""
    used = dimensions_of(filters, grouping)
    alone = any(dimension.kept is Kept.ALONE for dimension in used)
    by_article = grouping.by_article or filters.has_articles or filters.passing is not None
    return Tier(Tier.ARTICLE * by_article | Tier.SEGMENT * (len(used) > alone) | Tier.ALONE * alone)


def folded(text: ColumnElement[Any]) -> ColumnElement[str]:
    """Text in lower case, whatever the database's locale. In C, lower() knows only ASCII."""
    return func.lower(func.coalesce(text, "", type_=Text).collate("pg_c_utf8"))


def value_of(dimension: Dimension, rows: FromClause) -> ColumnElement[Any]:
    """A dimension with one value, in views, segments or articles."""
    if dimension not in dimensions.without_column():
        return rows.c[dimension.name]
    return func.coalesce(rows.c.dimensions[dimension.name].astext, dimension.default, type_=Text)


def each_value(
    dimension: Dimension, holder: FromClause, rows: FromClause
) -> tuple[FromClause, ColumnElement[Any]]:
    """The rows, repeated for each value that `holder` among them has, and that value."""
    if dimension is AUTHOR:
        names = func.unnest(holder.c.authors).table_valued("name").render_derived()
        return rows.join(names, true()), names.c.name
    if dimension is TRAIT:
        pairs = func.jsonb_each_text(holder.c.traits).table_valued("key", "value")
        return rows.join(pairs, true()), func.concat(pairs.c.key, "=", pairs.c.value)
    return rows, value_of(dimension, holder)


@functools.cache
def by(dimension: Dimension) -> Grouping:
    on_article = dimension.kept is Kept.ON_ARTICLE

    def group(facts: FromClause) -> Group:
        rows = facts.join(articles, articles.c.id == facts.c.article_id) if on_article else facts
        rows, name = each_value(dimension, articles if on_article else facts, rows)
        return Group(rows, name if dimension is TRAIT else folded(name), name)

    return Grouping(group, on_article, None if on_article else dimension)


def _has_value(dimension: Dimension, facts: FromClause) -> ColumnElement[bool]:
    name = f"wanted_{dimension.name}"
    if dimension is TRAIT:
        return facts.c.traits.contains(bindparam(name, type_=JSONB))
    return func.coalesce(value_of(dimension, facts), "") == folded(bindparam(name, type_=Text))


def _position(facts: FromClause) -> ColumnElement[int]:
    return func.width_bucket(facts.c.starts_at, bindparam("edges"), type_=Integer) - 1


WHOLE = Grouping(lambda facts: Group(facts, literal_column("0")))
BY_ARTICLE = Grouping(
    lambda facts: Group(facts, facts.c.article_id), by_article=True, pages_apart=True
)
BY_TIME = Grouping(lambda facts: Group(facts, _position(facts)))
BY_ARTICLE_AND_TIME = Grouping(
    lambda facts: Group(facts, array([facts.c.article_id, _position(facts)])), by_article=True
)
