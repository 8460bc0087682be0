"""Users' text files and tables, as editors and spreadsheets save them."""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sdr.common.errors import SdrError

DELIMITERS = "\t,;"
HEADER_SEARCH = 10  # rows of titles that may stand above a header
LARGEST_TEXT = 1 << 30  # bytes, unpacked
# In a workbook's text, a line of SHEET and a name begins each sheet, and CELL_BREAK stands for
# a line break in a cell, so that lines are numbered as rows. `decode` lets neither through.
SHEET, CELL_BREAK = "\0", "\r"
_QUOTED = ' *"((?:[^"{}]|"")*+)" *(?=[{}\n]|$)'  # takes what it may not hold, and the delimiter


class NoHeaderError(SdrError):
    """A table in which no row names the columns that are needed."""


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Records:
    """A table's rows. Iterating gives each one's line number and its cells by column."""

    rows: list[tuple[int, dict[str, str]]]
    ignored: list[str]  # the headings of columns, and the sheets, that were not read

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        return iter(self.rows)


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


def read_bytes(path: Path, limit: int = LARGEST_TEXT) -> bytes:
    """A file's content, unpacked if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = bytearray()
            while len(data) <= limit and (block := file.read(1 << 20)):
                data += block
    except (OSError, EOFError, zlib.error) as error:
        raise SdrError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from error
    if len(data) > limit:
        raise SdrError(f"{path} is over the limit of {limit >> 20} MB.")
    return bytes(data)


def read_file(path: Path, encoding: str = "utf-8", limit: int = LARGEST_TEXT) -> str:
    return decode(read_bytes(path, limit), str(path), encoding)


def read_table(path: Path, encoding: str = "utf-8") -> str:
    """A text file or a workbook, as the text that `read_rows` and `read_records` take."""
    return decode_table(read_bytes(path), str(path), encoding)


def decode_table(data: bytes, name: str, encoding: str = "utf-8") -> str:
    from sdr.common.workbooks import SIGNATURES, read_sheets

    if not data.startswith(SIGNATURES):
        return decode(data, name, encoding)
    sheets = {
        title: "".join(
            tab_line([re.sub("\r?\n", CELL_BREAK, c) for c in [*row, ""]]) for row in rows
        )
        for title, rows in read_sheets(data, name).items()
        if any(map(any, rows))
    }
    if len(sheets) == 1:
        return sheets.popitem()[1]
    return "".join(f"{SHEET}{title}\n{text}" for title, text in sheets.items())


def tab_line(cells: Iterable[str]) -> str:
    """A tab-separated line that `read_rows` reads back as these cells."""
    quoted = (
        '"' + cell.replace('"', '""') + '"' if re.search('^ *"|\n', cell) else cell
        for cell in cells
    )
    return "\t".join(cell.replace("\t", " ") for cell in quoted) + "\n"


def _sheets(text: str) -> list[tuple[str, str]]:
    """The name and text of each sheet. Plain text is one sheet with no name."""
    if not text.startswith(SHEET):
        return [("", text)]
    return [sheet.partition("\n")[::2] for sheet in text.split(SHEET)[1:]]


def read_rows(text: str, name: str) -> list[Row]:
    """The rows that hold something, split at whichever delimiter most lines have."""
    sheets = _sheets(text)
    if len(sheets) > 1:
        raise SdrError(f"{name} has {len(sheets)} sheets; save the one to be read by itself.")
    quoted = f"(?<![^{DELIMITERS}\n])" + _QUOTED.format("\t", DELIMITERS)
    sample = re.sub(quoted, "", text[:50_000]).split("\n", 200)[:200]
    delimiter = max(DELIMITERS, key=lambda mark: sum(mark in line for line in sample))
    rows = [
        Row(line, [cell.strip().replace(CELL_BREAK, "\n") for cell in cells])
        for line, cells in _split(text, delimiter, name)
    ]
    rows = [row for row in rows if any(row.cells) and not row.cells[0].startswith(("sep=", "```"))]
    margin = min((next(n for n, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    return [Row(line, cells[margin:]) for line, cells in rows]  # a table may start after column A


def _split(text: str, delimiter: str, name: str) -> Iterator[Row]:
    """A cell is quoted only if its closing quote ends it; other quotes are part of the text.

    The csv module cannot do this: it gives a stray quote every row up to the next quote.
    """
    # Plain tab-separated files leave quotes unescaped, so there a quote never hides a tab.
    quoted = _QUOTED.format("\t" * (delimiter == "\t"), delimiter)
    cell_pattern = re.compile(f"(?:{quoted}|([^{delimiter}\n]*))({delimiter}|\n|\\Z)")
    line, cells, breaks = 1, [], 0
    for found in cell_pattern.finditer(text):
        inside, bare, ending = found.groups()
        if inside is not None:
            breaks += inside.count("\n")
        elif delimiter != "\t" and bare.lstrip().startswith('"') and bare.count('"') % 2:
            raise SdrError(
                f"{name}, line {line + breaks}: a quote opens a cell and is not closed at its end."
            )
        cells.append(bare if inside is None else inside.replace('""', '"'))
        if ending != delimiter:
            yield Row(line, cells)
            line, cells, breaks = line + breaks + 1, [], 0


def _heading(cell: str) -> str:
    """A heading without case, spacing, or the hints that forms add: `日期（必填）*` is `日期`."""
    return re.sub(r"[\s_*:]|(?<=.)\([^()]*\)", "", unicodedata.normalize("NFKC", cell).lower())


def read_records(
    text: str, name: str, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Records:
    """A table with a header, or every such sheet. `columns` gives each one's other names."""
    known = {_heading(a): column for column, others in columns.items() for a in (column, *others)}
    records, ignored, headers = [], [], 0
    for title, sheet in _sheets(text):
        place = f"{name}, sheet {title}" if title else name
        rows = read_rows(sheet, place)
        for number, header in enumerate(rows[:HEADER_SEARCH]):
            named = [known.get(_heading(cell)) for cell in header.cells]
            if any(named) and set(required) <= set(named):
                found = [None if c in named[:n] else c for n, c in enumerate(named)]
                body = [row for row in rows[number + 1 :] if row.cells != header.cells]
                records += [(row.line, _record(row, found, required, place)) for row in body]
                ignored += [h for h, c in zip(header.cells, found, strict=True) if h and not c]
                headers += 1
                break
        else:
            ignored.append(f"sheet {title}")
    if not headers:
        raise NoHeaderError(
            f"{name} needs a header row that names these columns: {', '.join(required or columns)}."
        )
    return Records(records, list(dict.fromkeys(ignored)))


def _record(
    row: Row, columns: Sequence[str | None], required: Sequence[str], name: str
) -> dict[str, str]:
    if any(row.cells[len(columns) :]):
        raise SdrError(
            f"{name}, line {row.line}: there are more cells than headings; "
            "put quotes around text that holds the delimiter."
        )
    record = {column: cell for column, cell in zip(columns, row.cells, strict=False) if column}
    for column in required:
        if not record.get(column):
            raise SdrError(f"{name}, line {row.line}: its {column} is missing.")
    return record
