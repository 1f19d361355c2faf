"""One site at one moment, and the way from a question to a selection of its views."""

import contextlib
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from sqlalchemy import Engine, func, select

from ..core import dimensions, periods, texts, urls
from ..core.dimensions import TRAIT, Dimension, Kept
from ..core.errors import DwellError, NotFoundError
from ..core.periods import Period
from ..core.sites import Site
from ..store.postgres import database
from ..store.publishers import article_filters, article_names, articles
from ..store.totals import rollups, selections, sums
from ..store.totals.selections import Grouping, Selection
from .figures import Heading, Range, Scope
from .questions import MAX_LIMIT, Page, Question

# For a download, which must not stop short.
EVERYTHING = 2**31

T = TypeVar("T")
_CACHED = weakref.WeakKeyDictionary[Engine, dict[object, tuple[float, object]]]()


@dataclass(frozen=True)
class Context(rollups.Rollups):
    """What every answer is worked out in. Answers from one context agree with each other."""

    _answered: dict[str, Any] = field(default_factory=dict)

    def _once(self, work: Callable[..., T], *arguments: object) -> T:
        """A page's parts ask some of the same things, which cannot change within a snapshot."""
        if (key := f"{work.__name__}{arguments}") not in self._answered:
            self._answered[key] = work(*arguments)
        return self._answered[key]

    def whole(self, selection: Selection) -> rollups.Totals:
        return self._once(super().whole, selection)

    def cached_for_a_minute(self, work: Callable[["Context"], T]) -> T:
        """What `work` gives for this site, from this context or from a recent one."""
        known = _CACHED.setdefault(self.connection.engine, {})
        expiry, result = known.get((self.site.id, work), (0, None))
        if time.monotonic() > expiry:
            result = work(self)
            known[self.site.id, work] = time.monotonic() + 60, result
        return cast(T, result)

    def select(
        self, question: Question, url: str | None = None, grouping: Grouping = selections.WHOLE
    ) -> Selection:
        """The views that a question is about: of one article, if `url` is given."""
        zone, published = self.site.timezone, question.published_since
        filters = (
            _values(question, dimensions.that_are(Kept.ON_ARTICLE)),
            _text("q", question.q or "").split(),
            periods.moment("published_since", published, zone, self.now) if published else None,
        )
        selection = Selection(
            period=periods.parse(question.since, question.until, zone, self.now),
            articles=None if url is None else [self.article_id(url)],
            passing=self._once(article_filters.passing, self.connection, self.site.id, *filters),
            values=_values(question, dimensions.of_views()),
        )
        return self.during(selection, selection.period, grouping)

    def during(
        self, selection: Selection, period: Period, grouping: Grouping = selections.WHOLE
    ) -> Selection:
        """The same views in another period, as far as pruning lets it be told."""
        return replace(selection, period=self.covered(replace(selection, period=period), grouping))

    def before(self, selection: Selection, grouping: Grouping = selections.WHOLE) -> Selection:
        """The same views in the period before."""
        period = periods.before(selection.period, self.site.timezone, self.now)
        return self.during(selection, period, grouping)

    def article_id(self, url: str) -> int:
        normal, as_given = urls.either_name(url, self.site)
        # A listed URL finds its article, even one stored under other rules for URLs.
        names = [(as_given, None), (normal, as_given)]
        exact, other = self._once(article_names.find, self.connection, self.site.id, names)
        found = exact or other
        if not found:
            raise NotFoundError(
                f"{self.site.name} has no article {url[:200]}. "
                "List those it has with: dwellctl top --since all"
            )
        return found.id

    def scope(self, period: Period) -> Scope:
        return Scope(site=self.site.name, **vars(self.range(period)))

    def range(self, period: Period) -> Range:
        return Range(since=self.local(period.since), until=self.local(period.until))

    def local(self, moment: datetime | None) -> str | None:
        return moment and self.time(moment)

    def time(self, moment: datetime) -> str:
        """A moment as answers give it: in ISO form, in the site's zone."""
        return moment.astimezone(self.site.timezone).isoformat(timespec="seconds")

    def headings(self, ids: list[int]) -> dict[int, Heading]:
        return {
            article: Heading(
                url=row.url,
                article_id=row.cms_id,
                title=row.title,
                author=row.author,
                section=row.section,
                published_at=self.local(row.published_at),
            )
            for article, row in articles.headings(self.connection, ids).items()
        }


@contextlib.contextmanager
def of_site(engine: Engine, site: Site, timeout_seconds: float = 0) -> Iterator[Context]:
    """The site as it is now. A statement that outlasts the timeout is cancelled. 0 is no limit."""
    with database.snapshot(engine) as connection:
        timeout = func.set_config("statement_timeout", f"{timeout_seconds * 1000:.0f}", True)
        # The best plan depends on the range, so one made for an earlier question will not do.
        planning = func.set_config("plan_cache_mode", "force_custom_plan", True)
        connection.execute(select(timeout, planning))
        yield Context(connection, site, datetime.now(UTC))


def ranking(page: Page) -> rollups.Ranking:
    order = {"dwell": "dwell_mean", "engaged": "engaged_mean"}.get(page.sort, page.sort)
    if order not in sums.ORDERS:
        raise DwellError(f"sort is {page.sort[:60]!r}. Choose from {', '.join(sums.ORDERS)}.")
    if not 0 <= page.offset < EVERYTHING:
        raise DwellError(f"offset is {page.offset}. Give a number from 0 up.")
    return rollups.Ranking(order, checked_limit(page.limit), page.offset)


def checked_limit(limit: int) -> int:
    if not (1 <= limit <= MAX_LIMIT or limit == EVERYTHING):
        raise DwellError(f"limit is {limit}. Give a number from 1 to {MAX_LIMIT:,}.")
    return limit


def _values(question: Question, among: list[Dimension]) -> dict[Dimension, Any]:
    given = {each: question.filters[each.name] for each in among if each.name in question.filters}
    return {
        each: dict(map(_trait, value)) if each is TRAIT else _text(each.name, value)
        for each, value in given.items()
    }


def _text(name: str, given: str) -> str:
    if len(given) > texts.TITLE or "\0" in given:
        raise DwellError(f"{name} must be text of {texts.TITLE} characters at most.")
    return given.strip()


def _trait(given: str) -> tuple[str, str]:
    name, _, value = _text("trait", given).partition("=")
    if not (name and value):
        raise DwellError(f"trait is {given[:60]!r}. Give NAME=VALUE, as in subscriber=yes")
    return name.strip(), value.strip()
