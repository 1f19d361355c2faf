"""Keeping the rollups compact through bulk writes."""

from sqlalchemy import Engine

from .counters import Tier

VIEWS_BETWEEN = 50_000
_REWRITTEN = (Tier.ARTICLE | Tier.DAY, Tier.ARTICLE | Tier.SEGMENT | Tier.DAY)


class Upkeep:
    """Each batch rewrites most of its day's rollups, far faster than autovacuum frees the old
    versions. Left alone they would take six times the room, and slow every list to match."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._written = 0

    def after(self, views: int) -> None:
        self._written += views
        if self._written >= VIEWS_BETWEEN:
            self._written = 0
            tables = ", ".join(f"rollups_{tier:d}" for tier in _REWRITTEN)
            with self._engine.connect() as connection:
                # The indexes are left to autovacuum, since each pass would read them whole.
                connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(
                    f"VACUUM (INDEX_CLEANUP off, TRUNCATE off, SKIP_LOCKED) {tables}"
                )
