"""The cells of a spreadsheet's own file, as the text that the spreadsheet shows."""

import io
import re
import zipfile
import zlib
from datetime import datetime, timedelta
from typing import Any

from sdr.common.errors import SdrError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of .xlsx and .ods, and of .xls
LARGEST_WORKBOOK = 256 << 20  # bytes, unpacked
MOST_CELLS = 20_000_000  # in the rectangle from A1 to a sheet's last cell
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')


def read_sheets(data: bytes, name: str) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, from A1 on."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            _check_size(zipfile.ZipFile(io.BytesIO(data)), name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            sheet.name: _rows(book, sheet.name)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, ValueError) as error:
        raise SdrError(f"{name} is not a workbook that can be read: {error}.") from error


def _check_size(book: zipfile.ZipFile, name: str) -> None:
    """Calamine allocates a sheet's whole rectangle, and ends the process if it cannot."""
    if sum(part.file_size for part in book.infolist()) > LARGEST_WORKBOOK:
        raise SdrError(f"{name} is over the limit of {LARGEST_WORKBOOK >> 20} MB, unpacked.")
    for part in book.namelist():
        if "worksheets/" in part and (cells := _FILLED_CELL.findall(book.read(part))):
            letters = max({column for column, _ in cells}, key=lambda c: (len(c), c))
            width = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(letters)))
            height = max(int(row) for _, row in cells)
            if width * height > MOST_CELLS:
                raise SdrError(
                    f"{name} has cells as far as {letters.decode()}{height}, which is over the "
                    f"limit of {MOST_CELLS:,} cells; delete those that are not part of the table."
                )


def _rows(book: Any, title: str) -> list[list[str]]:
    """A cell that is merged down over several rows counts for each of them."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    rows = [list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime):
        return cell.isoformat(" ", "seconds")
    if isinstance(cell, timedelta):
        minutes, second = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"
    return str(cell)
