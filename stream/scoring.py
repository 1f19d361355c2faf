"""The live mixture, and the columns that it adds to a batch of views."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from ..core.modes import MODES
from ..models.modes import mixture_files, starter
from ..models.modes.measures import Measures
from ..models.modes.mixture import Mixture
from ..store import mixtures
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


def live(connection: Connection, known: Scorer | None = None) -> Scorer:
    """The live mixture, which stays live until this transaction ends.

    The first call on a database stores the starter. `known` saves loading that version again.
    """
    locks.hold_scoring_rules(connection)
    version = mixtures.live_version(connection)
    if known and known.version == version:
        return known
    if version is None:
        version = 1
        mixtures.add(connection, version, "starter", mixture_files.to_json(starter.mixture()))
    stored = mixtures.get(connection, version)
    assert stored
    return Scorer(version, mixture_files.from_json(stored.parameters))
