"""The objects that queries return, over HTTP and in the CLI."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Engine

from ..collector import urls
from ..store import articles, database, rollups
from ..store.errors import DwellError, NotFoundError
from ..store.rollups import Counters, Period, Totals
from ..store.sites import Site
from ..store.tables import MODES
from . import periods

DEFAULT_LIMIT = 20
MAX_LIMIT = 10_000

Answer = dict[str, Any]


@dataclass(frozen=True)
class Answers:
    """One site, as one connection sees it at one moment."""

    connection: Connection
    site: Site
    now: datetime

    def article(self, url: str, since: str | None = None, until: str | None = None) -> Answer:
        period = self._period(since, until)
        (found,) = articles.find(self.connection, self.site.id, [urls.either_name(url, self.site)])
        if not found:
            raise NotFoundError(
                f"{self.site.name} has no article {url[:200]}. "
                "List those it has with: dwellctl top --since all"
            )
        totals = rollups.for_article(self.connection, self.site, found.id, period, self.now)
        return self._scope(period) | self._entries([totals])[0]

    def summary(self, since: str | None = None, until: str | None = None) -> Answer:
        period = self._period(since, until)
        totals = rollups.for_site(self.connection, self.site, period, self.now)
        return self._scope(period) | _figures(totals)

    def top(
        self,
        sort: str = "views",
        limit: int = DEFAULT_LIMIT,
        since: str | None = None,
        until: str | None = None,
    ) -> Answer:
        order = {"dwell": "dwell_mean", "engaged": "engaged_mean"}.get(sort, sort)
        if order not in rollups.ORDERS:
            raise DwellError(f"sort is {sort[:60]!r}. Choose from {', '.join(rollups.ORDERS)}.")
        _check(limit)
        since = since or periods.day_before(until, self.site.timezone, self.now)
        period = self._period(since, until)
        ranked = rollups.top(self.connection, self.site, period, self.now, order, limit)
        return self._scope(period) | {"sort": order} | self._lists(ranked, limit)

    def live(self, limit: int = DEFAULT_LIMIT) -> Answer:
        """The views that are open now, whenever they started."""
        _check(limit)
        whole_site, *ranked = rollups.open_now(self.connection, self.site, self.now)
        scope = self._scope(Period(self.now, self.now))
        return scope | _figures(whole_site) | self._lists(ranked, limit)

    def _period(self, since: str | None, until: str | None) -> Period:
        return periods.parse(since, until, self.site.timezone, self.now)

    def _scope(self, period: Period) -> Answer:
        since, until = self._local(period.since), self._local(period.until)
        return {"site": self.site.name, "since": since, "until": until}

    def _lists(self, ranked: Sequence[Totals], limit: int) -> Answer:
        """Front pages and section lists have no body, and are listed apart."""
        pages = [totals for totals in ranked if _is_page(totals.held)]
        stories = [totals for totals in ranked if not _is_page(totals.held)]
        return {"articles": self._entries(stories[:limit]), "pages": self._entries(pages[:limit])}

    def _entries(self, ranked: Sequence[Totals]) -> list[Answer]:
        headings = articles.headings(
            self.connection, [t.article_id for t in ranked if t.article_id]
        )
        entries = []
        for totals in ranked:
            heading = headings[totals.article_id or 0]
            entries.append(
                {
                    "url": heading.url,
                    "article_id": heading.cms_id,
                    "title": heading.title,
                    "author": heading.author,
                    "section": heading.section,
                    "published_at": self._local(heading.published_at),
                    **_figures(totals),
                }
            )
        return entries

    def _local(self, moment: datetime | None) -> str | None:
        return (
            moment.astimezone(self.site.timezone).isoformat(timespec="seconds") if moment else None
        )


@contextlib.contextmanager
def about(engine: Engine, site: Site) -> Iterator[Answers]:
    with database.snapshot(engine) as connection:
        yield Answers(connection, site, datetime.now(UTC))


def _check(limit: int) -> None:
    if not 1 <= limit <= MAX_LIMIT:
        raise DwellError(f"limit is {limit}. Give a number from 1 to {MAX_LIMIT:,}.")


def _is_page(counters: Counters) -> bool:
    return 2 * counters["bodiless"] > counters["views"]


def _figures(totals: Totals) -> Answer:
    held = totals.held
    closed = {name: held[name] - totals.open[name] for name in ("scored", *MODES)}
    return {
        "views": held["views"],
        "scored": closed["scored"],
        "gated": held["gated"],
        "reading_now": totals.open["views"],
        "dwell_mean": _mean(held["dwell_ms"] / 1000, held["views"]),
        "engaged_mean": _mean(held["engaged_ms"] / 1000, held["engaged_views"]),
        "depth_mean": _mean(held["depth_px"], held["depth_views"]),
        "modes": _mix(closed),
        "modes_now": _mix(totals.open),
    }


def _mean(total: float, count: int) -> float | None:
    return round(total / count, 3) if count else None


def _mix(counters: Counters) -> dict[str, float] | None:
    whole = counters["scored"] * rollups.POSTERIOR_SCALE
    return {mode: round(counters[mode] / whole, 7) for mode in MODES} if whole else None
