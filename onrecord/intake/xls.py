"""Excel's older workbooks, read by the same rules as its newer ones."""

import io
from collections.abc import Iterator
from typing import Any

import xlrd

from onrecord.errors import UnreadableError
from onrecord.intake import limits
from onrecord.intake.extraction import Extraction, extracted, versions
from onrecord.intake.visibility import SMALLEST_POINTS, WHITE, blends_in
from onrecord.intake.xlsx import Cell, sheets_as_text
from onrecord.tables.workbook import displayed


def read_xls(data: bytes) -> Extraction:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise UnreadableError(limits.ENCRYPTED) from None
        raise
    sheets = book.sheets()
    text, hidden = sheets_as_text(
        (x.name, not x.visibility, (_cells(book, x, n) for n in range(x.nrows))) for x in sheets
    )
    notes = [note.text for sheet in sheets for note in sheet.cell_note_map.values()]
    extractor = versions("xls/1", "xlrd")
    return extracted(text, "application/vnd.ms-excel", extractor, hidden=hidden, omitted=notes)


def _cells(book: Any, sheet: Any, number: int) -> Iterator[Cell]:
    for column, cell in enumerate(sheet.row(number)):
        style, value = book.xf_list[cell.xf_index], cell.value
        font, fill = book.font_list[style.font_index], style.background
        pattern = getattr(book.format_map.get(style.format_key), "format_str", "")
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(value, book.datemode)
            value = moment if value >= 1 else moment.time()
        elif cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
            value = xlrd.error_text_from_code[value] if cell.ctype == 5 else bool(value)
        ground = book.colour_map.get(fill.pattern_colour_index) if fill.fill_pattern else WHITE
        unseen = (
            getattr(sheet.rowinfo_map.get(number), "hidden", False)
            or font.struck_out
            or font.height < 20 * SMALLEST_POINTS
            or blends_in(book.colour_map.get(font.colour_index), ground)
        )
        folded = getattr(sheet.colinfo_map.get(column), "hidden", False)
        yield Cell(displayed(value, pattern, currency=True), unseen or pattern == ";;;", folded)
