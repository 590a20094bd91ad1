"""Excel workbooks: one line a row, with values as the sheet shows them."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import starmap
from typing import IO, Any, NamedTuple

from lxml import etree
from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.styles.colors import COLOR_INDEX, Color
from openpyxl.styles.fills import PatternFill

from onrecord.intake import limits
from onrecord.intake.extraction import Extraction, extracted, row, versions
from onrecord.intake.office import Package
from onrecord.intake.visibility import BLACK, SMALLEST_POINTS, WHITE, Colour, blends_in, from_hex
from onrecord.tables.workbook import displayed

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


class Cell(NamedTuple):
    text: str
    unseen: bool
    folded: bool
    """Its column is hidden, so it leaves no gap."""


def read_xlsx(data: bytes) -> Extraction:
    package = Package(data)
    main = package.main_part()
    links = package.relationships(main)
    parts = {x.get("name"): links[x.get("id", "")].part for x in package.xml(main).iter("sheet")}
    workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    layouts = {x: _layout(package.archive.open(parts[x.title])) for x in workbook.worksheets}
    text, hidden = sheets_as_text(
        (x.title, x.sheet_state == "visible", _rows(x, layout)) for x, layout in layouts.items()
    )
    uncalculated = sum(layout.uncalculated for layout in layouts.values())
    warning = (
        f"{uncalculated:,} formulas have no saved result and were read as empty; "
        "open the workbook in a spreadsheet program and save it"
    )
    return extracted(
        text,
        MEDIA_TYPE,
        versions("xlsx/2", "openpyxl"),
        hidden=hidden,
        warnings=[warning] if uncalculated else [],
        omitted=[*package.asides(), *("\n".join(x.formulas) for x in layouts.values())],
    )


def sheets_as_text(
    sheets: Iterable[tuple[str, bool, Iterable[Iterable[Cell]]]],
) -> tuple[str, list[str]]:
    """The text and the hidden text, from each sheet's title, whether it is visible, and rows."""
    texts, hidden, characters = {}, [], 0
    for title, visible, rows in sheets:
        lines = []
        for cells in map(list, rows):
            # Cells can share one long string, so a small file can stand for any amount of text.
            characters += sum(len(cell.text) + 1 for cell in cells)
            limits.check_text_length(characters)
            hidden.append(row(x.text for x in cells if x.text and (x.unseen or x.folded)))
            lines.append(row("" if x.unseen else x.text for x in cells if not x.folded))
        text = "\n".join(filter(None, lines))
        if not visible:
            hidden.append(text)
        elif text:
            texts[title] = text
    titled = [f"## {title}\n{text}" for title, text in texts.items()]
    return "\n\n".join(titled if len(titled) > 1 else texts.values()), hidden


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


def _rows(sheet: Any, layout: _Layout) -> Iterator[list[Cell]]:
    # Some writers declare the wrong extent, and openpyxl would stop there.
    sheet.reset_dimensions()
    invisible: dict[object, bool] = {}

    def read(column: int, cell: ReadOnlyCell) -> Cell:
        text = displayed(cell.value, cell.number_format, currency=True)
        if text and (style := cell.style_array) not in invisible:
            invisible[style] = _is_invisible(cell, layout)
        unseen = bool(text) and (cell.row in layout.hidden_rows or invisible[style])
        return Cell(text, unseen, column in layout.hidden_columns)

    return (list(starmap(read, enumerate(cells, 1))) for cells in sheet.iter_rows())


def _is_invisible(cell: ReadOnlyCell, layout: _Layout) -> bool:
    font, fill = cell.font, cell.fill
    background = None if layout.restyled else WHITE
    if not isinstance(fill, PatternFill):
        background = None
    elif fill.patternType:
        background = _colour(fill.fgColor) if fill.patternType == "solid" else None
    return (
        cell.number_format == ";;;"
        or bool(font.strike)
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
