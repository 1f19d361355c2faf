"""`dwellctl forget`. Every step can be done again, so one that is cut short can be rerun."""

from typing import NamedTuple

from sqlalchemy import Engine

from ..core.periods import midnight
from ..store.corrections import leftovers
from ..store.publishers import sites
from ..store.totals import recounts
from ..store.traffic import erasure, readers
from ..store.traffic.views import change_in_steps
from ..training import dwell_models


class Forgotten(NamedTuple):
    views: int
    models: int
    records: int


def hash_of(engine: Engine, reader: str) -> str:
    with engine.connect() as connection:
        return readers.hasher(readers.key(connection))(reader.strip())


def run(engine: Engine, reader_hash: str) -> Forgotten:
    # 1. Keep them out first, so that nothing on its way in can undo the rest.
    with engine.begin() as connection:
        erasure.mark_forgotten(connection, reader_hash)
    # 2. Their views stay in the totals, as a stranger's.
    with engine.begin() as connection:
        known = {site.id: site for site in sites.every(connection)}
        views = erasure.views_of(connection, reader_hash)
    change_in_steps(engine, "anonymize_views", [view.id for view in views])
    with engine.begin() as connection:
        records = erasure.scrub_set_aside(connection, reader_hash)
    for site_id, start in {
        (v.site_id, midnight(v.started_at, known[v.site_id].timezone)) for v in views
    }:
        with engine.begin() as connection:
            day = start, midnight(start, known[site_id].timezone, 1)
            recounts.drop_empty(connection, site_id, day)
    # 3. Each site's models, which outlive pruned views.
    models = 0
    for site in known.values():
        leftovers.sweep(engine, site.id)  # or a trait that only they had would outlive them
        with engine.begin() as connection:
            models += dwell_models.forget(connection, site, reader_hash)
    return Forgotten(len(views), models, records)
