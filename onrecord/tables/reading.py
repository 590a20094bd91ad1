"""Find the one table in a CSV or XLSX file, wherever and however it was saved."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from onrecord import extras
from onrecord.errors import UnreadableError
from onrecord.tables.decoding import Warn, decode_file
from onrecord.tables.delimited import split_text
from onrecord.tables.rows import MAX_COLUMNS, MAX_ROWS, Row, Sheet

Recognise = Callable[[Sequence[str]], int]
"""How many of a row's cells are headings that the caller knows; 0 if it cannot be the header."""

_HEADER_WITHIN = 50
_TOTAL = re.compile(r"(grand |sub-?)?totals?( weights?)?:?|(sum|summe|gesamt|somme|totaal):?", re.I)
_FIGURE = re.compile(r"[-+−$€£(]*\d[\d\s.,]*[%$€£)]?|=.*")


class Table(NamedTuple):
    above: tuple[Row, ...]
    """Titles and notes over the header."""
    header: Row
    rows: tuple[Row, ...]
    """As wide as the header. Empty rows, repeated headers and totals are left out."""
    separator: str | None
    """None in a workbook."""


def fold(label: str) -> str:
    """A key or heading without its case, spaces and punctuation: `Must-have` is `musthave`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", label).casefold())


def read_file(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise UnreadableError(f"{path}: the file cannot be opened ({error.strerror})") from None
    if len(data) > max_bytes:
        raise UnreadableError(f"{path}: the file is over the limit of {max_bytes // 10**6} MB")
    return data


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def open_sheets(
    data: bytes, name: str, max_bytes: int, on_warning: Warn | None = None
) -> list[Sheet]:
    if not is_workbook(data):
        return split_text(decode_file(data, name, on_warning))
    if not data.startswith(b"PK"):
        raise UnreadableError(
            f"{name}: this is an old Office file or has a password; save it as plain XLSX or CSV"
        )
    extras.require("xlsx")
    from onrecord.tables.workbook import open_workbook  # openpyxl is slow to import.

    return open_workbook(data, name, max_bytes)


def find_table(sheets: Sequence[Sheet], name: str, recognise: Recognise) -> Table | None:
    """The table whose header the caller recognises. Two such sheets are an error."""
    found = [(header, sheet) for sheet in sheets if (header := _header(sheet, recognise))]
    if not found:
        return None
    if len(titles := [f'"{sheet.title}"' for _, sheet in found if sheet.title]) > 1:
        raise UnreadableError(
            f"{name}: sheets {' and '.join(titles)} could each be the table; "
            "hide or delete all but one"
        )
    header, sheet = max(found, key=lambda each: (recognise(each[0].cells), len(each[0].filled)))
    rows = list(islice(sheet.rows(), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS or len(header.cells) > MAX_COLUMNS:
        raise UnreadableError(
            f"{name}: a table may have {MAX_ROWS:,} rows and {MAX_COLUMNS} columns; split the file"
        )
    body = [row for row in rows if row.line > header.line and row.filled != header.filled]
    # Only at the foot: further up, "Sum" is more likely somebody's name.
    while body and _is_total(body[-1]):
        body.pop()
    above = tuple(row for row in rows if row.line < header.line)
    if sheet.separator is None:
        width = max(len(row.cells) for row in (header, *body))
        header = _resized(header, width)
    else:
        body = _counted(body, header, sheet.separator)
    fitted = tuple(_resized(row, len(header.cells)) for row in body)
    return Table(above, header, fitted, sheet.separator)


def _header(sheet: Sheet, recognise: Recognise) -> Row | None:
    best, best_score, previous = None, 0, 0
    for row in islice(sheet.rows(), _HEADER_WITHIN):
        if score := recognise(row.cells[: MAX_COLUMNS + 1]):
            # A title such as "Name, Spring intake" can look like a header, and so can a row of
            # data. A later row needs two of these three signs to displace an earlier one.
            signs = (
                score > best_score,
                best is None or _width(row) > _width(best),
                row.line > previous + 1,
            )
            if score >= best_score and sum(signs) >= 2:
                best, best_score = row, score
        previous = row.line
    return best


def _width(row: Row) -> int:
    return max(column for column, cell in enumerate(row.cells, start=1) if cell)


def _is_total(row: Row) -> bool:
    label, *figures = row.filled
    return bool(_TOTAL.fullmatch(label)) and all(_FIGURE.fullmatch(each) for each in figures)


def _counted(body: list[Row], header: Row, separator: str) -> list[Row]:
    """Mark rows with too many or too few cells, whose values may be under the wrong headings."""
    least, most = _width(header), len(header.cells)
    # Some programs end every row but the header with a separator.
    if len(body) > 1 and all(len(row.cells) > most and not row.cells[-1] for row in body):
        most += 1
    counted = []
    for row in body:
        count = len(row.cells)
        if row.fault is None and not least <= count <= most:
            shown = "a tab" if separator == "\t" else f'"{separator}"'
            remedy = (
                f"put double quotes around any text that contains {shown}"
                if count > most
                else f"give it every cell, even empty ones, with {shown} between them"
            )
            cells = "1 cell" if count == 1 else f"{count} cells"
            row = row._replace(fault=f"the row has {cells} and the header has {least}; {remedy}")
        counted.append(row)
    return counted


def _resized(row: Row, width: int) -> Row:
    return row._replace(cells=row.cells[:width] + ("",) * (width - len(row.cells)))
