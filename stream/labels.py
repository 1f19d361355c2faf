"""Anyone can send a beacon, so the new names that beacons bring in each day are limited."""

import functools
import hashlib
import json
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Engine

from ..core import dimensions
from ..core.dimensions import REFERRER, Dimension, Kept, Limit
from ..store.intake import allowances
from ..store.postgres.batches import Columns
from ..store.traffic import erasure, views
from .recurrence import Recurrence

OTHER = "other"
_MOST_CUT = 20_000

# A site's id, and a name.
Label = tuple[int, str]
Traits = tuple[tuple[str, str], ...]


class _View(NamedTuple):
    id: UUID
    seq: int
    site_id: int
    traits: Traits


class Labels:
    def __init__(self, engine: Engine, recurrence: Recurrence) -> None:
        self._engine, self._recurrence = engine, recurrence
        self._allowed: defaultdict[str, dict[Label, bool]] = defaultdict(dict)
        self._cut: OrderedDict[UUID, _View] = OrderedDict()  # stored without some of their traits
        self._to_mend: set[UUID] = set()  # views whose names have found room since

    def __len__(self) -> int:
        return sum(map(len, self._allowed.values()))

    def forget_known(self) -> None:
        self._allowed.clear()

    def limit(self, columns: Columns, day: date | None) -> Columns:
        """Put "other" for each name past that day's limit. With no day, every name is taken."""
        limited = dict(columns)
        for dimension in dimensions.of_views():
            if dimension.limit:
                limited |= self._within_limit(dimension, dimension.limit, limited, day)
        if any(columns["traits"]):
            traits = (tuple(each.items()) if each else () for each in self._remembered(columns))
            given = map(_View, columns["id"], columns["seq"], columns["site_id"], traits)
            limited["traits"] = self._traits(list(given), day)
        return limited

    def mend(self, day: date) -> None:
        """Give stored views the traits that were refused until they had recurred."""
        while waiting := [self._cut.pop(view) for view in self._to_mend & self._cut.keys()]:
            self._to_mend.clear()
            mended = zip(waiting, self._traits(waiting, day), strict=True)
            rows = [{"id": view.id, "seq": view.seq, "traits": traits} for view, traits in mended]
            views.set_traits(self._engine, rows)
        self._to_mend.clear()

    def _within_limit(
        self, dimension: Dimension, limit: Limit, columns: Columns, day: date | None
    ) -> Columns:
        """The column that holds the dimension, if any of its values has to change."""
        name, in_column = dimension.name, dimension.kept is Kept.IN_COLUMN
        held = columns[name if in_column else "dimensions"]
        if not any(held):
            return {}
        values = held if in_column else [each.get(name) if each else None for each in held]
        given = list(zip(columns["site_id"], values, strict=True))
        # A referrer on the site itself is an article's URL, and counts as the site's host.
        named = {p for p in set(given) if p[1] and not (dimension is REFERRER and "/" in p[1])}
        brought = zip(given, columns["id"], strict=True)
        if not (refused := self._refused(limit.plural, day, named, brought)):
            return {}
        rows = zip(held, given, strict=True)
        if in_column:
            return {name: [OTHER if pair in refused else old for old, pair in rows]}
        return {"dimensions": [old | {name: OTHER} if p in refused else old for old, p in rows]}

    def _remembered(self, columns: Columns) -> Sequence[dict[str, str] | None]:
        """A forgotten reader's traits must not come back as labels."""
        known = self._allowed["trait combinations"]
        rows = zip(columns["site_id"], columns["traits"], strict=True)
        given = {(site, tuple(traits.items())) for site, traits in rows if traits}
        if all((site, _combination(traits)) in known for site, traits in given):
            return columns["traits"]
        with self._engine.connect() as connection:
            forgotten = erasure.forgotten_views(connection, columns)
        rows = zip(columns["id"], columns["traits"], strict=True)
        return [None if view in forgotten else traits for view, traits in rows]

    def _traits(self, given: list[_View], day: date | None) -> list[dict[str, str] | None]:
        # What is kept of each site's distinct traits.
        kept = {view[2:]: view.traits for view in given if view.traits}

        def refused(kind: str, names_in: Callable[[Traits], Iterable[str]]) -> set[Label]:
            labels = {key: [(key[0], n) for n in names_in(traits)] for key, traits in kept.items()}
            brought = ((label, v.id) for v in given for label in labels.get(v[2:], ()))
            return self._refused(kind, day, set().union(*labels.values()), brought)

        def put_other(change: Callable[[int, str, str], tuple[str, str]]) -> None:
            for key, traits in kept.items():
                kept[key] = tuple(dict(change(key[0], *pair) for pair in traits).items())

        if names := refused("trait names", lambda traits: (n for n, v in traits)):
            put_other(lambda site, n, v: (OTHER, OTHER) if (site, n) in names else (n, v))
        if values := refused("trait values", lambda traits: map("=".join, traits)):
            put_other(lambda site, n, v: (n, OTHER if (site, f"{n}={v}") in values else v))
        if whole := refused("trait combinations", lambda traits: [_combination(traits)]):
            past = (key for key, traits in kept.items() if (key[0], _combination(traits)) in whole)
            kept |= dict.fromkeys(past, ((OTHER, OTHER),))
        if names or values or whole:
            self._cut |= {v.id: v for v in given if v.traits and kept[v[2:]] != v.traits}
            while len(self._cut) > _MOST_CUT:
                self._cut.popitem(last=False)
        return [dict(kept[view[2:]]) if view.traits else None for view in given]

    def _refused(
        self, kind: str, day: date | None, wanted: set[Label], brought: Iterable[tuple[Label, UUID]]
    ) -> set[Label]:
        allowed = self._allowed[kind]
        if not (doubtful := {label for label in wanted if not allowed.get(label)}):
            return set()
        counted = (pair for pair in brought if pair[0] in doubtful)
        recurring = self._recurrence.count(kind, counted) if day else {}
        asking = defaultdict(list)
        for site, name in (doubtful - allowed.keys()) | recurring.keys():
            asking[site].append(name)
        for site, names in asking.items():
            first = {name for name in names if (site, name) in recurring}
            with self._engine.begin() as connection:
                admitted = allowances.admit(connection, site, kind, day, names, first)
            allowed.update(((site, name), name in admitted) for name in names)
        self._to_mend.update(*(ids for label, ids in recurring.items() if allowed[label]))
        return {label for label in doubtful if not allowed[label]}


@functools.lru_cache(maxsize=10_000)
def _combination(traits: Traits) -> str:
    """The same as Postgres's md5(traits::text), by which unused labels are found."""
    ordered = sorted(traits, key=lambda pair: (len(pair[0].encode()), pair[0].encode()))
    text = json.dumps(dict(ordered), ensure_ascii=False)
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
