"""Excel's and OpenDocument's workbooks, as the CSV that their one sheet would be saved as."""

import io
from collections.abc import Iterable, Iterator

from firth.errors import InputError
from firth.io.dialects import csv
from firth.io.streams import reading_errors

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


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
