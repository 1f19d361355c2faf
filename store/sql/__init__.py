"""Long statements, one a file. `{name}` in a file stands for a piece of SQL, never for a value."""

import functools
from collections.abc import Iterable
from importlib import resources

from sqlalchemy import TextClause, text

from ..totals import counters


def each(template: str, names: Iterable[str]) -> str:
    """The template for every name, between commas."""
    return ", ".join(map(template.format, names))


_COMMON = {
    "counters": each("{}", counters.ALL),
    "counter_sums": each("sum({0}) AS {0}", counters.ALL),
    # A sum of bigints is a numeric, and would make one of every value in a UNION with it.
    "whole_counter_sums": each("sum({})::bigint", counters.SUMS)
    + ", "
    + each("sum({})", counters.HISTOGRAMS),
    "negated_counters": each("-{}", counters.ALL),
    "counter_increments": each("{0} = rollups.{0} + excluded.{0}", counters.ALL),
    "counts_something": " OR ".join(f"{name} <> 0" for name in counters.ALL),
    "one_in_bin": "('{{{}}}'::numeric[])".format(
        ",".join(f"1e{counters.BIN_DIGITS * n}" for n in range(counters.TIME_BINS))
    ),
    "longest": counters.LONGEST_SECONDS,
    "time_ratio": counters.TIME_RATIO,
    "reach_steps": counters.REACH_STEPS,
}


class _Pieces(dict[str, object]):
    """A name that is not given is another file's."""

    def __missing__(self, name: str) -> str:
        return resources.files(__name__).joinpath(f"{name}.sql").read_text().format_map(self)


@functools.lru_cache(maxsize=500)
def statement(name: str, /, **pieces: str) -> TextClause:
    return text(str(_Pieces(_COMMON | pieces)[name]))


@functools.cache
def rolled_up(name: str, /, **pieces: str) -> TextClause:
    """A change to views that also brings the rollups up to date, and counts the views changed."""
    return statement("roll_up", change=statement(name, **pieces).text)
