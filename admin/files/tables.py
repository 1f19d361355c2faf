"""Files as typed columns, with every bad row found by line and column."""

import itertools
import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from ...core import formulas
from ...core.errors import DwellError
from . import sources, spelling
from .sources import Chunk
from .spelling import MISSING, AmbiguousError

_KEPT_PROBLEMS = 20
_TOTAL = re.compile(
    r"((grand|sub) ?-?)?(totals?|totale|totaal|totaux|sum|summe|gesamt(summe|ergebnis)?"
    r"|average|mean|avg|итого|合計|总计)( (général|general|geral))?:?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Number:
    """A column of numbers from zero up."""

    most: float


@dataclass(frozen=True)
class Time:
    """A column of times, as seconds since 1970."""

    first_year: int


@dataclass(frozen=True)
class Text:
    """A column that `parse` reads cell by cell, raising ValueError or DwellError for a bad one."""

    parse: Callable[[str], Any]
    prose: bool = False  # where "None" and "NULL" are words, rather than missing values


Field = Number | Time | Text


@dataclass(frozen=True)
class Layout:
    fields: Mapping[str, Field]
    required: Sequence[Sequence[str]]  # every row needs one column out of each group
    expected: Sequence[str] = ()  # the file needs these columns, but a row may leave them empty
    # Columns that count views, so that a row with more than 1 there is a total.
    counts: Sequence[str] = ()


@dataclass(frozen=True)
class Options:
    """What the user says about the files."""

    renames: Mapping[str, str] = field(default_factory=dict)  # dwell's name: the file's
    skip_bad_rows: bool = False
    day_first: bool | None = None
    decimal_comma: bool | None = None
    encoding: str = "utf-8"


@dataclass
class Table:
    """A chunk's good rows. Every field has a column, with None where a value is missing."""

    columns: dict[str, list[Any]]
    chunk: Chunk
    kept: Sequence[int]  # the rows' positions in the chunk
    given: Container[str] = ()  # the fields that the file has a column for
    has_local_times: bool = False  # whether any time so far was read in the reader's zone


class Reader:
    def __init__(self, layout: Layout, options: Options, zone: ZoneInfo) -> None:
        if unknown := options.renames.keys() - layout.fields.keys():
            raise DwellError(f"--map names {min(unknown)}. Choose from: {', '.join(layout.fields)}")
        self._layout, self._options, self._zone = layout, options, zone
        self._names = {
            heading_key(name): name for name in layout.fields if name not in options.renames
        }
        self._names |= {heading_key(theirs): ours for ours, theirs in options.renames.items()}
        self.ignored: dict[str, None] = {}  # headings that name no field, in order
        self.header: Sequence[str] = ()  # of the first chunk
        self.bad_rows = 0
        self.problems: list[str] = []  # the first few

    def read(self, path: Path) -> Iterator[Table]:
        """Yield the good rows. Unless bad ones are to be skipped, raise at the end if any was."""
        numbers = None
        times = spelling.Times(lambda: self._cells(path, Time), self._options.day_first, self._zone)
        for chunk in sources.read(path, self.recognize, self._options.encoding):
            cells = self._match(path, chunk)
            self._refuse_counts(path, chunk)
            if numbers is None:
                self.header = chunk.header
                if chunk.header or not chunk.broken:
                    self._check_header(path, chunk, cells)
                numbers = spelling.Numbers(
                    lambda: self._cells(path, Number),
                    self._options.decimal_comma,
                    semicolons=chunk.separator == ";",
                )
            table = self._parse(path, chunk, cells, numbers, times)
            table.given, table.has_local_times = cells.keys(), times.any_without_zone
            if table.kept:
                yield table
        if self.bad_rows and not self._options.skip_bad_rows:
            others = f", and {self.bad_rows - 1:,} more rows are bad" if self.bad_rows > 1 else ""
            raise DwellError(
                f"{self.problems[0].rstrip('.')}{others}. "
                "Nothing was written. Mend the file, or pass --skip-bad-rows."
            )

    def recognize(self, cells: Sequence[str]) -> int:
        return len({heading_key(cell[:100]) for cell in cells} & self._names.keys())

    def _match(self, path: Path, chunk: Chunk) -> dict[str, Sequence[str]]:
        cells: dict[str, Sequence[str]] = {}
        for heading, column in zip(chunk.header, chunk.columns, strict=True):
            if name := self._names.get(heading_key(heading)):
                if name in cells:
                    raise DwellError(f"{path} has two columns for {name}. Remove or rename one.")
                cells[name] = column
            elif heading.strip():
                self.ignored[heading] = None
        return cells

    def _check_header(self, path: Path, chunk: Chunk, cells: Mapping[str, Any]) -> None:
        found = ", ".join(chunk.header)[:200] or "none"
        for ours, theirs in self._options.renames.items():
            if ours not in cells:
                raise DwellError(f"{path} has no column {theirs} (it has {found}). Check --map.")
        for group in (*self._layout.required, *([name] for name in self._layout.expected)):
            if not cells.keys() & group:
                raise DwellError(
                    f"{path} has no column {' or '.join(group)} (it has {found}). "
                    f"Name one with --map {group[0]}=COLUMN"
                )

    def _refuse_counts(self, path: Path, chunk: Chunk) -> None:
        for heading, column in zip(chunk.header, chunk.columns, strict=True):
            key = heading_key(heading)
            if key in self._layout.counts and key not in self._names:
                for position, cell in enumerate(column):
                    if re.fullmatch(r"(?![01]([.,]0+)?$)\d[\d.,'’\s]*", cell.strip()):
                        raise DwellError(
                            f"{path} holds totals: line {chunk.lines[position]} has {cell.strip()} "
                            f"in its column {heading.strip()}. Give a file with a row for each "
                            "view, or remove that column if it counts something else."
                        )

    def _cells(self, path: Path, kind: type) -> Iterator[str]:
        for chunk in sources.read(path, self.recognize, self._options.encoding):
            for name, column in self._match(path, chunk).items():
                if isinstance(self._layout.fields[name], kind):
                    yield from column

    def _parse(
        self,
        path: Path,
        chunk: Chunk,
        cells: Mapping[str, Sequence[str]],
        numbers: spelling.Numbers,
        times: spelling.Times,
    ) -> Table:
        count = len(chunk.lines)
        unit = "row" if sources.format_of(path) == "parquet" else "line"
        problems = {line: f"{path}, line {line}: {why}" for line, why in chunk.broken.items()}
        for line in (chunk.lines[position] for position in _totals(chunk)):
            problems[line] = f"{path}, line {line}: it is a row of totals"

        def problem(position: int, name: str, why: object) -> str:
            line, column = chunk.lines[position], self._options.renames.get(name, name)
            return problems.setdefault(line, f"{path}, {unit} {line}, column {column}: {why}")

        numeric = [cells[n] for n in cells if isinstance(self._layout.fields[n], Number)]
        plain = numbers.all_plain(["".join(column) for column in numeric])
        columns: dict[str, list[Any]] = {name: [None] * count for name in self._layout.fields}
        for name, column in cells.items():
            kind = self._layout.fields[name]
            if isinstance(kind, Number) and plain and (quick := _plain_numbers(column, kind)):
                columns[name] = quick
                continue
            # Most columns repeat their values, so each is read once.
            values: dict[str, Any] = {}
            failures: dict[str, object] = {}
            for cell in dict.fromkeys(column):
                try:
                    values[cell] = _value(cell, kind, numbers, times, escaped=bool(chunk.separator))
                except AmbiguousError as error:
                    raise DwellError(problem(column.index(cell), name, error)) from None
                except DwellError as error:
                    failures[cell] = error
                except ValueError as error:
                    failures[cell] = f"{cell[:60]!r} {error}"
            columns[name] = list(map(values.get, column))
            for position, cell in enumerate(column if failures else ()):
                if cell in failures:
                    problem(position, name, failures[cell])
        for first, *others in self._layout.required:
            for position, value in enumerate(columns[first] if None in columns[first] else ()):
                if value is None and all(columns[name][position] is None for name in others):
                    problem(position, first, "it is empty")

        if not problems:
            return Table(columns, chunk, range(count))
        self.bad_rows += len(problems)
        self.problems = (self.problems + [problems[n] for n in sorted(problems)])[:_KEPT_PROBLEMS]
        kept = [position for position, line in enumerate(chunk.lines) if line not in problems]
        return Table({n: [column[i] for i in kept] for n, column in columns.items()}, chunk, kept)


def _totals(chunk: Chunk) -> list[int]:
    """The positions of the rows at a sheet's end that begin with a word such as Total."""

    def is_total(position: int) -> bool:
        filled = filter(None, (column[position].strip() for column in chunk.columns))
        return bool(_TOTAL.fullmatch(next(filled, "")))

    last_first = reversed(range(len(chunk.lines) if chunk.separator else 0))
    found = list(itertools.takewhile(is_total, last_first))
    # More would be rows whose first column, such as a section's, has that value.
    return found if len(found) <= 3 else []


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _plain_numbers(column: Sequence[str], kind: Number) -> list[float | None] | None:
    """The quick way through a clean column. None if any cell needs a closer look."""
    try:
        values = [float(cell) if cell else None for cell in column]
    except ValueError:
        return None
    most = kind.most
    return values if all(value is None or 0 <= value <= most for value in values) else None


def _value(
    cell: str, kind: Field, numbers: spelling.Numbers, times: spelling.Times, *, escaped: bool
) -> Any:
    cell = cell.replace("\0", "").strip()
    if not cell or (cell in MISSING and not (isinstance(kind, Text) and kind.prose)):
        return None
    if isinstance(kind, Text):
        return kind.parse(formulas.unescape(cell) if escaped else cell)
    if isinstance(kind, Number):
        number = numbers.read(cell)
        if not 0 <= number <= kind.most:
            raise ValueError(f"is not between 0 and {kind.most:,}")
        return number
    moment = times.read(cell)
    if not kind.first_year <= moment.year < 2199:
        raise ValueError(f"is not between the years {kind.first_year} and 2198")
    return moment.timestamp()
