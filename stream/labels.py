"""Anyone can send a beacon, so the new names that beacons bring in each day are limited."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from sqlalchemy import Engine

from ..core import dimensions
from ..core.dimensions import REFERRER, Dimension, Kept, Limit
from ..store.intake import allowances
from ..store.postgres.batches import Columns
from ..store.traffic import erasure

OTHER = "other"

# A site's id, and a name.
Label = tuple[int, str]


class Labels:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._allowed: defaultdict[str, dict[Label, bool]] = defaultdict(dict)

    def __len__(self) -> int:
        return sum(map(len, self._allowed.values()))

    def limit(self, columns: Columns, day: date | None) -> Columns:
        """Put "other" for each name past that day's limit. With no day, every name is taken."""
        sites = columns["site_id"]
        limited = dict(columns)
        for dimension in dimensions.of_views():
            if dimension.limit:
                limited |= self._within_limit(dimension, dimension.limit, limited, day)
        if any(columns["traits"]):
            rows = list(zip(sites, self._remembered_traits(columns), strict=True))
            limited["traits"] = self._traits(rows, day)
        return limited

    def _within_limit(
        self, dimension: Dimension, limit: Limit, columns: Columns, day: date | None
    ) -> Columns:
        """The column that holds the dimension, if any of its values has to change."""
        name, in_column = dimension.name, dimension.kept is Kept.IN_COLUMN
        held = columns[name if in_column else "dimensions"]
        if not any(held):
            return {}
        values = held if in_column else [each.get(name) if each else None for each in held]
        given = set(zip(columns["site_id"], values, strict=True))
        # A referrer on the site itself is an article's URL, and counts as the site's host.
        named = (p for p in given if p[1] and not (dimension is REFERRER and "/" in p[1]))
        if not (refused := self._refused(limit.plural, day, named)):
            return {}
        rows = zip(held, zip(columns["site_id"], values, strict=True), strict=True)
        if in_column:
            return {name: [OTHER if pair in refused else old for old, pair in rows]}
        return {"dimensions": [old | {name: OTHER} if p in refused else old for old, p in rows]}

    def _remembered_traits(self, columns: Columns) -> Sequence[dict[str, str] | None]:
        """A forgotten reader's traits must not come back as labels."""
        known = self._allowed["trait values"]
        rows = zip(columns["site_id"], columns["traits"], strict=True)
        pairs = {(site, *pair) for site, traits in rows if traits for pair in traits.items()}
        if all((site, f"{name}={value}") in known for site, name, value in pairs):
            return columns["traits"]
        with self._engine.connect() as connection:
            forgotten = erasure.forgotten_views(connection, columns)
        views = zip(columns["id"], columns["traits"], strict=True)
        return [None if view in forgotten else traits for view, traits in views]

    def _traits(self, rows: list[tuple[int, dict[str, str] | None]], day: date | None) -> list:
        given = {(site, *pair) for site, traits in rows if traits for pair in traits.items()}
        names = self._refused("trait names", day, ((site, name) for site, name, _ in given))
        named = (
            (site, f"{name}={value}") for site, name, value in given if (site, name) not in names
        )
        values = self._refused("trait values", day, named)

        def kept(site: int, name: str, value: str) -> tuple[str, str]:
            if (site, name) in names:
                return OTHER, OTHER
            return name, OTHER if (site, f"{name}={value}") in values else value

        if not (names or values):
            return [traits for _, traits in rows]
        return [
            traits and dict(kept(site, *pair) for pair in traits.items()) for site, traits in rows
        ]

    def _refused(self, kind: str, day: date | None, given: Iterable[Label]) -> set[Label]:
        wanted, allowed = set(given), self._allowed[kind]
        new = defaultdict(list)
        for site, name in wanted - allowed.keys():
            new[site].append(name)
        for site, names in new.items():
            with self._engine.begin() as connection:
                admitted = allowances.admit(connection, site, kind, day, names)
            allowed.update(((site, name), name in admitted) for name in names)
        return {label for label in wanted if not allowed[label]}
