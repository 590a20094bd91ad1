"""CSV and XLSX that are safe to open in a spreadsheet, whatever text people put in it."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Any, BinaryIO, TextIO

from onrecord import extras

Cell = str | int | float | bool | None
SheetCell = Cell | date

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")  # Excel would read _x0041_ as "A".
_WIDEST = 45


def write_csv(file: TextIO, rows: Iterable[Iterable[SheetCell]]) -> None:
    """Append rows to a file that was opened with `newline=""`.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not.
    """
    csv.writer(file).writerows([_inert(cell) for cell in row] for row in rows)


def write_xlsx(
    file: BinaryIO,
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[SheetCell]],
    *,
    percentages: Collection[int] = (),
) -> None:
    """One sheet, whose header and first column stay in view. Times are in UTC."""
    extras.require("xlsx")
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    table = [header, *rows]
    for number, column in enumerate(zip(*table, strict=True), 1):
        longest = max(len(str(each)) for each in column)
        sheet.column_dimensions[get_column_letter(number)].width = min(longest + 4, _WIDEST)
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{len(table)}"
    for row in table:
        cells = [WriteOnlyCell(sheet, _storable(each)) for each in row]
        for number, (cell, given) in enumerate(zip(cells, row, strict=True)):
            if isinstance(given, str):
                cell.data_type = "s"  # Or "=1+1" would be a formula, and "#N/A" an error.
                if _FORMULA.match(given):
                    cell.quotePrefix = True  # It stays text when someone edits the cell.
            elif number in percentages:
                cell.number_format = "0.0%"
            if row is header:
                cell.font = Font(bold=True)
        sheet.append(cells)
    book.save(file)


def _storable(cell: SheetCell) -> Any:
    if isinstance(cell, datetime):
        return cell.astimezone(UTC).replace(tzinfo=None, microsecond=0)
    if isinstance(cell, str):
        return _ESCAPE.sub("_x005F_", _NOT_IN_XML.sub("\ufffd", cell))
    return cell


def _inert(cell: SheetCell) -> SheetCell:
    if isinstance(cell, datetime):
        return cell.isoformat(timespec="seconds")
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
