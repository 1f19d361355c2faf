"""The values that a site's filters can take."""

from sqlalchemy import Connection, func, select

from ...core import dimensions
from ...core.dimensions import Dimension, Kept
from ..tables import articles, segments
from . import selections

_MOST = 300


def of(connection: Connection, site_id: int) -> dict[str, list[str]]:
    """The commonest of each dimension, in alphabetical order."""

    def commonest(dimension: Dimension) -> list[str]:
        holder = articles if dimension.kept is Kept.ON_ARTICLE else segments
        rows, value = selections.each_value(dimension, holder, holder)
        named = select(value.label("name")).select_from(rows).where(holder.c.site_id == site_id)
        name = named.subquery().c.name
        query = select(func.min(name)).where(name != "").group_by(selections.folded(name))
        found = connection.scalars(query.order_by(func.count().desc()).limit(_MOST))
        return sorted(found, key=str.casefold)

    return {name: commonest(dimension) for name, dimension in dimensions.ALL.items()}
