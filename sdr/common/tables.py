"""Users' text files and tables, as editors and spreadsheets save them."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sdr.common.errors import SdrError

DELIMITERS = "\t,;"
HEADER_SEARCH = 10  # rows of titles that may stand above a header
LARGEST_TEXT = 1 << 30  # bytes, unpacked


class Row(NamedTuple):
    line: int
    cells: list[str]


def decode(data: bytes, name: str, encoding: str = "utf-8") -> str:
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise SdrError(f"--encoding {encoding} is not an encoding that Python knows.") from error
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise SdrError(
            f"{name} is not {encoding} text; name its encoding with --encoding, "
            "such as gb18030, big5 or utf-16."
        )
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_file(path: Path, encoding: str = "utf-8", limit: int = LARGEST_TEXT) -> str:
    """A text file, unpacked if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = bytearray()
            while len(data) <= limit and (block := file.read(1 << 20)):
                data += block
    except (OSError, EOFError, zlib.error) as error:
        raise SdrError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from error
    if len(data) > limit:
        raise SdrError(f"{path} is over the limit of {limit >> 20} MB.")
    return decode(bytes(data), str(path), encoding)


def read_rows(text: str, name: str) -> list[Row]:
    """The rows that hold something, split at whichever delimiter most lines have."""
    sample = [line for line in text.split("\n", 200)[:200] if line.strip()]
    delimiter = max(DELIMITERS, key=lambda mark: sum(mark in line for line in sample))
    if delimiter == "\t":  # line by line, since plain tab-separated files leave quotes unescaped
        rows = [Row(n, _tab_cells(line)) for n, line in enumerate(text.split("\n"), 1)]
    else:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [Row(reader.line_num, cells) for cells in reader]
        except csv.Error as error:
            raise SdrError(f"{name}, line {reader.line_num}: {error}.") from error
    rows = [Row(line, [cell.strip() for cell in cells]) for line, cells in rows]
    rows = [row for row in rows if any(row.cells) and not row.cells[0].startswith("sep=")]
    if rows and not any(row.cells[0] for row in rows):  # the table starts in column B
        rows = [Row(line, cells[1:]) for line, cells in rows]
    return rows


def _tab_cells(line: str) -> list[str]:
    cells = line.split("\t")
    for place, cell in enumerate(cells):
        if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', ""):
            cells[place] = cell[1:-1].replace('""', '"')
    return cells


def read_records(
    text: str, name: str, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Line numbers and records of a table with a header. `columns` gives each one's other names."""
    known = {alias: column for column, aliases in columns.items() for alias in (column, *aliases)}
    rows = read_rows(text, name)
    for place, header in enumerate(rows[:HEADER_SEARCH]):
        found = [known.get(cell.lower()) for cell in header.cells]
        if not any(found) or not set(required) <= set(found):
            continue
        for line, cells in rows[place + 1 :]:
            if cells == header.cells:
                continue
            if any(cells[len(found) :]):
                raise SdrError(
                    f"{name}, line {line}: there are more cells than headings; "
                    "put quotes around text that holds the delimiter."
                )
            record = {c: cell for c, cell in reversed(list(zip(found, cells, strict=False))) if c}
            for column in required:
                if not record.get(column):
                    raise SdrError(f"{name}, line {line}: its {column} is missing.")
            yield line, record
        return
    raise SdrError(
        f"{name} needs a header row that names these columns: {', '.join(required or columns)}."
    )
