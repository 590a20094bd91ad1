"""Files that the browser saves, and never shows as a page of this site."""

import io
from collections.abc import Iterable
from urllib.parse import quote

from onrecord.tables.writing import Cell, write_csv

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel takes a CSV file to be in the machine's own code page."""


def attachment(name: str) -> dict[str, str]:
    encoded = quote(name, safe="", errors="replace")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{encoded}"}


def csv_text(rows: Iterable[Iterable[Cell]]) -> str:
    file = io.StringIO(newline="")
    write_csv(file, rows)
    return file.getvalue()
