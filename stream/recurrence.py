"""Names that found no room, and the views that brought them. Real names recur, and junk seldom."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import TypeVar
from uuid import UUID

VIEWS = 3
_MOST_NAMES = 50_000

Name = TypeVar("Name", bound=Hashable)


class Recurrence:
    def __init__(self) -> None:
        self._views: OrderedDict[Hashable, set[UUID]] = OrderedDict()

    def count(self, kind: str, brought: Iterable[tuple[Name, UUID]]) -> dict[Name, set[UUID]]:
        """The names that enough views have now brought, with those views. They start afresh."""
        names = set()
        for name, view in brought:
            names.add(name)
            self._views.setdefault((kind, name), set()).add(view)
        enough = [name for name in names if len(self._views[kind, name]) >= VIEWS]
        recurring = {name: self._views.pop((kind, name)) for name in enough}
        while len(self._views) > _MOST_NAMES:
            self._views.popitem(last=False)
        return recurring
