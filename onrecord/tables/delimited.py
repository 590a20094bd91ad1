"""Rows from CSV and its relatives.

The `csv` module is not used: after one unclosed quote it swallows or gives up on every later row,
and its limit on a cell's length is global to the process.
"""

import re
from collections.abc import Iterator
from functools import partial

from onrecord.tables.rows import Row, Sheet

_SEPARATORS = ",;\t|"
_DECLARATION = re.compile(r'"?sep=(.)"?[ ,;\t]*(?=\n)', re.IGNORECASE)
_FENCED = re.compile(r"(\s*+)```\w*+[ \t]*+(\n.*\n)```\s*+", re.DOTALL)
_UNCLOSED = 'a cell opens a quote (") and does not close it; close it, or remove it'


def plain_lines(text: str) -> str:
    """With `\\n` line ends, and without the Markdown fence that a copy from a chat brings along."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    return fenced[1] + fenced[2] if (fenced := _FENCED.fullmatch(text)) else text


def split_text(text: str) -> list[Sheet]:
    """The text under each separator that it might use."""
    text = plain_lines(text)
    separators = _SEPARATORS
    if declared := _DECLARATION.match(text):
        text, separators = text[declared.end() :], declared[1]
    return [Sheet(partial(_rows, text, each), separator=each) for each in separators]


def _rows(text: str, separator: str) -> Iterator[Row]:
    end = rf"{re.escape(separator)}\n"
    # `="007"` is how exporters stop a spreadsheet from dropping the zeros.
    cell = re.compile(rf' *+=?"((?:[^"]++|"")*+)" *+(?=[{end}]|\Z)|([^{end}]*+)')
    position, line = 0, 1
    while position < len(text):
        start, cells, fault = position, [], None
        while match := cell.match(text, position):
            quoted, bare = match.groups()
            cells.append((bare if quoted is None else quoted.replace('""', '"')).strip())
            if quoted is None and cells[-1].startswith('"') and bare.count('"') % 2:
                fault = _UNCLOSED
            position = match.end() + 1
            if not text.startswith(separator, match.end()):
                break
        if any(cells):
            yield Row(line, tuple(cells), fault)
        line += text.count("\n", start, position)
