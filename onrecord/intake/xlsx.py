"""Excel workbooks: one line a row, with values as the sheet shows them."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import IO, Any

from lxml import etree
from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.styles.colors import COLOR_INDEX, Color
from openpyxl.styles.fills import PatternFill

from onrecord.intake import limits
from onrecord.intake.extraction import Extraction, extracted, row, versions
from onrecord.intake.office import Package
from onrecord.intake.visibility import BLACK, SMALLEST_POINTS, WHITE, Colour, blends_in, from_hex

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_LAST_COLUMN = 16_384


@dataclass
class _Layout:
    """What openpyxl does not report when it streams a sheet."""

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    formulas: list[str] = field(default_factory=list)
    uncalculated: int = 0
    restyled: bool = False
    """A table style or conditional format may paint cells, so their background is not known."""


def read_xlsx(data: bytes) -> Extraction:
    package = Package(data)
    links = package.relationships("xl/workbook.xml")
    parts = {
        sheet.get("name"): links[sheet.get("id", "")].part
        for sheet in package.xml("xl/workbook.xml").iter("sheet")
    }
    workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheets: dict[str, str] = {}
    hidden: list[str] = []
    omitted, uncalculated = list(package.asides()), 0
    for sheet in workbook.worksheets:
        layout = _layout(package.archive.open(parts[sheet.title]))
        text = "\n".join(_rows(sheet, layout, hidden))
        omitted.append("\n".join(layout.formulas))
        uncalculated += layout.uncalculated
        if sheet.sheet_state != "visible":
            hidden.append(text)
        elif text:
            sheets[sheet.title] = text
    warning = (
        f"{uncalculated:,} formulas have no saved result and were read as empty; "
        "open the workbook in a spreadsheet program and save it"
    )
    titled = [f"## {title}\n{text}" for title, text in sheets.items()]
    return extracted(
        "\n\n".join(titled if len(titled) > 1 else sheets.values()),
        MEDIA_TYPE,
        versions("xlsx/1", "openpyxl"),
        hidden=hidden,
        warnings=[warning] if uncalculated else [],
        omitted=omitted,
    )


def _layout(source: IO[bytes]) -> _Layout:
    layout, number = _Layout(), 0
    tags = [f"{{*}}{tag}" for tag in ("row", "col", "tablePart", "conditionalFormatting")]
    for _, element in etree.iterparse(source, tag=tags, resolve_entities=False):
        size = float(element.get("ht") or element.get("width") or 10)
        folded = element.get("hidden") in ("1", "true") or size < 0.5
        if element.tag.endswith("}row"):
            number = int(element.get("r") or number + 1)
            if folded:
                layout.hidden_rows.add(number)
            for formula in element.iter("{*}f"):
                cell = formula.getparent()
                layout.formulas.append(formula.text or "")
                layout.uncalculated += not cell.findtext("{*}v") and cell.get("t") != "str"
        elif not element.tag.endswith("}col"):
            layout.restyled = True
        elif folded:
            last = min(int(element.get("max")), _LAST_COLUMN)
            layout.hidden_columns.update(range(max(int(element.get("min")), 1), last + 1))
        element.clear()
    return layout


def _rows(sheet: Any, layout: _Layout, hidden: list[str]) -> Iterator[str]:
    # Some writers declare the wrong extent, and openpyxl would stop there.
    sheet.reset_dimensions()
    invisible: dict[object, bool] = {}
    characters = 0
    for cells in sheet.iter_rows():
        shown, unseen = [], []
        for column, cell in enumerate(cells, 1):
            text = "" if cell.value is None else _displayed(cell.value, cell.number_format)
            if text and (style := cell.style_array) not in invisible:
                invisible[style] = _is_invisible(cell, layout)
            folded = column in layout.hidden_columns
            if text and (folded or cell.row in layout.hidden_rows or invisible[style]):
                unseen.append(text)
                shown += [] if folded else [""]
            elif not folded:
                shown.append(text)
            # Cells can share one long string, so a small file can stand for any amount of text.
            characters += len(text) + 1
        limits.check_text_length(characters)
        if unseen:
            hidden.append(row(unseen))
        if line := row(shown):
            yield line


def _is_invisible(cell: ReadOnlyCell, layout: _Layout) -> bool:
    font, fill = cell.font, cell.fill
    background = None if layout.restyled else WHITE
    if not isinstance(fill, PatternFill):
        background = None
    elif fill.patternType:
        background = _colour(fill.fgColor) if fill.patternType == "solid" else None
    return (
        cell.number_format == ";;;"
        or (font.sz or 11) < SMALLEST_POINTS
        or blends_in(BLACK if font.color is None else _colour(font.color), background)
    )


def _colour(colour: Color) -> Colour | None:
    if colour.type == "rgb":
        return from_hex(colour.rgb)
    if colour.type == "indexed" and 0 <= colour.indexed < len(COLOR_INDEX):
        return from_hex(COLOR_INDEX[colour.indexed])
    if colour.type == "theme" and not colour.tint:
        return {0: WHITE, 1: BLACK}.get(colour.theme)
    return None


def _displayed(value: object, number_format: str | None) -> str:
    """Dates in ISO form and numbers in full, keeping the percent or currency that gives meaning."""
    pattern = (number_format or "").partition(";")[0]
    match value:
        case bool():
            return str(value).upper()
        case datetime():
            return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
        case int() | float() if "%" in re.sub(r'"[^"]*"|\\.', "", pattern):
            return f"{value * 100:.13g}%"
        case int() if re.fullmatch("0{2,30}", pattern):
            return str(value).zfill(len(pattern))
        case int() | float():
            currency = re.search(r"\[\$([^\]-]+)|(?<!\[)([$€£¥₹])", pattern)
            number = str(value) if isinstance(value, int) else f"{value:.15g}"
            return (currency[1] or currency[2]) + number if currency else number
        case _:
            return str(value)
