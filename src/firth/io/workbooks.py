"""Excel's and OpenDocument's workbooks, read as the CSV of their one sheet, and written."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, BinaryIO

from firth.errors import InputError
from firth.io.dialects import csv
from firth.io.streams import reading_errors

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_ROWS, _MAX_COLUMNS, _MAX_CELL = 1 << 20, 1 << 14, (1 << 15) - 1
_EXACT = 10**15  # Excel keeps 15 digits.
# XML has no way to write these characters, and Excel's own way must not be read into a text.
_ESCAPED = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def is_workbook(name: str, head: bytes) -> bool:
    """Whether a file with this name and these first bytes is a workbook."""
    has_sheets = b"xl/work" in head or b"opendocument.spreadsheet" in head[:100]
    return head.startswith((_ZIP, _OLE)) and (has_sheets or name.lower().endswith(_SUFFIXES))


def workbook_csv(stream: io.BufferedReader, name: str) -> io.BufferedReader:
    """The only visible sheet that has values, as comma-separated UTF-8."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with reading_errors(name):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        shown = [
            workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    filled = [sheet for sheet in shown if sheet.height]
    if len(filled) > 1:
        names = ", ".join(repr(sheet.name) for sheet in filled)
        raise InputError(f"{name} has several sheets ({names}); save the one to read by itself")
    text = io.StringIO()
    for sheet in filled:
        # Empty rows above the first value are kept, so that messages give the sheet's row numbers.
        text.write("\n" * (sheet.start or (0, 0))[0])
        csv.writer(text, lineterminator="\n").writerows(map(_texts, sheet.to_python()))
    return io.BufferedReader(io.BytesIO(text.getvalue().encode()))


def _texts(row: Iterable[object]) -> Iterator[str]:
    for value in row:
        if isinstance(value, float) and value.is_integer():  # A workbook has no integers.
            yield str(int(value))
        else:
            yield str(value)


def write_workbook(stream: BinaryIO, rows: Iterable[Sequence[str | float | None]]) -> None:
    """Write an .xlsx file of one sheet, in which a text is never a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def cell(value: str | float | None) -> Any:
        if value is None or value == "" or (isinstance(value, float) and math.isnan(value)):
            return None
        if not isinstance(value, str) and abs(value) < _EXACT:
            return value
        text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        if len(text) > _MAX_CELL:
            raise too_large(f"{_MAX_CELL:,} characters in a cell")
        written = WriteOnlyCell(sheet, text)
        written.data_type = "s"
        return written

    with closing(sheet):
        for row in rows:
            if len(row) > _MAX_COLUMNS:
                raise too_large(f"{_MAX_COLUMNS:,} columns")
            sheet.append(list(map(cell, row)))
    workbook.save(stream)


def too_large(limit: str) -> InputError:
    return InputError(f"a workbook holds at most {limit}; name the output .csv or .parquet")
