"""A mix in which open views count as they are likely to end."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..store.totals import counters, readers_now
from ..store.totals.rollups import Totals
from ..store.totals.selections import Selection
from . import figures
from .contexts import Context

if TYPE_CHECKING:
    from ..models.modes.projection import Endings


def mixes(
    context: Context, selection: Selection, groups: Sequence[Totals], *, each: bool
) -> list[figures.Mix | None]:
    """The projected mix of `each` article of the selection, or of all of it as one group.

    None where there are open views, and the site has too short a past to project them from.
    """
    if not any(totals.open["scored"] for totals in groups):
        return [figures.mix(totals.closed) for totals in groups]
    from ..models.modes.projection import Progress

    endings = context.cached_for_a_minute(_endings)
    so_far = readers_now.progress(context, selection, each=each) if endings else {}

    def projected(totals: Totals) -> figures.Mix | None:
        if not totals.open["scored"]:
            return figures.mix(totals.closed)
        if not endings:
            return None
        counts = endings.expected(Progress(*so_far[totals.key])) * counters.POSTERIOR_SCALE
        sums = {m: totals.closed[m] + int(n) for m, n in zip(counters.MODES, counts, strict=True)}
        return figures.mix(sums | {"scored": totals.held["scored"]})

    return [projected(totals) for totals in groups]


def _endings(context: Context) -> "Endings | None":
    import numpy as np

    from ..models.modes.projection import ENOUGH_VIEWS, Endings, Progress

    past = np.array(readers_now.endings(context.connection, context.site.id, context.now))
    return Endings(Progress(*past.T[:3]), past[:, 3:]) if len(past) >= ENOUGH_VIEWS else None
