"""Writing a file whole or not at all."""

import contextlib
import csv
import gzip
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from ...store.errors import DwellError
from ...web import formulas
from . import sources
from .tables import Table


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path in a scratch folder beside the target, which it becomes if the block succeeds."""
    if not target.parent.is_dir() or target.is_dir():
        raise DwellError(f"{target} cannot be written. Give a file's name in a folder that exists.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".dwell-") as folder:
        draft = Path(folder, "draft").absolute()
        yield draft
        draft.replace(target)


def opened(path: Path, *, gzipped: bool) -> IO[bytes]:
    # At gzip's usual level, compressing would take longer than all the rest.
    return io.BufferedWriter(gzip.open(path, "wb", 1) if gzipped else io.FileIO(path, "w"), 2**20)


def annotate(
    tables: Iterable[Table],
    added: Sequence[str],
    values: Callable[[Table], Sequence[Sequence[object]]],
    target: Path,
) -> int:
    """Write the tables' rows as CSV with the columns of `values`, and count the rows."""
    if sources.format_of(target) != "csv":
        raise DwellError(f"{target} must be a .csv file.")
    count, carried, gzipped = 0, None, sources.is_gzipped(target)
    with (
        replacing(target) as draft,
        io.TextIOWrapper(opened(draft, gzipped=gzipped), "utf-8", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        for table in tables:
            cells = dict(zip(table.chunk.header, table.chunk.columns, strict=True))
            if carried is None:
                carried = [name for name in cells if name.strip().lower() not in added]
                writer.writerow([*map(formulas.escape, carried), *added])
            columns = [_safe(cells.get(name), table.kept) for name in carried]
            writer.writerows(zip(*columns, *values(table), strict=True))
            count += len(table.kept)
        if carried is None:
            writer.writerow(added)
    return count


def _safe(column: Sequence[str] | None, rows: Sequence[int]) -> list[str]:
    if column is None:
        return [""] * len(rows)
    starts = (*formulas.STARTS, "'")  # a quick test, which few cells pass
    return [
        formulas.escape(formulas.unescape(cell)) if cell.startswith(starts) else cell
        for cell in map(column.__getitem__, rows)
    ]
