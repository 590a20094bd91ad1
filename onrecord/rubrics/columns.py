"""What the headings of a rubric spreadsheet, and the settings above them, stand for."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from onrecord.rubrics import schema
from onrecord.rubrics.nodes import Problems, closest, excerpt
from onrecord.rubrics.phrasing import keys_of
from onrecord.tables.reading import fold
from onrecord.tables.rows import Row

_KEYS = (*keys_of(schema.Criterion), *keys_of(schema.Check), "variant", "when", "rubric")
_HEADINGS = {fold(key): key for key in _KEYS} | {
    "criterionid": "id",
    "criteriontext": "text",
    "fallbackquestion": "question",
    "weighting": "weight",
    "weights": "weight",
    "mandatory": "required",
    "variants": "variant",
    "variantwhen": "when",
    "rubricname": "rubric",
}
# Headings that stand in, in this order, for an "id" or "text" column that is not there.
_STAND_INS = {
    "text": ("description", "statement", "criterion", "criteria", "requirement", "requirements"),
    "id": ("key", "criterion", "criteria", "name"),
}
_IGNORED = re.compile(r"#.*|(notes?|comments?|remarks?|no\.?|nr\.?)", re.DOTALL)
_LEVEL = re.compile(
    r"(?:(?:levels?|score|l)[ _.]?|level-)?(-?\d{1,4})(?: ?(?:points?|pts?)|\s*[-–:=(]\s*\D.*)?",
    re.DOTALL,
)
_IN_A_LANGUAGE = re.compile(r"(.{1,40}?) ?[(\[]([a-z]{2,3})[)\]]")
_SECTIONS = {
    "budget": schema.Budget,
    "decision": schema.Bands,
    "reminders": schema.Reminders,
    "fallback": schema.Fallback,
    "selection": schema.Selection,
    "approval": schema.Approval,
    "closing": schema.Closing,
    "hours": schema.Hours,
}
# A row such as "Hours, 37.5" above a job's criteria is a title, and no setting.
_NOT_ONE_CELL = ("criteria", "variants", "hours")
SETTINGS: dict[str, tuple[str, ...]] = {
    **{key: (key,) for key in keys_of(schema.Rubric) if key not in _NOT_ONE_CELL},
    **{f"{top}.{key}": (top, key) for top, part in _SECTIONS.items() for key in keys_of(part)},
    **{key: ("decision", key) for key in keys_of(schema.Bands)},
    **{key: ("budget", key) for key in ("questions", "per_criterion", "model_calls")},
    "rubric name": ("name",),
}


class Column(NamedTuple):
    position: int
    key: str
    """A criterion's key, or `variant`, `when` or `rubric`. For a level, its number."""
    is_level: bool = False
    is_percentage: bool = False
    language: str | None = None
    """The column translates the one with the same key."""


def translated(heading: str, keys: Collection[str]) -> tuple[str, str] | None:
    """The key and the language, if the heading is such as `Question (de)`."""
    match = _IN_A_LANGUAGE.fullmatch(heading.strip().lower())
    key = match and next((each for each in keys if fold(each) == fold(match[1])), None)
    return (key, match[2]) if match and key else None


def recognise(cells: Sequence[str]) -> int:
    """A header has two headings that we know, one of them for the id or the text."""
    headings = {_bare(cell) for cell in cells}
    naming = {"id", "text", "criterionid", *_STAND_INS["id"], *_STAND_INS["text"]}
    known = len(headings & {*_HEADINGS, *naming})
    return known if known >= 2 and headings & naming else 0


def read_columns(header: Row, problems: Problems) -> list[Column]:
    headings = [_bare(cell) for cell in header.cells]
    keys = [_HEADINGS.get(heading) for heading in headings]
    for key, stand_ins in _STAND_INS.items():
        free = [headings.index(each) for each in stand_ins if each in headings]
        if key not in keys and (free := [each for each in free if keys[each] is None]):
            keys[free[0]] = key
    columns: dict[str, Column] = {}
    guesses = set()
    for position, (cell, known) in enumerate(zip(header.cells, keys, strict=True)):
        typed = unicodedata.normalize("NFKC", cell).lower()
        if level := _LEVEL.fullmatch(typed):
            column = Column(position, str(int(level[1])), is_level=True)
        elif (pair := translated(typed, keys_of(schema.Wording))) and (
            keys.count(known) > 1 or pair[0] == "options"  # The rubric's own are in `value`.
        ):
            column = Column(position, pair[0], language=pair[1])
        elif known and not typed.startswith("#"):
            column = Column(position, known, is_percentage=known == "weight" and "%" in typed)
        elif not cell or _IGNORED.fullmatch(typed):
            continue
        else:
            guesses.add(guess := closest(cell, [*_KEYS, "level 1"]))
            way_out = (
                f'did you mean "{guess}"?'
                if guess
                else 'use a criterion\'s key, or start the heading with "#" to have it ignored'
            )
            problems.add(header.line, f'the column "{excerpt(cell)}" is unknown; {way_out}')
            continue
        if columns.setdefault(f"{column.key}{column.language or ''}", column) is not column:
            problems.add(header.line, f'two columns stand for "{excerpt(cell)}"; keep one')
    if guesses & ({"id", "text"} - columns.keys()):
        raise problems.error()
    if "text" not in columns:
        problems.stop(header.line, 'there is no "text" column; each criterion needs a statement')
    return list(columns.values())


def labelled(columns: list[Column], header: Row, rows: Sequence[Row]) -> list[Column]:
    """A column such as "Criterion" that holds phrases, which no id can be, holds labels."""
    ids = next((each for each in columns if each.key == "id"), None)
    if ids is None or any(each.key == "label" and not each.language for each in columns):
        return columns
    is_loose = _bare(header.cells[ids.position]) in ("criterion", "criteria", "name")
    if is_loose and any(" " in row.cells[ids.position] for row in rows if not row.fault):
        return [each._replace(key="label") if each is ids else each for each in columns]
    return columns


def _bare(cell: str) -> str:
    """A heading without a note in brackets: `Weight (%)` is `weight`."""
    return fold(re.split(r"[(\[（]", cell[:100])[0])
