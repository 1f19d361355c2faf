"""Reading the rollups."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection

from ...core.errors import DwellError
from ...core.modes import MODES
from ...core.periods import GRAIN, Period, midnight
from ...core.sites import Site
from .. import sql
from ..publishers import sites
from ..traffic import views
from . import counters, selections, sums
from .counters import KEPT_TIERS, NOTHING, Counters, Tier
from .selections import Grouping, Selection

_OPEN_SUMS = ("views", "scored", *MODES)
_OF_OPEN_VIEWS = (*_OPEN_SUMS, "reach_bins")


@dataclass(frozen=True)
class Totals:
    key: Any = None  # as the grouping has it
    name: str | None = None
    held: Counters = field(default_factory=lambda: NOTHING)  # every view, as last seen
    open: Counters = field(default_factory=lambda: NOTHING)  # those of them that are still open
    listed: int = 0  # how many groups its list has, on all pages

    @classmethod
    def sum_of(cls, key: Any, parts: Sequence["Totals"]) -> "Totals":
        held = {name: sum(part.held[name] for part in parts) for name in counters.SUMS}
        still_open = {name: sum(part.open[name] for part in parts) for name in _OPEN_SUMS}
        return cls(key, None, held, still_open)

    @functools.cached_property
    def closed(self) -> Counters:
        return {n: self.held[n] - self.open[n] for n in _OF_OPEN_VIEWS if n in self.held}

    @property
    def is_page(self) -> bool:
        """Whether it is a front page or a section list, rather than an article."""
        return counters.is_page(self.held)


@dataclass(frozen=True)
class Ranking:
    order: str = "views"  # one of sums.ORDERS, from the highest down
    limit: int = 2**31
    offset: int = 0


@dataclass(frozen=True)
class Rollups:
    """One site's, at one moment. The connection should hold a snapshot."""

    connection: Connection
    site: Site
    now: datetime

    def whole(self, selection: Selection) -> Totals:
        """The totals of all the selected views, histograms included."""
        return next(iter(self._totals(selection, selections.WHOLE, counters.ALL)), Totals())

    def grouped(
        self,
        selection: Selection,
        grouping: Grouping,
        ranking: Ranking | None = None,
        summed: Sequence[str] = counters.SUMS,
    ) -> list[Totals]:
        return self._totals(selection, grouping, summed, ranking)

    def over_time(
        self, selection: Selection, edges: list[datetime], grouping: Grouping = selections.BY_TIME
    ) -> list[Totals]:
        """Totals by interval, keyed by the position of the edge at which each starts."""
        by_day = all(edge == midnight(edge, self.site.timezone) for edge in edges[1:])
        return self._totals(selection, grouping, counters.SUMS, by_day=by_day, edges=edges)

    def extent(self, articles: Sequence[int] | None = None) -> Period:
        """The quarters from the first view to the last: of these articles, or else of the site."""
        parameters = {
            "site": self.site.id,
            "tier": 0 if articles is None else int(Tier.ARTICLE),
            "articles": list(articles or [0]),
        }
        first, last = self.connection.execute(sql.statement("extent"), parameters).one()
        return Period(first, last and last + GRAIN)

    def last_view(self) -> datetime | None:
        """When the latest view started, to the quarter of an hour."""
        until = self.extent().until
        return until and until - GRAIN

    def covered(self, selection: Selection, grouping: Grouping = selections.WHOLE) -> Period:
        """A selection's period, rounded out to whole days where it would need pruned views.

        Raises if even those days' rollups cannot answer it.
        """
        period, tier = selection.period, selections.tier(selection.filters, grouping)
        blurred = self._blurred_days(period) if tier in (Tier.SEGMENT, Tier.ALONE) else []
        if tier in KEPT_TIERS and not blurred:
            return period
        if blurred and tier == Tier.ALONE:
            (used,) = selections.dimensions_of(selection.filters, grouping)
            raise DwellError(
                f"Articles were removed from the pruned day {max(blurred):%Y-%m-%d}, whose totals "
                f"by {used.name} are no longer known. Ask about later days."
            )
        horizon = sites.pruned_before(self.connection, self.site.id)
        if horizon and period.bounds[0] < horizon and tier | Tier.DAY not in KEPT_TIERS:
            used = selections.dimensions_of(selection.filters, grouping)
            names = sorted(each.name for each in used) + ["article"] * (Tier.ARTICLE in tier)
            day = horizon.astimezone(self.site.timezone).date()
            raise DwellError(
                f"Views from before {day} were pruned, and their totals are not kept by "
                f"{' and '.join(names)} together. Ask since {day}, or for one of these at a time."
            )
        since, until, zone = period.since, period.until, self.site.timezone
        return Period(
            midnight(since, zone) if horizon and since and since < horizon else since,
            midnight(until - GRAIN, zone, 1) if horizon and until and until < horizon else until,
        )

    def _blurred_days(self, period: Period) -> list[datetime]:
        (since, until), zone = period.bounds, self.site.timezone
        days = (day.astimezone(zone) for day in sites.blurred_days(self.connection, self.site.id))
        return [day for day in days if day < until and since < midnight(day, zone, 1)]

    def _totals(
        self,
        selection: Selection,
        grouping: Grouping,
        summed: Sequence[str],
        ranking: Ranking | None = None,
        *,
        by_day: bool = True,
        edges: list[datetime] | None = None,
    ) -> list[Totals]:
        ranking = ranking or Ranking()
        statement = sums.statement(selection.filters, grouping, tuple(summed), ranking.order)
        by_day &= selections.tier(selection.filters, grouping) | Tier.DAY in KEPT_TIERS
        parameters = {
            **selection.parameters,
            **self._spans(selection.period, by_day),
            **views.open_window(self.now),
            "site": self.site.id,
            "edges": edges,
            "offset": ranking.offset,
            "end": ranking.offset + ranking.limit,
        }
        found = []
        for row in self.connection.execute(statement, parameters):
            held, still_open = msgspec.json.decode(row.held), msgspec.json.decode(row.open or "{}")
            found.append(Totals(held["key"], held["name"], held, still_open or NOTHING, row.listed))
        return found

    @functools.cached_property
    def _has_its_days(self) -> bool:
        """Until a change of zone is complete, answers come from quarters and rows alone."""
        return sites.has_its_days(self.connection, self.site)

    def _spans(self, period: Period, by_day: bool) -> dict[str, datetime]:
        """The period, and the whole days within it."""
        (since, until), zone = period.bounds, self.site.timezone
        days_since = days_until = until
        if by_day and self._has_its_days:
            if self.now < until <= self.now + GRAIN:  # nothing has started later today
                until = midnight(until - GRAIN, zone, 1)
            days_since = min(midnight(since - GRAIN, zone, 1), until)
            days_until = max(midnight(until, zone), days_since)
        return {"since": since, "until": until, "days_since": days_since, "days_until": days_until}
