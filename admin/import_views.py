"""`dwellctl import views`: check every row, and only then store them, a batch at a time."""

import functools
import pickle
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import Engine

from ..core import dimensions, sources, texts, urls
from ..core.errors import DwellError
from ..core.progress import Progress, silent
from ..core.sites import Site
from ..models.modes.measures import Measures
from ..store.postgres.batches import Columns
from ..store.publishers import article_names, sites
from ..store.totals.upkeep import Upkeep
from ..store.traffic import readers, views
from ..stream.batch import BatchStep
from ..stream.labels import Labels
from . import view_ids
from .files import fields, snowplow, tables
from .files.tables import Text, Time

_ENOUGH_TO_TELL = 20
_WRITERS = 2

Batch = dict[str, list[Any]]


@dataclass
class Outcome:
    reader: tables.Reader  # with the rows that it skipped and the columns that it ignored
    # What `_survey` finds, and how many were dropped.
    counts: Counter[str] = field(default_factory=Counter)
    added: int = 0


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
        layout = _layout(site, readers.hasher(readers.key(connection)))
        horizon = sites.pruned_before(connection, site.id)
    reader = tables.Reader(layout, options, site.timezone)
    if as_snowplow := snowplow.options_for(paths[0], options, reader.recognize):
        # Its times are UTC, whether or not they say so.
        reader = tables.Reader(layout, as_snowplow, ZoneInfo("UTC"))
    outcome = Outcome(reader)
    names: dict[article_names.Name, int] = {}
    with tempfile.TemporaryFile() as spool:
        # 1. Read and check every file, keeping the rows on disk.
        files = []
        for path in paths:
            digests, counts = [], Counter[str]()
            for table in reader.read(path):
                if as_snowplow:
                    snowplow.adapt(table.columns, as_snowplow)
                batch = _as_views(table.columns, site)
                counts.update(_survey(batch, horizon), dropped=len(table.kept) - len(batch["name"]))
                names |= dict.fromkeys(batch["name"], 0)
                digests.append(view_ids.digests(batch, site.name))
                pickle.dump((batch, digests[-1]), spool)
                progress("Checking", outcome.counts["rows"] + counts["rows"], 0)
            _check_units(path, counts)
            outcome.counts.update(counts)
            files.append((len(digests), view_ids.FileIds(digests)))
        if dry_run:
            return outcome
        # 2. Find or create the articles.
        ids = article_names.resolve_in_steps(engine, site.id, list(names))
        names = dict(zip(names, ids, strict=True))
        # 3. Hand the rows to the batch step.
        labels = Labels(engine)  # so that beacons may use whatever names are imported
        batches = (
            labels.limit(_columns(batch, site, names), None) for batch in _unspool(spool, files)
        )
        done, upkeep = 0, Upkeep(engine)
        for rows, added in _written(BatchStep(engine), batches):
            outcome.added += added
            upkeep.after(added)
            progress("Importing", done := done + rows, outcome.counts["rows"])
    return outcome


def _written(step: BatchStep, batches: Iterable[Columns]) -> Iterator[tuple[int, int]]:
    """Each batch's rows, and how many were new. Postgres works on two while the next is made."""
    under_way: deque[tuple[set[str], Future[int]]] = deque()
    with ThreadPoolExecutor(_WRITERS) as writers:
        for batch in batches:
            ids = set(batch["id"])
            # Of two rows with one id the first is kept, so it must be written first.
            while len(under_way) > _WRITERS or any(ids & earlier for earlier, _ in under_way):
                earlier, write = under_way.popleft()
                yield len(earlier), write.result()
            under_way.append((ids, writers.submit(step.write, batch)))
        yield from ((len(earlier), write.result()) for earlier, write in under_way)


