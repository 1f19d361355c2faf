"""The batch step, which every view passes through: from Kafka, from HTTP and from files."""

from sqlalchemy import Engine

from ..core import metrics
from ..store.corrections import epochs
from ..store.postgres import database
from ..store.postgres.batches import Columns
from ..store.traffic import views
from . import scoring


class BatchStep:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._mixture = scoring.new_cache()

    def write(self, columns: Columns, epoch: int, import_id: int | None = None) -> int:
        """Commit views, no two with the same id, and return how many were new or newer.

        `epoch` is the one in which their articles were looked up.
        """
        with metrics.BATCH_SECONDS.time(), self._engine.begin() as connection:
            # 1. Pin the live mixture, so that no new model or correction overtakes this batch.
            scorer = scoring.live(connection, self._mixture)
            epochs.require(connection, epoch)
            # 2. Work out relative measures and posteriors.
            scored = {**columns, **scorer.score(columns)}
            # 3. Write rows and rollups, in one statement.
            return views.upsert(connection, scored, import_id)

    def check_writable(self) -> None:
        """Write a view and take it back, which fails whenever storing a real one would."""
        with self._engine.begin() as connection:
            scorer = scoring.live(connection, self._mixture)
            with connection.begin_nested() as trial:
                if columns := views.made_up(connection):
                    views.upsert(connection, {**columns, **scorer.score(columns)})
                database.claim_disk_space(connection)
                trial.rollback()
