"""Load a rubric from YAML, JSON or a spreadsheet, or by its shipped name."""

import logging
import os
import re
import unicodedata
from pathlib import Path
from typing import NoReturn

from onrecord.errors import RubricError, UnreadableError
from onrecord.rubrics.building import build_rubric
from onrecord.rubrics.columns import recognise
from onrecord.rubrics.dumping import dump_rubric
from onrecord.rubrics.from_json import read_json, syntax_problem
from onrecord.rubrics.from_table import read_table
from onrecord.rubrics.from_yaml import read_yaml
from onrecord.rubrics.nodes import MAX_BYTES, MAX_VALUES, Node, Problems, closest
from onrecord.rubrics.schema import Rubric
from onrecord.tables.decoding import Warn, decode_file
from onrecord.tables.delimited import plain_lines, split_text
from onrecord.tables.reading import find_table, is_workbook, open_sheets, read_file
from onrecord.tables.rows import Sheet

__all__ = [
    "dump_rubric",
    "is_named_after_its_file",
    "load_rubric",
    "parse_rubric",
    "shipped_names",
    "shipped_source",
    "shipped_text",
]

_log = logging.getLogger(__name__)
_SHIPPED = Path(__file__).parent / "shipped"
_YAML_KEY = re.compile(r"""^ *["']?(criteria|variants)["']? *:[ \t]*($|[\[#&])""", re.I | re.M)


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def shipped_source(name: str) -> str | None:
    """The YAML, comments and all, of the shipped rubric with exactly this name."""
    if name not in shipped_names():
        return None
    return (_SHIPPED / f"{name}.yaml").read_text(encoding="utf-8")


def shipped_text(source: str) -> str | None:
    """The same for what a user typed: in any letter case, unless a file here has that name."""
    text = shipped_source(source.lower())
    return None if text is None or Path(source).is_file() else text


def load_rubric(source: str | Path | Rubric, *, on_warning: Warn | None = None) -> Rubric:
    """Read a file or a shipped rubric. Raises `RubricError`, which lists every problem found."""
    if isinstance(source, Rubric):
        return source
    name = str(source)
    if text := shipped_text(name):
        return parse_rubric(text, f"{name}.yaml")
    if not os.path.exists(name):  # noqa: PTH110 (Path.exists raises for a name that is too long.)
        raise RubricError(_not_found(name))
    try:
        return parse_rubric(read_file(Path(name), MAX_BYTES), name, on_warning=on_warning)
    except UnreadableError as error:
        raise RubricError(str(error)) from None


def parse_rubric(
    text: str | bytes, name: str = "rubric.yaml", *, on_warning: Warn | None = None
) -> Rubric:
    """Read a rubric from a file's contents. `name` is for messages, and names a spreadsheet.

    `on_warning` hears of each row that was ignored. By default that goes to the log.
    """
    problems = Problems(name)
    if len(text) > MAX_BYTES:
        problems.stop(1, f"the rubric is over the limit of {MAX_BYTES // 10**6} MB; shorten it")
    try:
        rubric = build_rubric(_read(text, problems), problems)
    except UnreadableError as error:
        raise RubricError(str(error)) from None
    for each in problems.ignored:
        (on_warning or _log.warning)(each)
    return rubric


def is_named_after_its_file(text: str | bytes, name: str) -> bool:
    """True of a spreadsheet that has no `name` row."""
    renamed = f"other-{Path(name).name}"
    first, second = (
        parse_rubric(text, each, on_warning=lambda _: None) for each in (name, renamed)
    )
    return first.name != second.name


def _read(content: str | bytes, problems: Problems) -> Node:
    """The content decides the format. The name only picks the message when no format fits."""
    name = problems.name
    if isinstance(content, bytes) and is_workbook(content):
        return _table(open_sheets(content, name, MAX_BYTES), problems) or _no_header(problems)
    text = decode_file(content, name) if isinstance(content, bytes) else content.lstrip("\ufeff")
    # An accent has two spellings in Unicode, and the digest should not depend on the keyboard.
    text = unicodedata.normalize("NFC", plain_lines(text))
    if text.count("\n") > MAX_VALUES:
        problems.stop(1, f"the rubric is over the limit of {MAX_VALUES:,} lines; shorten it")
    suffix = Path(name).suffix.lower()
    start = text.lstrip()[:1]
    if start and start in "{[/" and (suffix == ".json" or not syntax_problem(text)):
        return read_json(text, problems)
    if start and start != "{" and not _YAML_KEY.search(text):
        if table := _table(split_text(text), problems):
            return table
        if suffix in (".csv", ".tsv"):
            _no_header(problems)
    return read_yaml(text, problems)


def _table(sheets: list[Sheet], problems: Problems) -> Node | None:
    table = find_table(sheets, problems.name, recognise)
    return read_table(table, problems) if table else None


def _no_header(problems: Problems) -> NoReturn:
    problems.stop(1, 'no header row was found; add one, with at least the columns "id" and "text"')


def _not_found(name: str) -> str:
    path = Path(name)
    try:
        beside = {each.name: str(each) for each in path.parent.iterdir() if each.is_file()}
    except (OSError, ValueError):
        beside = {}
    known = {each: each for each in shipped_names()} | beside
    guess = closest(path.name, known) or closest(path.stem, shipped_names())
    way_out = (
        f'did you mean "{known[guess]}"?'
        if guess
        else f"give a path, or one of {', '.join(shipped_names())}"
    )
    return f"{name}: there is no such file or shipped rubric; {way_out}"
