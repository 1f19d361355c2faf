"""Writing a file whole or not at all."""

import contextlib
import csv
import gzip
import io
import itertools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO

from ...core import formulas
from ...core.errors import DwellError
from . import sources
from .tables import Reader, Table


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path in a scratch folder beside the target, which it becomes if the block succeeds."""
    if not target.parent.is_dir() or target.is_dir():
        raise DwellError(f"{target} cannot be written. Give a file's name in a folder that exists.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".dwell-") as folder:
        draft = Path(folder, "draft").absolute()
        yield draft
        draft.replace(target)


def opened(path: Path, gzipped: bool) -> IO[bytes]:
    # At gzip's usual level, compressing would take longer than all the rest.
    return io.BufferedWriter(gzip.open(path, "wb", 1) if gzipped else io.FileIO(path, "w"), 2**20)


def annotate(
    reader: Reader,
    path: Path,
    target: Path,
    added: Sequence[str],
    values: Callable[[Table], Sequence[Sequence[object]]],
) -> int:
    """Write a file's rows as CSV with the columns of `values`, and return how many there were."""
    if sources.format_of(target) != "csv":
        raise DwellError(f"{target} must be a .csv or .tsv file.")
    tables, count = reader.read(path), 0
    first = list(itertools.islice(tables, 1))
    carried = _carried(first[0].chunk.header if first else reader.header, added)
    with (
        replacing(target) as draft,
        io.TextIOWrapper(opened(draft, sources.is_gzipped(target)), "utf-8", newline="") as file,
    ):
        writer = csv.writer(file, delimiter=sources.separator_for(target), lineterminator="\n")
        writer.writerow([*map(formulas.escape, carried.values()), *added])
        for table in itertools.chain(first, tables):
            cells = dict(zip(table.chunk.header, table.chunk.columns, strict=True))
            columns = [_safe(cells.get(name), table.kept) for name in carried]
            writer.writerows(zip(*columns, *values(table), strict=True))
            count += len(table.kept)
    return count


def _carried(header: Sequence[str], added: Sequence[str]) -> dict[str, str]:
    """The input's columns that go into the output, and their names there.

    An earlier run's columns are replaced. Fewer namesakes are the user's own, and are kept.
    """
    namesakes = [name for name in header if name.strip().lower() in added]
    replaced = namesakes if len(namesakes) == len(added) else ()
    return {
        name: f"given_{name.strip()}" if name in namesakes else name
        for name in header
        if name not in replaced
    }


def _safe(column: Sequence[str] | None, rows: Sequence[int]) -> list[str]:
    if column is None:
        return [""] * len(rows)
    return [formulas.escape(column[row]) for row in rows]
