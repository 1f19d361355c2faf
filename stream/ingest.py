"""From observations to the batch step. With no broker set, this is the collector's sink."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from uuid import UUID

import msgspec
import psycopg
from sqlalchemy import Engine, event, exc

from ..core import records
from ..core.errors import DwellError
from ..core.records import Observation
from ..store.corrections import epochs, removals
from ..store.intake import set_aside
from ..store.postgres import database
from ..store.postgres.batches import Columns
from ..store.traffic import views
from .batch import BatchStep
from .known_articles import KnownArticles
from .labels import Labels
from .recurrence import Recurrence
from .removed import Removed

WriteRecords = Callable[[Sequence[bytes]], None]

_MAX_KNOWN = 80_000
# After this, the day's limits and the articles' ballots are read again.
_KNOWN_SECONDS = 300
_CLOSE_EVERY_SECONDS = 10
_AS_FIRST_STORED = ("url", "device", "source", "referrer", "dimensions")

# Failures that one observation's own content causes. Any other is the database's, and passes.
_BAD_DATA = (exc.DataError, psycopg.DataError, DwellError)

log = logging.getLogger(__name__)


class Ingest:
    """Stores observations. A write returns once each is committed, as a view or set aside.

    If one raises, part may be stored, and the same call can safely be made again.
    """

    def __init__(self, engine: Engine, clock: Callable[[], float] = time.monotonic) -> None:
        self._engine = engine
        self._batch_step = BatchStep(engine)
        self._clock = clock
        self._epoch = -1  # the rest of what is known is set by `_start_afresh`
        self._known_until = -math.inf
        self._close_at = clock() + _CLOSE_EVERY_SECONDS
        self._closed_before = datetime.min.replace(tzinfo=UTC)
        # The database may come back as a replica or a restored copy, which lacks the newest ids.
        event.listen(engine, "invalidate", self._forget_ids)

    def write_records(self, raw_records: Iterable[bytes]) -> None:
        observations: list[Observation] = []
        for record in raw_records:
            try:
                observations += records.decode(record)
            except ValueError as error:
                self._set_aside(record, error)
        self.write(observations)

    def write(self, observations: Sequence[Observation]) -> None:
        """Store observations. Given none, it tries a write, and fails when a real one would."""
        if not observations:
            return self._twice_if_fleeting(self._batch_step.check_writable)
        try:
            self._twice_if_fleeting(lambda: self._write_all(observations))
        except _BAD_DATA as error:
            # Halve the batch until the bad one stands alone, or it would stall its partition.
            if len(observations) == 1:
                self._set_aside(next(records.encode(observations)), error)
            else:
                middle = len(observations) // 2
                self.write(observations[:middle])
                self.write(observations[middle:])
        return None

    def replay_set_aside(self) -> tuple[int, int]:
        """Try each set-aside record again. Returns how many were stored, and how many stay."""
        with self._engine.connect() as connection:
            entries = set_aside.listing(connection)
        stored = 0
        for entry in entries:
            with contextlib.suppress(ValueError, *_BAD_DATA), self._engine.begin() as connection:
                self._write_all(records.decode(set_aside.record(connection, entry.id) or b""))
                set_aside.remove(connection, entry.id)
                stored += 1
        return stored, len(entries) - stored

    def _twice_if_fleeting(self, write: Callable[[], None]) -> None:
        """Browsers do not send again, so a deadlock or a failover must not cost a refusal."""
        for is_last in False, True:
            try:
                return write()
            except database.FAILURES as error:
                self._forget_ids()
                if is_last or not database.is_fleeting(error):
                    raise
        return None

    def _forget_ids(self, *_: object) -> None:
        self._known_until = -math.inf

    def _write_all(self, observations: Sequence[Observation]) -> None:
        if observations:
            self._close_silent_views(observations[-1].seen_at)
        while observations:
            try:
                return self._write_in_epoch(observations)
            except epochs.OutdatedError:
                self._forget_ids()
        return None

    def _write_in_epoch(self, given: Sequence[Observation]) -> None:
        if (
            self._clock() > self._known_until
            or len(self._articles) + len(self._labels) > _MAX_KNOWN
        ):
            self._start_afresh()
        if observations := self._removed.left_out_of(given):
            day = datetime.fromtimestamp(max(each.seen_at for each in observations), UTC).date()
            self._batch_step.write(
                self._labels.limit(self._columns(observations), day), self._epoch
            )
            self._labels.mend(day)

    def _start_afresh(self) -> None:
        with self._engine.connect() as connection:
            epoch, removal_times = epochs.current(connection), removals.times(connection)
        if epoch != self._epoch:
            self._epoch, self._recurrence = epoch, Recurrence()
            self._labels = Labels(self._engine, self._recurrence)
        self._labels.forget_known()
        self._articles = KnownArticles(self._engine, epoch, self._recurrence)
        self._removed = Removed(self._engine, removal_times)
        self._known_until = self._clock() + _KNOWN_SECONDS

    def _close_silent_views(self, heard_at: float) -> None:
        """One step. By the beacons' own time, which is behind while a worker catches up."""
        now = datetime.now(UTC)
        clock_went_back = now < self._closed_before
        if clock_went_back or self._clock() > self._close_at:
            cutoff = min(datetime.fromtimestamp(heard_at, UTC), now) - 2 * views.OPEN_FOR
            finished = views.close_silent(self._engine, cutoff, now)
            self._closed_before = cutoff
            self._close_at = self._clock() + (_CLOSE_EVERY_SECONDS if finished else 0)

    def _columns(self, observations: Sequence[Observation]) -> Columns:
        self._articles.learn(observations)
        by_field = zip(*map(msgspec.structs.astuple, _one_a_view(observations)), strict=True)
        columns = dict(zip(Observation.__struct_fields__, by_field, strict=True))
        site_ids, article_ids, _ = zip(*self._articles.at(columns["url"]), strict=True)
        ids = {"id": columns["view"], "site_id": site_ids, "article_id": article_ids}
        return columns | ids

    def _set_aside(self, record: bytes, error: Exception) -> None:
        with self._engine.begin() as connection:
            set_aside.add(connection, record, database.reason(error))
        log.warning("A record was set aside. See: dwellctl set-aside list")


def _one_a_view(observations: Iterable[Observation]) -> list[Observation]:
    """An upsert cannot change a row twice. This leaves what upsert_views.sql would, one by one."""
    merged: dict[UUID, Observation] = {}
    for arrival in observations:
        first = merged.setdefault(arrival.view, arrival)
        if first is not arrival:
            merged[arrival.view] = msgspec.structs.replace(
                arrival if arrival.seq > first.seq else first,
                started_at=min(first.started_at, arrival.started_at),
                **{name: getattr(first, name) for name in _AS_FIRST_STORED},
            )
    return list(merged.values())
