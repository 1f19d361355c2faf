"""CSV, JSON Lines and Parquet files as chunks of text cells, each row with its line number."""

import csv
import gzip
import itertools
import shutil
import tempfile
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ...core import texts
from ...core.errors import DwellError

CHUNK_ROWS = 10_000
MAX_LINE = 10_000_000
_TITLE_LINES = 50

_FORMATS = {
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "csv",
    ".json": "jsonl",  # as BigQuery names them
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}

# How many of a line's cells name a column that the caller knows.
Recognize = Callable[[Sequence[str]], int]


@dataclass
class Chunk:
    header: Sequence[str]
    lines: Sequence[int]  # in Parquet, the rows' numbers
    columns: Sequence[Sequence[str]]  # one for each name in the header; "" is an empty cell
    broken: dict[int, str] = field(default_factory=dict)  # lines that hold no row, and why
    separator: str | None = None


def format_of(path: Path) -> str:
    extension = Path(path.name.lower().removesuffix(".gz")).suffix
    if extension not in _FORMATS:
        raise DwellError(
            f"{path} has no known extension. Use .csv, .jsonl or .parquet, with .gz if gzipped."
        )
    return _FORMATS[extension]


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def separator_for(path: Path) -> str:
    """The separator to write a CSV file of this name with."""
    return "\t" if path.name.lower().removesuffix(".gz").endswith(".tsv") else ","


def read(path: Path, recognize: Recognize, encoding: str) -> Generator[Chunk]:
    try:
        match format_of(path):
            case "csv":
                yield from _csv(path, _lines(path, encoding), recognize)
            case "jsonl":
                yield from _json_lines(_lines(path, encoding))
            case _:
                yield from _parquet(path)
    except UnicodeError:
        raise DwellError(
            f"{path} is not {encoding.upper()} text. Save it again as UTF-8, or name its "
            "encoding: Excel writes --encoding cp1252 or, for Unicode Text, utf-16."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise DwellError(f"{path} is not a whole gzip file. Compress or fetch it again.") from None


def _lines(path: Path, encoding: str) -> Iterator[str]:
    opener = gzip.open if is_gzipped(path) else open
    with opener(
        path, "rt", encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline=""
    ) as file:
        while line := file.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise DwellError(f"{path} has a line of over {MAX_LINE:,} characters. Shorten it.")
            yield line


def _csv(path: Path, lines: Iterator[str], recognize: Recognize) -> Iterator[Chunk]:
    csv.field_size_limit(MAX_LINE)
    opening = list(itertools.islice(lines, _TITLE_LINES))
    # The header is the line, and the separator the character, that give the most known names.
    skipped, separator = max(
        ((n, mark) for n, line in enumerate(opening) if line.strip() for mark in ",;\t|"),
        key=lambda guess: recognize(next(csv.reader([opening[guess[0]]], delimiter=guess[1]))),
        default=(0, ","),
    )
    reader = csv.reader(
        itertools.chain(opening[skipped:], lines),
        delimiter=separator,
        skipinitialspace=separator != "\t",
        strict=True,
    )
    line = skipped + 1
    try:
        header = next(reader, [])
        width, line = len(header), skipped + reader.line_num + 1
        while True:
            began, numbers, rows, broken = line, [], [], {}
            for row in itertools.islice(reader, CHUNK_ROWS):
                if len(row) != width:
                    if any(cell.strip() for cell in row[width:]):
                        broken[line] = f"it has {len(row)} cells, and the header has {width}"
                    row = (row + [""] * width)[:width]
                if line not in broken and "".join(row).strip() and row != header:
                    numbers.append(line)
                    rows.append(row)
                line = skipped + reader.line_num + 1
            columns = list(zip(*rows, strict=True)) or [()] * width
            yield Chunk(header, numbers, columns, broken, separator)
            if line == began:
                return
    except csv.Error as error:
        raise DwellError(f"{path}, line {line}: {error}. Check that row's quotes.") from None


def _json_lines(text: Iterator[str]) -> Iterator[Chunk]:
    decoder = msgspec.json.Decoder(dict)
    numbered = ((number, line) for number, line in enumerate(text, 1) if line.strip())
    while lines := list(itertools.islice(numbered, CHUNK_ROWS // 5)):
        rows, broken = {}, {}
        for number, line in lines:
            try:
                rows[number] = decoder.decode(texts.whole_characters(line.encode()))
            except (msgspec.DecodeError, RecursionError) as error:
                broken[number] = f"it is not one JSON object ({error})"
        header = list(dict.fromkeys(itertools.chain.from_iterable(rows.values())))
        columns = [[_text(row.get(name)) for row in rows.values()] for name in header]
        yield Chunk(header, list(rows), columns, broken)


def _text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _parquet(path: Path) -> Iterator[Chunk]:
    import duckdb

    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as engine:
        # A plain name, since DuckDB would read the brackets and stars in a path as a pattern.
        plain = Path(folder, "table.parquet")
        if is_gzipped(path):
            with gzip.open(path) as packed, plain.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        else:
            plain.symlink_to(path.resolve(strict=True))
        try:
            engine.execute("SET timezone = 'UTC'")
            table = engine.read_parquet(str(plain))
            as_text = [
                f"coalesce({'to_json' if str(kind)[-1] in ')]' else ''}(#{position})::varchar, '')"
                for position, kind in enumerate(table.types, 1)
            ]
            header, first = table.columns, 1
            cells = engine.execute(
                f"SELECT {', '.join(as_text)} FROM read_parquet(?)", [str(plain)]
            )
            while rows := cells.fetchmany(CHUNK_ROWS):
                yield Chunk(header, range(first, first + len(rows)), list(zip(*rows, strict=True)))
                first += len(rows)
        except duckdb.Error as error:
            raise DwellError(f"{path} is not a whole Parquet file. Write it again.") from error
