"""What a sheet holds before anyone has found its header."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

MAX_ROWS = 200_000
MAX_COLUMNS = 500
ERROR_CELL = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")


class Row(NamedTuple):
    line: int
    """The line of a CSV file on which the row starts, or a spreadsheet's row number."""
    cells: tuple[str, ...]
    fault: str | None = None
    """Why the cells cannot be trusted, and the way out."""
    decimals: tuple[int, ...] = ()
    """The positions of the cells that a workbook stores as decimals, which have one reading."""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Sheet(NamedTuple):
    """One sheet of a workbook, or one way to split a text file."""

    rows: Callable[[], Iterator[Row]]
    """Yields the rows that are not empty, from the top."""
    title: str | None = None
    separator: str | None = None
