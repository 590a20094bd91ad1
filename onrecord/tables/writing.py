"""CSV that is safe to open in a spreadsheet, whatever text people put in it."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

Cell = str | int | float | bool | None

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def write_csv(file: TextIO, rows: Iterable[Iterable[Cell]]) -> None:
    """Append rows to a file that was opened with `newline=""`.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not.
    """
    csv.writer(file).writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
