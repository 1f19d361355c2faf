"""From observations to the batch step. With no broker set, this is the collector's sink."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import NamedTuple
from uuid import UUID

import msgspec
import psycopg
from sqlalchemy import Connection, Engine, exc

from ..collector import records, urls
from ..collector.records import Observation
from ..store import allowances, articles, database, set_aside, sites, views
from ..store.batches import Columns
from ..store.errors import DwellError
from .batch import BatchStep
from .labels import Labels

WriteRecords = Callable[[Sequence[bytes]], None]

OTHER_PATH = "/(other)"

_MAX_KNOWN = 50_000
# After this, what another process has written over an article is put right.
_KNOWN_SECONDS = 300
_CLOSE_EVERY_SECONDS = 10
_description = attrgetter("url", *articles.FROM_PAGES)

# Failures that one observation's own content causes. Any other is the database's, and passes.
_BAD_DATA = (exc.DataError, psycopg.DataError, DwellError)

log = logging.getLogger(__name__)


class _Article(NamedTuple):
    site_id: int
    id: int
    told: list  # what this process last wrote of its FROM_PAGES

    def is_news(self, given: list) -> bool:
        return given != self.told and any(
            new and new != old for new, old in zip(given, self.told, strict=True)
        )


class Ingest:
    """Both writes return once everything is committed, as a view or else set aside.

    If one raises, part may be stored, and the same call can safely be made again.
    """

    def __init__(self, engine: Engine, clock: Callable[[], float] = time.monotonic) -> None:
        self._engine = engine
        self._batch_step = BatchStep(engine)
        self._clock = clock
        self._known: dict[str, _Article] = {}
        self._labels = Labels(engine)
        self._known_until = 0.0
        self._close_at = clock() + _CLOSE_EVERY_SECONDS

    def write_records(self, raw_records: Iterable[bytes]) -> None:
        observations: list[Observation] = []
        for record in raw_records:
            try:
                observations += records.decode(record)
            except ValueError as error:
                self._set_aside(record, error)
        self.write(observations)

    def write(self, observations: Sequence[Observation]) -> None:
        try:
            self._write_all(observations)
        except _BAD_DATA as error:
            # Halve the batch until the bad one stands alone, or it would stall its partition.
            if len(observations) == 1:
                self._set_aside(next(records.encode(observations)), error)
            else:
                middle = len(observations) // 2
                self.write(observations[:middle])
                self.write(observations[middle:])
        except Exception:
            # The database may come back as a restored copy, with other ids.
            self._known_until = 0.0
            raise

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

    def _write_all(self, observations: Sequence[Observation]) -> None:
        if observations:
            self._batch_step.write(self._columns(_one_a_view(observations)))
            self._close_silent_views(observations[-1].seen_at)
        else:
            self._engine.connect().close()

    def _close_silent_views(self, heard_at: float) -> None:
        """By the beacons' own time, which is behind the clock's while a worker catches up."""
        if self._clock() > self._close_at:
            self._close_at = self._clock() + _CLOSE_EVERY_SECONDS
            now = datetime.fromtimestamp(min(heard_at, time.time()), UTC)
            views.close_silent(self._engine, now - 2 * views.OPEN_FOR)

    def _columns(self, observations: list[Observation]) -> Columns:
        by_field = zip(*map(msgspec.structs.astuple, observations), strict=True)
        columns = dict(zip(Observation.__struct_fields__, by_field, strict=True))
        site_ids, article_ids, _ = zip(*self._articles(observations), strict=True)
        ids = {"id": columns["view"], "site_id": site_ids, "article_id": article_ids}
        return self._labels.limit(columns | ids)

    def _articles(self, observations: list[Observation]) -> list[_Article]:
        if self._clock() > self._known_until or len(self._known) + len(self._labels) > _MAX_KNOWN:
            self._known, self._labels = {}, Labels(self._engine)
            self._known_until = self._clock() + _KNOWN_SECONDS
        # Only the articles that some beacon has news of are written.
        changed = {
            url
            for url, *given in set(map(_description, observations))
            if url not in self._known or self._known[url].is_news(given)
        }
        if changed:
            self._describe(
                [observation for observation in observations if observation.url in changed]
            )
        return [self._known[observation.url] for observation in observations]

    def _describe(self, observations: Iterable[Observation]) -> None:
        rows: dict[str, dict] = {}
        names: dict[str, str] = {}
        with self._engine.begin() as connection:
            known_sites = sites.by_host(connection)
            for observation in sorted(observations, key=attrgetter("seen_at")):
                # Anyone with access to the topic can write to it, so the URL is checked again.
                link = urls.parse(observation.url)
                if link.host not in known_sites:
                    raise DwellError(sites.unknown_host(link.host))
                names[observation.url] = link.article
                row = rows.setdefault(link.article, {"url": link.article})
                row["site_id"] = known_sites[link.host].id
                row["described_at"] = datetime.fromtimestamp(observation.seen_at, UTC)
                for name in articles.FROM_PAGES:
                    row[name] = getattr(observation, name) or row.get(name)
            allowed = _within_allowance(connection, rows, known_sites.values())
            distinct = list({row["url"]: row for row in allowed.values()}.values())
            ids = {row.url: row.id for row in articles.describe(connection, distinct)}
        for given, url in names.items():
            told = [rows[url][name] for name in articles.FROM_PAGES]
            self._known[given] = _Article(rows[url]["site_id"], ids[allowed[url]["url"]], told)

    def _set_aside(self, record: bytes, error: Exception) -> None:
        with self._engine.begin() as connection:
            set_aside.add(connection, record, database.reason(error))
        log.warning("A record was set aside. See: dwellctl set-aside list")


def _within_allowance(
    connection: Connection, rows: dict[str, dict], known_sites: Iterable[sites.Site]
) -> dict[str, dict]:
    """The rows, with one for "other" in the place of each new article past the day's limit."""
    allowed, new = dict(rows), articles.unknown(connection, list(rows))
    for site in sorted(set(known_sites), key=attrgetter("id")) if new else ():
        if own := [url for url in new if rows[url]["site_id"] == site.id]:
            day = rows[own[0]]["described_at"].date()
            other = dict.fromkeys(articles.FROM_PAGES) | {
                "url": f"https://{site.name}{OTHER_PATH}",
                "title": "Other pages, past the day's limit on new ones",
            }
            for url in own[allowances.take(connection, site.id, "articles", day, len(own)) :]:
                allowed[url] = rows[url] | other
    return allowed


def _one_a_view(observations: Iterable[Observation]) -> list[Observation]:
    """What storing them one by one would leave: an upsert cannot change a row twice."""
    merged: dict[UUID, Observation] = {}
    for arrival in observations:
        first = merged.setdefault(arrival.view, arrival)
        if first is not arrival:
            winner, loser = (arrival, first) if arrival.seq > first.seq else (first, arrival)
            describers = (winner, loser) if arrival.url == first.url else (first,)
            merged[arrival.view] = msgspec.structs.replace(
                winner,
                started_at=min(first.started_at, arrival.started_at),
                url=first.url,
                device=first.device,
                source=first.source,
                referrer=first.referrer,
                **{
                    name: getattr(describers[0], name) or getattr(describers[-1], name)
                    for name in articles.FROM_PAGES
                },
            )
    return list(merged.values())
