"""The views that models learn from, and the mark that says which of them a model has seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Engine,
    Row,
    Select,
    Text,
    cast,
    false,
    func,
    select,
    update,
)

from ..postgres import locks
from ..tables import installation, views
from .views import SETTLED_AFTER


@dataclass(frozen=True)
class Watermark:
    """Covers the views written up to a generation that had settled by a time."""

    generation: int
    settled_by: datetime

    @property
    def covers(self) -> ColumnElement[bool]:
        settled = views.c.seen_at.is_(None) | (views.c.seen_at <= self.settled_by)
        return (views.c.generation <= self.generation) & settled


def take_watermark(engine: Engine, now: datetime) -> Watermark:
    """Every view that this covers is committed, and every later write has a later generation.

    A mark on a sequence or a clock would skip the transactions that commit late.
    """
    with engine.begin() as connection:
        locks.pause_scoring(connection)
        advance = update(installation).values(generation=installation.c.generation + 1)
        ended = connection.execute(advance.returning(installation.c.generation - 1)).scalar_one()
    return Watermark(ended, now - SETTLED_AFTER)


@dataclass(frozen=True)
class TrainingViews:
    """A site's settled views that are not gated. Fresh ones are those beyond the `known` mark."""

    connection: Connection
    site_id: int
    mark: Watermark
    known: Watermark | None

    def fresh(self) -> Iterator[Sequence[Row]]:
        return self._rows(self._query().where(~self._known))

    def recent(self, window: timedelta) -> Iterator[Sequence[Row]]:
        """The views within a window that ends at the newest."""
        return self._rows(self._within(window))

    def replay(self, window: timedelta, count: int) -> Iterator[Sequence[Row]]:
        """A sample of the recent views that are not fresh. Each generation draws another."""
        luck = func.uuid_hash_extended(views.c.id, self.mark.generation)
        return self._rows(self._within(window).where(self._known).order_by(luck).limit(count))

    @property
    def _known(self) -> ColumnElement[bool]:
        return self.known.covers if self.known else false()

    def _query(self) -> Select:
        return select(
            func.uuid_hash_extended(views.c.id, 0).label("id"),
            views.c.article_id,
            cast(func.date_part("epoch", views.c.started_at), Double).label("time"),
            views.c.dwell,
            (~self._known).label("fresh"),
            func.encode(func.uuid_send(views.c.reader), "hex").label("reader"),
            views.c.device,
            views.c.source,
            cast(views.c.traits, Text).label("traits"),
        ).where(views.c.site_id == self.site_id, ~views.c.gated, self.mark.covers)

    def _within(self, window: timedelta) -> Select:
        # A view dated in the future must not take the window with it.
        happened = views.c.started_at <= self.mark.settled_by + timedelta(days=1)
        latest = func.max(views.c.started_at)
        newest = self._query().with_only_columns(func.coalesce(latest.filter(happened), latest))
        return self._query().where(
            views.c.started_at >= newest.correlate(None).scalar_subquery() - window
        )

    def _rows(self, query: Select) -> Iterator[Sequence[Row]]:
        return self.connection.execute(query, execution_options={"yield_per": 50_000}).partitions()
