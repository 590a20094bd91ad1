"""A table of results as CSV, XLSX or JSON Lines."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from pydantic import JsonValue

from onrecord.catalog.rows import ResultColumn, ResultRow, Results
from onrecord.errors import InputError
from onrecord.rubrics import limits
from onrecord.tables.writing import SheetCell, write_csv, write_xlsx

Format = Literal["csv", "xlsx", "jsonl"]

MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl",
}
_SHARES = ("lower_bound", "upper_bound", "coverage", "score")
_LEADING = ("name", "email", "subject", "status", "outcome", "decision", *_SHARES)
_TRAILING = (
    *("gaps", "needs_confirmation", "corrected", "read_by_model", "ending"),
    *("variant", "version", "mode"),
    *("opened_at", "updated_at", "case"),
)
_DAY = 86400


@dataclass(frozen=True)
class _Column:
    name: str
    label: str
    cell: Callable[[ResultRow], SheetCell]


def format_of(path: Path) -> Format:
    for format in MEDIA_TYPES:
        if path.suffix.lower() == f".{format}":
            return format
    raise InputError(f"{path}: results are written as .{', .'.join(get_args(Format))}")


def encode(results: Results, format: Format) -> bytes:
    if format == "jsonl":
        return "".join(
            f"{row.model_dump_json(ensure_ascii=True)}\n" for row in results.items
        ).encode()
    if format == "csv":
        # Without the byte order mark, Excel misreads every accented name.
        return as_csv(results).encode("utf-8-sig", errors="replace")
    columns, file = _columns(results), io.BytesIO()
    rows = ([each.cell(row) for each in columns] for row in results.items)
    shares = [number for number, each in enumerate(columns) if each.name in _SHARES]
    write_xlsx(file, "Results", [each.label for each in columns], rows, percentages=shares)
    return file.getvalue()


def as_csv(results: Results) -> str:
    """Headed by ids, which scripts can rely on. A workbook is for people, and has the labels."""
    columns, file = _columns(results), io.StringIO(newline="")
    rows = ([each.cell(row) for each in columns] for row in results.items)
    write_csv(file, [[each.name for each in columns], *rows])
    return file.getvalue()


def _columns(results: Results) -> list[_Column]:
    def own(names: tuple[str, ...]) -> Iterator[_Column]:
        return (_Column(n, n.replace("_", " ").capitalize(), partial(_own, n)) for n in names)

    criteria = (c for each in results.columns for c in _of_criterion(each))
    return [*own(_LEADING), *criteria, *own(_TRAILING)]


def _own(name: str, row: ResultRow) -> SheetCell:
    match name:
        case "name":
            return row.name or row.subject
        case "lower_bound" | "upper_bound":
            return row.bounds[name == "upper_bound"]
        case "gaps":
            return " ".join(row.gaps)
        case "corrected" | "read_by_model":
            return " ".join(id for id, each in row.criteria.items() if getattr(each, name))
        case "ending":  # A column called "reason" would displace many a rubric's own.
            return row.reason
        case _:
            cell: SheetCell = getattr(row, name)
            return cell


def _of_criterion(column: ResultColumn) -> Iterator[_Column]:
    id, own = column.id, (*_LEADING, *_TRAILING)

    def part(suffix: str, cell: Callable[[ResultRow], SheetCell]) -> _Column:
        return _Column(
            f"{id} {suffix}".strip(),
            f"{column.label} ({suffix})" if suffix else column.label,
            lambda row: cell(row) if id in row.criteria else None,
        )

    if column.type:
        yield part("value" if id in own else "", lambda row: _value(column, row.values.get(id)))
    else:
        yield part("quote" if id in own else "", lambda row: row.criteria[id].quote)
    if column.type == "duration":  # "8 months" does not sort in a spreadsheet.
        yield part("days", lambda row: _days(row.values.get(id)))
    if column.type == "money":
        yield part("currency", lambda row: _currency(row.values.get(id)))
    yield part("state", lambda row: row.criteria[id].state.value)
    if column.levels:
        yield part("level", lambda row: row.criteria[id].score)


def _value(column: ResultColumn, value: JsonValue) -> SheetCell:
    """An older version's value may be of another type than the column's."""
    match value:
        case None:
            return None
        case int() | float() if not isinstance(value, bool):
            return value
        case {"amount": int() | float() as amount} if column.type == "money":
            return amount
        case str() if column.type == "date":
            try:
                return date.fromisoformat(value)
            except ValueError:
                return value
        case _:
            return column.words(value)


def _days(value: JsonValue) -> float | None:
    try:
        return float(round(limits.magnitude("duration", value) / _DAY, 3))
    except ValueError:
        return None


def _currency(value: JsonValue) -> str | None:
    return str(value["currency"]) if isinstance(value, dict) and value["currency"] else None
