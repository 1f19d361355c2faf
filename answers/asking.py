"""One site at one moment, and the way from a question to a selection of its views."""

import contextlib
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from sqlalchemy import Engine, func, select

from ..core import periods, texts, urls
from ..core.errors import DwellError, NotFoundError
from ..core.periods import Period
from ..core.sites import Site
from ..store.postgres import database
from ..store.publishers import article_filters, articles
from ..store.totals import rollups, selections
from ..store.totals.selections import Grouping, Selection
from .questions import MAX_LIMIT, Page, Question

Answer = dict[str, Any]

# For a download, which must not stop short.
EVERYTHING = 2**31

T = TypeVar("T")
_LATELY = weakref.WeakKeyDictionary[Engine, dict[object, tuple[float, object]]]()


@dataclass(frozen=True)
class Asking(rollups.Rollups):
    _answered: dict[str, Any] = field(default_factory=dict)

    def _once(self, work: Callable[..., T], *arguments: object) -> T:
        """A page's parts ask some of the same things, which cannot change within a snapshot."""
        if (key := f"{work.__name__}{arguments}") not in self._answered:
            self._answered[key] = work(*arguments)
        return self._answered[key]

    def whole(self, selection: Selection) -> rollups.Totals:
        return self._once(super().whole, selection)

    def lately(self, work: Callable[["Asking"], T]) -> T:
        """What `work` gives for this site, worked out afresh once a minute."""
        known = _LATELY.setdefault(self.connection.engine, {})
        expiry, result = known.get((self.site.id, work), (0, None))
        if time.monotonic() > expiry:
            result = work(self)
            known[self.site.id, work] = time.monotonic() + 60, result
        return cast(T, result)

    def select(
        self, question: Question, url: str | None = None, grouping: Grouping = selections.WHOLE
    ) -> Selection:
        """Of one article's views, if `url` is given."""
        zone, published = self.site.timezone, question.published_since
        section, author, words, device, source, referrer = (
            None if (given := getattr(question, name)) is None else _text(name, given)
            for name in ("section", "author", "q", "device", "source", "referrer")
        )
        filters = article_filters.Filters(
            section,
            author,
            " ".join((words or "").split()) or None,
            periods.moment("published_since", published, zone, self.now) if published else None,
        )
        selection = Selection(
            period=periods.parse(question.since, question.until, zone, self.now),
            articles=None if url is None else [self.article_id(url)],
            passing=self._once(article_filters.passing, self.connection, self.site.id, filters),
            device=device,
            source=source,
            referrer=referrer,
            traits=dict(map(_trait, question.trait)) if question.trait else None,
        )
        return self.during(selection, selection.period, grouping)

    def during(self, selection: Selection, period: Period, grouping: Grouping) -> Selection:
        return replace(selection, period=self.covered(period, selection.tier | grouping.tier))

    def before(self, selection: Selection, grouping: Grouping = selections.WHOLE) -> Selection:
        """The same views in the period before."""
        period = periods.before(selection.period, self.site.timezone, self.now)
        return self.during(selection, period, grouping)

    def article_id(self, url: str) -> int:
        normal, as_given = urls.either_name(url, self.site)
        # A listed URL finds its article, even one stored under other rules for URLs.
        names = [(as_given, None), (normal, as_given)]
        exact, other = self._once(articles.find, self.connection, self.site.id, names)
        found = exact or other
        if not found:
            raise NotFoundError(
                f"{self.site.name} has no article {url[:200]}. "
                "List those it has with: dwellctl top --since all"
            )
        return found.id

    def scope(self, period: Period) -> Answer:
        return {"site": self.site.name} | self.range(period)

    def range(self, period: Period) -> Answer:
        return {"since": self.local(period.since), "until": self.local(period.until)}

    def local(self, moment: datetime | None) -> str | None:
        return moment and moment.astimezone(self.site.timezone).isoformat(timespec="seconds")

    def headings(self, ids: list[int]) -> dict[int, Answer]:
        return {
            article: {
                "url": heading.url,
                "article_id": heading.cms_id,
                "title": heading.title,
                "author": heading.author,
                "section": heading.section,
                "published_at": self.local(heading.published_at),
            }
            for article, heading in articles.headings(self.connection, ids).items()
        }


@contextlib.contextmanager
def about(engine: Engine, site: Site, timeout_seconds: float = 0) -> Iterator[Asking]:
    """A statement that outlasts the timeout is cancelled. 0 is no limit."""
    with database.snapshot(engine) as connection:
        timeout = func.set_config("statement_timeout", f"{timeout_seconds * 1000:.0f}", True)
        # The best plan depends on the range, so one made for an earlier question will not do.
        planning = func.set_config("plan_cache_mode", "force_custom_plan", True)
        connection.execute(select(timeout, planning))
        yield Asking(connection, site, datetime.now(UTC))


def ranking(page: Page) -> rollups.Ranking:
    order = {"dwell": "dwell_mean", "engaged": "engaged_mean"}.get(page.sort, page.sort)
    if order not in rollups.ORDERS:
        raise DwellError(f"sort is {page.sort[:60]!r}. Choose from {', '.join(rollups.ORDERS)}.")
    if not 0 <= page.offset < EVERYTHING:
        raise DwellError(f"offset is {page.offset}. Give a number from 0 up.")
    return rollups.Ranking(order, checked_limit(page.limit), page.offset)


def checked_limit(limit: int) -> int:
    if not (1 <= limit <= MAX_LIMIT or limit == EVERYTHING):
        raise DwellError(f"limit is {limit}. Give a number from 1 to {MAX_LIMIT:,}.")
    return limit


def _text(name: str, given: str) -> str:
    if len(given) > texts.TITLE or "\0" in given:
        raise DwellError(f"{name} must be text of {texts.TITLE} characters at most.")
    return given.strip()


def _trait(given: str) -> tuple[str, str]:
    name, _, value = _text("trait", given).partition("=")
    if not (name and value):
        raise DwellError(f"trait is {given[:60]!r}. Give NAME=VALUE, as in subscriber=yes")
    return name.strip(), value.strip()
