"""Long statements, one a file. `{name}` in a file stands for a piece of SQL, never for a value."""

import functools
from importlib import resources

from sqlalchemy import TextClause, text

from ..tables import COUNTERS


@functools.cache
def statement(name: str, *, rolled_up: bool = False, **pieces: str) -> TextClause:
    """A file's statement. With `rolled_up`, the same statement also brings rollups up to date."""
    pieces |= {
        "counters": _read("counters"),
        "counter_names": ", ".join(COUNTERS),
        "counter_sums": ", ".join(f"sum({name})::bigint AS {name}" for name in COUNTERS),
        "counter_increments": ", ".join(f"{n} = rollups.{n} + excluded.{n}" for n in COUNTERS),
    }
    sql = _read(name).format(**pieces)
    return text(_read("roll_up").format(change=sql, **pieces) if rolled_up else sql)


def _read(name: str) -> str:
    return resources.files(__name__).joinpath(f"{name}.sql").read_text()
