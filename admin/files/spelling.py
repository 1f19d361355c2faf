"""Numbers and times, however a file spells them.

1,234 and 01/02/2026 each have two readings. The file's other cells decide, or else the user does.
"""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from dateutil import parser

# What databases and data frames write for a missing value.
MISSING = frozenset(
    {"", "NULL", "null", "\\N", "NaN", "nan", "NaT", "NA", "N/A", "n/a", "#N/A", "None", "<NA>"}
)

_NUMBER = {
    point: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group} '’\xa0\u202f]\d{{3}})+)(\{point}\d*)?([eE][+-]?\d+)?"
    )
    for point, group in (".,", ",.")
}
_DURATION = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(?:\d{4}|\d\d)\b")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001

Cells = Callable[[], Iterable[str]]


class AmbiguousError(Exception):
    """A cell has two readings. Skipping its row would not mend that, so it ends the import."""


class Numbers:
    def __init__(self, all_cells: Cells, decimal_comma: bool | None, semicolons: bool) -> None:
        self._all_cells = all_cells
        self._decimal_comma = decimal_comma
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        self._points_in_doubt = semicolons if decimal_comma is None else decimal_comma

    def all_plain(self, cells: Sequence[str]) -> bool:
        """Whether `float` reads these cells as `read` would, if it reads them at all."""
        if not self._points_in_doubt and any("," in cell for cell in cells):
            self._points_in_doubt = self._point == ","
        return not self._points_in_doubt or self._point == "."

    def read(self, cell: str) -> float:
        if clock := _DURATION.fullmatch(cell):
            return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
        readings = _readings(cell)
        if len(set(readings.values())) > 1:
            point = self._point if "," in cell or self._points_in_doubt else "."
            if not point:
                raise AmbiguousError(
                    f"{cell!r} could be {readings[',']:g} or {readings['.']:g}. "
                    "Say which with --decimal-comma or --decimal-point"
                )
            return readings[point]
        if not readings:
            raise ValueError("is not a number" + (", or h:mm:ss" if ":" in cell else ""))
        return next(iter(readings.values()))

    @functools.cached_property
    def _point(self) -> str | None:
        if self._decimal_comma is not None:
            return "," if self._decimal_comma else "."
        marked = (cell for cell in self._all_cells() if "," in cell or "." in cell)
        proven = {next(iter(r)) for cell in marked if len(r := _readings(cell.strip())) == 1}
        return proven.pop() if len(proven) == 1 else None


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that fits it."""
    return {
        point: float(re.sub(rf"[^\d{point}eE+-]", "", cell).replace(",", "."))
        for point, pattern in _NUMBER.items()
        if pattern.fullmatch(cell) and re.match(r"[+-]?[.,]?\d", cell)
    }


class Times:
    def __init__(self, all_cells: Cells, day_first: bool | None, zone: ZoneInfo) -> None:
        self._all_cells = all_cells
        self._given_day_first = day_first
        self._zone = zone
        self.any_without_zone = False

    def read(self, cell: str) -> datetime:
        """A time with no zone is the site's."""
        try:
            moment = self._read(cell)
        except (ValueError, OverflowError, OSError):
            raise ValueError("is not a time such as 2026-10-25T09:00:00Z") from None
        self.any_without_zone |= not moment.tzinfo
        return moment if moment.tzinfo else moment.replace(tzinfo=self._zone)

    def _read(self, cell: str) -> datetime:
        if cell[4:5] == "-" or len(cell) == 8:
            try:
                return datetime.fromisoformat(cell.replace(" UTC", "Z"))  # BigQuery's
            except ValueError:
                pass
        if re.fullmatch(r"\d{5}([.,]\d+)?", cell):
            days = float(cell.replace(",", "."))
            return _SPREADSHEET_EPOCH + timedelta(milliseconds=round(days * 86_400_000))
        if re.fullmatch(r"(\d{9,10}|\d{13}|\d{16}|\d{19})(\.\d+)?", cell):
            digits = len(cell.partition(".")[0])
            return datetime.fromtimestamp(float(cell) / 10 ** max(0, digits - 10), UTC)
        # dateutil would read GMT+2 as two hours behind, and fill missing parts in from today.
        spelled = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \(.*\)$", "", cell)
        moment, check = (
            parser.parse(spelled, default=default, dayfirst=self._day_first_in(cell), tzinfos=_zone)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
        )
        if moment != check:
            raise ValueError
        return moment

    def _day_first_in(self, cell: str) -> bool:
        date = _DAY_AND_MONTH.match(cell)
        if not date or int(date[1]) == int(date[3]):
            return False
        day_first = True if date[2] == "." else self._day_first
        if day_first is None and max(int(date[1]), int(date[3])) <= 12:
            raise AmbiguousError(
                f"{cell!r} could start with the day or the month. "
                "Say which with --day-first or --month-first"
            )
        if day_first is not None and int(date[3] if day_first else date[1]) > 12:
            raise ValueError
        return bool(day_first)

    @functools.cached_property
    def _day_first(self) -> bool | None:
        if self._given_day_first is not None:
            return self._given_day_first
        dates = filter(None, (_DAY_AND_MONTH.match(cell.strip()) for cell in self._all_cells()))
        proven = {int(d[1]) > 12 for d in dates if (int(d[1]) > 12) != (int(d[3]) > 12)}
        return proven.pop() if len(proven) == 1 else None


def _zone(name: str | None, offset: int | None) -> Any:
    """Names such as CST stand for several zones, so only UTC and offsets are taken."""
    if name and offset is None:
        raise ValueError
    return offset
