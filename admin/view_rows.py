"""The rows of a views file, read and checked, in the columns that the batch step takes."""

import functools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import Connection

from ..core import dimensions, sources, texts, urls
from ..core.errors import DwellError
from ..core.sites import Site
from ..models.modes.measures import Measures
from ..store.postgres.batches import take
from ..store.publishers import sites
from ..store.traffic import readers, views
from . import view_ids
from .files import fields, snowplow, tables
from .files.tables import Text, Time

_ENOUGH_TO_TELL = 20
_COUNTS = ("views", "pageviews", "screenpageviews", "uniquepageviews", "viewcount", "totalviews")

Batch = dict[str, list[Any]]


class _Url(NamedTuple):
    link: urls.Link
    in_id: str


class _Trace(NamedTuple):
    source: str | None
    referrer: str | None
    source_in_id: str | None
    source_elsewhere: str | None  # in its id, had the referrer's host not been the site's


class ViewRows:
    def __init__(
        self, connection: Connection, site: Site, first: Path, options: tables.Options
    ) -> None:
        self._site = site
        self._pruned_before = sites.pruned_before(connection, site.id)
        layout = _layout(connection, site)
        self.reader = tables.Reader(layout, options, site.timezone)
        self._as_snowplow = snowplow.options_for(first, options, self.reader.recognize)
        if self._as_snowplow:
            # Its times are UTC, whether or not they say so, and an app's screens have no URL.
            layout = replace(layout, required=layout.required[1:])
            self.reader = tables.Reader(layout, self._as_snowplow, ZoneInfo("UTC"))
        # What `_survey` finds, and how many were `dropped` or are `nameless`.
        self.counts = Counter[str]()

    def read(self, path: Path) -> Iterator[Batch]:
        """Raises at the end if the file is not fit to be stored."""
        counts = Counter[str]()
        for table in self.reader.read(path):
            given = table.columns
            if self._as_snowplow:
                snowplow.adapt(given, self._as_snowplow)
                named = zip(given["url"], given["article_id"], strict=True)
                given = take(given, [row for row, names in enumerate(named) if any(names)])
                counts["nameless"] += len(table.kept) - len(given["url"])
            # In an export, an empty source is one that was not known.
            has_referrers = "referrer" in table.given and "reader_hash" not in table.given
            counts["dropped"] += len(given["url"])
            batch = _as_views(given, self._site, has_referrers)
            counts["dropped"] -= (rows := len(batch["name"]))
            counts.update(_survey(batch, self._pruned_before))
            if rows:
                is_local = table.has_local_times and not self._as_snowplow
                yield batch | {"has_local_times": [is_local] * rows}
        _check_units(path, counts)
        self.counts.update(counts)


def _layout(connection: Connection, site: Site) -> tables.Layout:
    link = fields.link(site, sites.by_host(connection)).parse

    def url(cell: str) -> _Url:
        return _Url(found := link(cell), view_ids.spelled(urls.typed(cell, site.name), found.host))

    return tables.Layout(
        {
            "url": Text(url),
            "article_id": fields.identifier(),
            "view": fields.view_id(site),
            "started_at": Time(first_year=1991),
            **fields.MEASURES,
            "top": fields.PIXELS,
            "referrer": Text(str),
            "gated": Text(fields.truth),
            **fields.visitor(readers.hasher(readers.key(connection))),
            **{dimension.name: Text(str) for dimension in dimensions.without_column()},
        },
        required=[("url", "article_id"), ("started_at",), ("dwell",)],
        counts=_COUNTS,
    )


def _as_views(given: Batch, site: Site, has_referrers: bool) -> Batch:
    unwanted = {
        url
        for url in set(given["url"]) - {None}
        if url.link.preview or urls.is_excluded(url.link.article, site.excluded_paths)
    }
    if unwanted:
        given = take(given, [row for row, url in enumerate(given["url"]) if url not in unwanted])
    links, cms_ids, hashes = given.pop("url"), given.pop("article_id"), given.pop("reader_hash")
    given["name"] = _each_once(
        lambda url, cms_id: (url and url.link.article, cms_id), links, cms_ids
    )
    given["name_in_id"] = _each_once(
        lambda url, cms_id: (url and url.in_id, cms_id), links, cms_ids
    )
    given["reader"] = [a or b for a, b in zip(given["reader"], hashes, strict=True)]
    given["gated"] = list(map(bool, given["gated"]))
    trace = functools.partial(_trace, site, has_referrers)
    traced = _each_once(trace, links, given["referrer"], given["source"])
    given |= {name: [each[n] for each in traced] for n, name in enumerate(_Trace._fields)}
    others = dimensions.without_column()
    given["dimensions"] = _each_once(
        lambda *cells: texts.dimension_values(zip(others, cells, strict=True)),
        *(given.pop(dimension.name) for dimension in others),
    )
    return given


def _trace(
    site: Site, has_referrers: bool, url: _Url | None, referrer: str | None, given: str | None
) -> _Trace:
    link = url.link if url else urls.parse(f"https://{site.name}")
    source, kept = sources.trace(link, referrer, site)
    named = given or texts.label(link.campaign)
    in_id = named or (source if url and referrer else None)
    host = referrer and urls.host_or_none(referrer)
    by_alias = host and host != site.name and not named and in_id == "internal"
    # A file with no such column says nothing of where its readers came from.
    source = named or (source if has_referrers else None)
    return _Trace(source, kept, in_id, sources.kind_of(host) if by_alias else in_id)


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
