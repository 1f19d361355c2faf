"""`dwellctl import views`: check every row, and only then store them, a batch at a time."""

import pickle
import tempfile
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from sqlalchemy import Engine

from ..core.progress import Progress, silent
from ..core.sites import Site
from ..store.corrections import epochs, imports
from ..store.postgres.batches import Columns, take
from ..store.publishers import publishing
from ..store.publishers.article_names import Name
from ..store.publishers.links import Linker
from ..store.totals.upkeep import Upkeep
from ..store.traffic import views
from ..stream.batch import BatchStep
from ..stream.labels import Labels
from ..stream.recurrence import Recurrence
from . import view_ids
from .earlier_ids import EarlierIds
from .files import tables
from .view_rows import Batch, ViewRows

_WRITERS = 2


@dataclass
class Outcome:
    reader: tables.Reader  # with the rows that it skipped and the columns that it ignored
    counts: Counter[str]  # as `ViewRows` has them
    added: int = 0
    number: int | None = None


def run(
    engine: Engine,
    site: Site,
    paths: Sequence[Path],
    options: tables.Options,
    progress: Progress = silent,
    *,
    dry_run: bool = False,
) -> Outcome:
    """Import views, in batches that let ingest go on. If it is cut short, run it again."""
    with engine.connect() as connection:
        rows = ViewRows(connection, site, paths[0], options)
    outcome = Outcome(rows.reader, rows.counts)
    with tempfile.TemporaryFile() as file:
        # 1. Read and check every file, keeping the rows on disk.
        spool = _Spool(file, site)
        for path in paths:
            spool.add_file(rows.read(path), progress)
        given, linker = publishing.pairs_of([*spool.names]), Linker(engine, site.id, moves=False)
        linker.check(given)
        # A wrong column of ids must not merge articles, which no undo could part again.
        pairs = linker.without_merges(given)
        outcome.counts["kept_apart"] = len(given) - len(pairs)
        if dry_run or not spool.names:
            return outcome
        earliest, latest = (datetime.fromtimestamp(end(spool.ends), UTC) for end in (min, max))
        earlier = EarlierIds(engine, site, earliest, latest)
        with imports.under_way(
            engine, site, "views", paths, earliest=earliest, latest=latest
        ) as number:
            # 2. Find or create the articles. A file of history does not say which URL is current.
            replace(linker, import_id=number).link(pairs)
            writer, upkeep, done = _Writer(engine, site, number, [*spool.names]), Upkeep(engine), 0
            # 3. Hand the rows to the batch step.
            labels = Labels(engine, Recurrence())  # so that beacons may use the names imported
            batches = (labels.limit(_columns(each, site), None) for each in spool.batches(earlier))
            for written, added in _written(writer.write, batches):
                outcome.added += added
                upkeep.after(added)
                progress("Importing", done := done + written, outcome.counts["rows"])
            outcome.number = imports.end(engine, site.id, number, outcome.added)
    return outcome


class _Spool:
    def __init__(self, file: IO[bytes], site: Site) -> None:
        self._file, self._site = file, site
        self._files: list[tuple[int, view_ids.Repeats]] = []
        self._rows = 0
        self.names: dict[Name, None] = {}
        self.ends: list[float] = []  # of each batch's starts

    def add_file(self, batches: Iterable[Batch], progress: Progress) -> None:
        digests = []
        for batch in batches:
            self.names |= dict.fromkeys(batch["name"])
            self.ends += min(batch["started_at"]), max(batch["started_at"])
            digests.append(view_ids.digests(batch, self._site.name))
            pickle.dump((batch, digests[-1]), self._file)
            self._rows += len(batch["name"])
            progress("Checking", self._rows, 0)
        self._files.append((len(digests), view_ids.Repeats(digests)))

    def batches(self, earlier: EarlierIds) -> Iterator[Batch]:
        """With their ids."""
        self._file.seek(0)
        for count, repeats in self._files:
            for position in range(count):
                batch, digests = pickle.load(self._file)
                batch["repeat"] = repeats.of_next(digests)
                if not position:
                    earlier.probe(batch)
                yield batch | {"id": earlier.as_stored(batch, view_ids.of(batch, digests))}


class _Writer:
    """It looks the articles up again whenever a correction may have changed them."""

    def __init__(self, engine: Engine, site: Site, number: int, names: list[Name]) -> None:
        self._engine, self._site, self._number, self._names = engine, site, number, names
        self._step, self._looking_up = BatchStep(engine), threading.Lock()
        self._known: tuple[int, dict[Name, int]] = (-1, {})

    def write(self, batch: Columns) -> int:
        while True:
            epoch, ids = self._article_ids()
            try:
                columns = {**batch, "article_id": [ids[name] for name in batch["name"]]}
                return self._step.write(columns, epoch, self._number)
            except epochs.OutdatedError:
                continue

    def _article_ids(self) -> tuple[int, dict[Name, int]]:
        with self._looking_up:
            with self._engine.connect() as connection:
                epoch = epochs.current(connection)
            if epoch != self._known[0]:
                ids = publishing.ids_in_steps(
                    self._engine, self._site.id, self._names, self._number
                )
                self._known = epoch, dict(zip(self._names, ids, strict=True))
            return self._known


def _written(
    write: Callable[[Columns], int], batches: Iterable[Columns]
) -> Iterator[tuple[int, int]]:
    """Each batch's rows, and how many were new. Postgres works on two while the next is made."""
    under_way: deque[tuple[set[str], Future[int]]] = deque()
    with ThreadPoolExecutor(_WRITERS) as writers:
        for batch in batches:
            ids = set(batch["id"])
            # Of two rows with one id the first is kept, so it must be written first.
            while len(under_way) > _WRITERS or any(ids & earlier for earlier, _ in under_way):
                earlier, result = under_way.popleft()
                yield len(earlier), result.result()
            under_way.append((ids, writers.submit(write, batch)))
        yield from ((len(earlier), result.result()) for earlier, result in under_way)


def _columns(batch: Batch, site: Site) -> Batch:
    if len(set(batch["id"])) < len(batch["id"]):
        first = {view: row for row, view in reversed(list(enumerate(batch["id"])))}
        batch = take(batch, list(first.values()))
    fixed = {"site_id": site.id, "seq": views.IMPORTED_SEQ, "seen_at": None, "visible": False}
    return batch | {name: [value] * len(batch["id"]) for name, value in fixed.items()}
