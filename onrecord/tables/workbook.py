"""Rows from an XLSX workbook, with each cell as the text that its author saw."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from onrecord.errors import UnreadableError
from onrecord.tables.rows import MAX_COLUMNS, MAX_ROWS, Row, Sheet

_MAX_EXPANSION = 8
_MAX_CELLS = 5_000_000
_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")


def open_workbook(data: bytes, name: str, max_bytes: int) -> list[Sheet]:
    """The visible sheets."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(each.file_size for each in archive.infolist()) > max_bytes * _MAX_EXPANSION:
                raise _too_large(name)
        with warnings.catch_warnings(action="ignore"):  # About styles and features we don't read.
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=each)
                for each in (True, False)
            )
            return [
                Sheet(list(_rows(sheet, formulas[sheet.title], name)).__iter__, title=sheet.title)
                for sheet in values.worksheets
                if sheet.sheet_state == "visible"
            ]
    except UnreadableError:
        raise
    except Exception:  # A damaged workbook makes openpyxl raise nearly anything.
        raise UnreadableError(
            f"{name}: this is not an XLSX workbook, or it is damaged; save it again as XLSX or CSV"
        ) from None


def _rows(sheet: Any, formulas: Any, name: str) -> Iterator[Row]:
    # A streamed sheet does not report its merged cells, so they are taken from its XML.
    with sheet._get_source() as source:
        xml = source.read()
    merges: dict[int, list[CellRange]] = {}
    for reference in _MERGE.findall(xml):
        merge = CellRange(reference.decode())
        merges.setdefault(merge.min_row, []).append(merge)
    # Some exporters declare a sheet to be smaller than it is.
    sheet.reset_dimensions()
    formulas.reset_dimensions()
    typed = formulas.iter_rows(values_only=True) if _FORMULA.search(xml) else iter(())
    carried: dict[int, tuple[int, str]] = {}
    seen = 0
    for line, row in enumerate(islice(sheet.iter_rows(), 2**20), start=1):
        seen += len(row)
        cells = [displayed(cell.value, cell.number_format) for cell in row]
        fault = _fault(row, next(typed, ()))
        if seen > _MAX_CELLS or any(cells[MAX_COLUMNS:]) or (line > MAX_ROWS and any(cells)):
            raise _too_large(name)
        # A cell that is merged downward speaks for each row that it spans.
        for merge in merges.get(line, ()):
            if merge.min_col <= len(cells) and (text := cells[merge.min_col - 1]):
                carried[merge.min_col - 1] = (merge.max_row, text)
        if any(cells):
            for column, (last, text) in carried.items():
                if line <= last:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = text
            decimals = tuple(at for at, cell in enumerate(row) if isinstance(cell.value, float))
            yield Row(line, tuple(cells[:MAX_COLUMNS]), fault, decimals)


def _fault(row: tuple[Any, ...], typed: tuple[object, ...]) -> str | None:
    for column, (cell, formula) in enumerate(zip(row, typed, strict=False), start=1):
        if cell.value is None and cell.data_type == "n" and formula is not None:
            return (
                f"the formula in column {get_column_letter(column)} was never calculated; "
                "open the workbook in a spreadsheet program and save it again"
            )
    return None


def displayed(value: object, number_format: str | None, *, currency: bool = False) -> str:
    """Dates in ISO form and numbers in full, keeping the percent or zeros that give meaning."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            # Spreadsheets show 15 digits; the rest is the noise in 0.1 + 0.2.
            number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
            pattern = (number_format or "").partition(";")[0]
            style = re.sub(r'"[^"]*"|\\.', "", pattern)
            if "%" in style:
                return f"{(number * 100).normalize():f}%"
            if currency and (sign := re.search(r"\[\$([^\]-]+)|(?<!\[)([$€£¥₹])", pattern)):
                return f"{sign[1] or sign[2]}{number:f}"
            return f"{number:f}".zfill(len(style) if set(style) == {"0"} else 0)
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case _:
            return str(value).replace("_x000D_", "").replace("\r\n", "\n").strip()


def _too_large(name: str) -> UnreadableError:
    return UnreadableError(
        f"{name}: the workbook is too large once unpacked; copy the table alone into a new file"
    )