def _layout(site: Site, hash_reader: readers.Hasher) -> tables.Layout:
    return tables.Layout(
        {
            "url": fields.link(site),
            "article_id": fields.identifier(),
            "view": fields.view_id(site),
            "started_at": Time(first_year=1991),
            **fields.MEASURES,
            "top": fields.PIXELS,
            "referrer": Text(str),
            "gated": Text(fields.truth),
            **fields.visitor(hash_reader),
            **{dimension.name: Text(str) for dimension in dimensions.without_column()},
        },
        required=[("url", "article_id"), ("started_at",), ("dwell",)],
    )


def _as_views(given: Batch, site: Site) -> Batch:
    links = set(given["url"]) - {None}
    unwanted = {u for u in links if u.preview or urls.is_excluded(u.article, site.excluded_paths)}
    if unwanted:
        given = _take(given, [row for row, link in enumerate(given["url"]) if link not in unwanted])
    links, cms_ids, hashes = given.pop("url"), given.pop("article_id"), given.pop("reader_hash")
    given["name"] = _each_once(lambda link, cms_id: (link and link.article, cms_id), links, cms_ids)
    given["reader"] = [a or b for a, b in zip(given["reader"], hashes, strict=True)]
    given["gated"] = list(map(bool, given["gated"]))

    def trace(link: urls.Link | None, referrer: str | None) -> tuple[str | None, str | None]:
        if link and referrer:
            return sources.trace(link, referrer, site.hosts, site.excluded_paths)
        return link and texts.label(link.campaign), None

    traced = _each_once(trace, links, given["referrer"])
    given["source"] = [a or b for a, (b, _) in zip(given["source"], traced, strict=True)]
    given["referrer"] = [referrer for _, referrer in traced]
    others = dimensions.without_column()
    given["dimensions"] = _each_once(
        lambda *cells: texts.dimension_values(zip(others, cells, strict=True)),
        *(given.pop(dimension.name) for dimension in others),
    )
    return given


def _each_once(work: Callable[..., Any], *columns: list[Any]) -> list[Any]:
    return list(map(functools.cache(work), *columns))


def _survey(batch: Batch, pruned_before: datetime | None) -> dict[str, int]:
    measures = Measures.of(**{name: batch[name] for name in views.MEASURES})
    found = {
        "unscored": ~measures.complete | np.array(batch["gated"], bool),
        "future": np.array(batch["started_at"]) > time.time() + 86_400,
        "pruned": np.array(batch["started_at"])
        < (pruned_before.timestamp() if pruned_before else 0),
        "hours": measures.dwell > 3600,
        "with_depth": measures.depth > 0,
        "deep": measures.depth > 100,
    }
    return {"rows": len(measures.dwell)} | {name: int(rows.sum()) for name, rows in found.items()}


def _check_units(path: Path, counts: Counter[str]) -> None:
    if counts["hours"] > max(_ENOUGH_TO_TELL, counts["rows"] / 2):
        raise DwellError(f"Most dwells in {path} are over an hour. Give seconds, not milliseconds.")
    if counts["with_depth"] > _ENOUGH_TO_TELL and not counts["deep"]:
        raise DwellError(f"No depth in {path} is over 100. Give pixels, not a share of the page.")


def _unspool(spool: IO[bytes], files: list[tuple[int, view_ids.FileIds]]) -> Iterator[Batch]:
    spool.seek(0)
    for batches, ids in files:
        for _ in range(batches):
            batch, digests = pickle.load(spool)
            if len(digests):
                yield batch | {"id": ids.of_next(batch, digests)}


def _columns(batch: Batch, site: Site, article_ids: dict[article_names.Name, int]) -> Batch:
    if len(set(batch["id"])) < len(batch["id"]):
        first = {view: row for row, view in reversed(list(enumerate(batch["id"])))}
        batch = _take(batch, list(first.values()))
    fixed = {"site_id": site.id, "seq": views.IMPORTED_SEQ, "seen_at": None, "visible": False}
    return {
        **batch,
        **{name: [value] * len(batch["id"]) for name, value in fixed.items()},
        "article_id": [article_ids[name] for name in batch["name"]],
    }


def _take(batch: Batch, rows: list[int]) -> Batch:
    return {name: [column[row] for row in rows] for name, column in batch.items()}
