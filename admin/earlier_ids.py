"""Finding rows that were imported while the site had another time zone, or fewer hosts.

Both enter a row's id: the zone through its start, and the hosts through its source.
"""

from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

from sqlalchemy import Engine

from ..core.sites import Site
from ..store.corrections import imports
from ..store.postgres.batches import Columns, take
from ..store.traffic import views
from . import view_ids

_PROBED_ROWS = 20


class EarlierIds:
    def __init__(self, engine: Engine, site: Site, earliest: datetime, latest: datetime) -> None:
        self._engine, self._site = engine, site
        with engine.connect() as connection:
            self._listed, self._unlisted = views.any_imported(connection, site.id, earliest, latest)
            self._zones = {row.timezone for row in imports.listing(connection, site.id)}

    def probe(self, batch: Columns) -> None:
        """An import that is not listed left no note of its zone, so each is tried on a few rows."""
        rows = [row for row, given in enumerate(batch["view"]) if not given]
        if not (self._unlisted and rows and batch["has_local_times"][0]):
            return
        for end in rows[:_PROBED_ROWS], rows[-_PROBED_ROWS:]:
            sample = take(batch, end)
            readings = self._readings(sample, available_timezones())
            ids = {starts: self._ids(sample, starts) for starts in readings}
            stored = self._stored(view for each in ids.values() for one in each for view in one)
            for starts, zones in readings.items():
                if all(stored.intersection(row) for row in zip(*ids[starts], strict=True)):
                    self._zones.update(zones)

    def as_stored(self, batch: Columns, ids: list[str]) -> list[str]:
        """The ids, with that under which a row is already stored in the place of its own."""
        if not (self._listed or self._unlisted) or all(batch["view"]):
            return ids
        zones = self._zones - {self._site.timezone.key} if batch["has_local_times"][0] else ()
        if not zones and batch["source_in_id"] == batch["source_elsewhere"]:
            return ids
        readings = {tuple(batch["started_at"]), *self._readings(batch, zones)}
        others = [each for starts in readings for each in self._ids(batch, starts)]
        stored = self._stored(view for each in others for view in each)
        return [
            next((view for view in candidates if view in stored), candidates[0])
            for candidates in zip(ids, *others, strict=True)
        ]

    def _readings(self, batch: Columns, zones: Iterable[str]) -> dict[tuple, list[str]]:
        """The rows' starts as each zone would have read them, and the zones that agree on those."""
        clock = [datetime.fromtimestamp(at, self._site.timezone) for at in batch["started_at"]]
        ends = [min(clock), max(clock), *clock[:: len(clock) // 200 + 1]]
        alike: dict[tuple, list[str]] = {}
        for name in zones:
            alike.setdefault(tuple(map(ZoneInfo(name).utcoffset, ends)), []).append(name)
        return {
            tuple(time.replace(tzinfo=ZoneInfo(names[0])).timestamp() for time in clock): names
            for names in alike.values()
        }

    def _ids(self, batch: Columns, starts: tuple) -> list[list[str]]:
        """With each row's source as it is, and as it would be if its referrer were no alias."""
        variants = (
            {**batch, "started_at": starts, "source_in_id": sources}
            for sources in {tuple(batch["source_in_id"]), tuple(batch["source_elsewhere"])}
        )
        return [view_ids.of(each, view_ids.digests(each, self._site.name)) for each in variants]

    def _stored(self, ids: Iterable[str]) -> set[str]:
        with self._engine.connect() as connection:
            return views.stored_among(connection, list(set(ids)))
