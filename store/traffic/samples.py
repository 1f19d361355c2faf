"""The views that a mode mixture is fitted on and applies to: scored, and not bounces."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, Row, func, or_, select

from ..tables import views
from .views import MEASURES, SETTLED_AFTER

_STAYED = views.c.bounce == 0
_BATCH = 50_000


def balanced(connection: Connection, size: int, seed: int, site_id: int | None) -> Sequence[Row]:
    """Settled views, taken in turn from each site, and within a site from each device.

    When one has no more, the others make up the size.
    """
    settled = or_(views.c.seen_at.is_(None), views.c.seen_at < func.now() - SETTLED_AFTER)
    shuffled = func.uuid_hash_extended(views.c.id, seed)
    turn = func.row_number().over(partition_by=views.c["site_id", "device"], order_by=shuffled)
    by_device = select(*views.c["site_id", "device", "article_id", *MEASURES], turn.label("turn"))
    wanted = by_device.where(_STAYED, settled, *([views.c.site_id == site_id] if site_id else []))
    ranked = wanted.subquery().c
    by_site = func.row_number().over(partition_by=ranked.site_id, order_by=ranked["turn", "device"])
    query = select(ranked).where(ranked.turn <= size).order_by(by_site, ranked.site_id)
    return connection.execute(query.limit(size)).all()


def every(connection: Connection) -> Iterator[Sequence[Row]]:
    """The measures of them all, a batch at a time."""
    query = select(*views.c[MEASURES]).where(_STAYED).execution_options(yield_per=_BATCH)
    return connection.execute(query).partitions()
