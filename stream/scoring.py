"""The live mixture, and the columns that it adds to a batch of views."""

import json
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from ..core.modes import MODES
from ..models.modes import mixture_files, starter
from ..models.modes.measures import Measures
from ..models.modes.mixture import Mixture
from ..store.models import LiveCache, Versions
from ..store.postgres import locks
from ..store.postgres.batches import Columns
from ..store.traffic import views


@dataclass(frozen=True)
class Scorer:
    version: int
    mixture: Mixture

    def score(self, columns: Columns) -> Columns:
        """The measures as they are stored, with relative measures, posteriors and the version."""
        # Scored as stored, so that scoring the row again gives the same answer.
        rounded = (
            np.round(np.array(columns[name], dtype=float), 6 if name in ("dwell", "engaged") else 0)
            for name in views.MEASURES
        )
        measures = Measures.of(*rounded)
        # Postgres refuses a number too small for a 4-byte float.
        posteriors = self.mixture.posteriors(measures, columns["gated"]).round(9)
        return {
            **{n: getattr(measures, n).tolist() for n in views.MEASURES + views.RELATIVE_MEASURES},
            **dict(zip(MODES, posteriors.T.tolist(), strict=True)),
            "mode_model": [
                None if unscored else self.version
                for unscored in np.isnan(posteriors[:, 0]).tolist()
            ],
        }


def new_cache() -> LiveCache[Mixture]:
    return LiveCache("modes", stored)


def stored(versions: Versions, version: int) -> Mixture:
    return mixture_files.from_json(json.loads(versions.content(version)))


def add(versions: Versions, mixture: Mixture, origin: str) -> int:
    """Store a mixture as the next version, and make it live."""
    version = versions.add({"origin": origin}, json.dumps(mixture_files.to_json(mixture)).encode())
    versions.make_live(version)
    return version


def live(connection: Connection, cache: LiveCache[Mixture] | None = None) -> Scorer:
    """The live mixture, which stays live until this transaction ends.

    The first call on a database stores the starter.
    """
    locks.hold_scoring_rules(connection)
    cache = cache or new_cache()
    while not (found := cache.get(connection)):
        versions = Versions(connection, "modes")
        versions.hold()
        if not versions.live():
            add(versions, starter.mixture(), "starter")
    return Scorer(*found)
