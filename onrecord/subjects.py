"""The subjects to screen or invite, from a folder or from a CSV or XLSX table."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from onrecord.errors import InputError
from onrecord.frozen import Frozen
from onrecord.tables.decoding import Warn
from onrecord.tables.reading import Table, find_table, fold, open_sheets, read_file
from onrecord.tables.rows import ERROR_CELL, Row

MAX_BYTES = 50_000_000
MAX_UPLOADED_ROWS = 2000

# Headings as `fold` leaves them.
_KEYS = ("id", "subjectid", "candidateid", "applicantid", "key")
_PLAIN_EMAILS = ("email", "emailaddress")
_PLAIN_NAMES = ("candidate", "name", "fullname")
# These stand for a heading such as "Applicant's name", in a table that has no plain one.
_WORDY_EMAIL, _WORDY_NAME = "wordy email", "wordy name"
_WHOSE = "(?:candidate|applicant|respondent|customer|employee|person|your)s?"
_WORDY = {
    _WORDY_EMAIL: re.compile(rf"(?:{_WHOSE}|contact|personal|work|primary)?e?mail(?:address)?"),
    _WORDY_NAME: re.compile(rf"{_WHOSE}(?:full)?name|(?:full)?nameof(?:the)?{_WHOSE}|applicant"),
}
_EMAILS, _NAMES = (*_PLAIN_EMAILS, _WORDY_EMAIL), (*_PLAIN_NAMES, _WORDY_NAME)
_NAME_PARTS = ("firstname", "givenname", "forename", "lastname", "familyname", "surname")
# The first of these that a table has is its id. "Subject" is usually a ticket's title.
# The wordy ones come last, so that a table whose cases exist already keeps its ids.
_IDS = (*_KEYS, *_PLAIN_EMAILS, *_PLAIN_NAMES, "subject", *_WORDY)
# The order of the first release, whose cases are named after it.
_FORMER_IDS = (*_KEYS[:-1], "subject", "key", *_PLAIN_NAMES, *_PLAIN_EMAILS, *_WORDY)
_FILES = re.compile(r"((resume|cv|evidence)?(file|filename|filepath|path|url)s?)\d*")
_FILES_OR_TEXT = re.compile(r"(evidence|r[eé]sum[eé]s?|cvs?)\d*")
_URL = re.compile(r"https?://\S+", re.IGNORECASE)
_FILE_NAME = re.compile(
    r"(?i:.{1,250}\.(pdf|docx?|odt|rtf|txt|md|html?|json|csv|xlsx?|eml|log|png|jpe?g))"
    r"|[^\s/\\]{2,}[/\\]\S{2,}"
)
_BETWEEN_SOURCES = re.compile(r"[;|\n]|(?:, ?| )(?=https?://)", re.IGNORECASE)
_JUNK = re.compile(r"\..*|~\$.*|.*~|thumbs\.db|desktop\.ini|__macosx|icon\r", re.IGNORECASE)

_log = logging.getLogger(__name__)


class Subject(Frozen):
    id: str
    place: str
    """Where it was found, for messages: `subjects.csv:7`, or a path."""
    files: tuple[Path, ...] = ()
    urls: tuple[str, ...] = ()
    text: str | None = None
    """The row's other cells, as `Heading: value` lines."""
    variant: str | None = None
    email: str | None = None
    name: str | None = None
    former_id: str | None = None
    """The id that the first release gave this row, where that is another."""
    titled: bool = False
    """The id is a `Subject` cell, which two people may well share."""

    @property
    def notes(self) -> str | None:
        """`text` without the name. That is a contact detail, and tells an interview nothing."""
        lines = ((line, name_in(line)) for line in (self.text or "").split("\n"))
        kept = (line for line, name in lines if not (name and name in (self.name or "")))
        return "\n".join(kept) or None


class BadRow(Frozen):
    """A row or folder that cannot be used. The others still can."""

    place: str
    id: str | None = None
    problem: str


class _Unusable(Exception):
    """What is wrong with one subject."""


def read_subjects(path: str | Path, variants: Sequence[str] = ()) -> list[Subject | BadRow]:
    """Every subject, in order. Raises `InputError` only if the source as a whole is unusable.

    Given the rubric's `variants`, a row's variant is matched to one of them in any letter case.
    """
    path = Path(path)
    if os.path.isdir(path):  # noqa: PTH112
        subjects = _from_folder(path)
    else:
        table = _table(read_file(path, MAX_BYTES), str(path))
        subjects = _from_table(table, str(path), path.parent, _log.warning)
    if not subjects:
        raise InputError(f"{path}: there are no subjects in it; give each a row, file or subfolder")
    return [_matched(each, variants) for each in subjects]


def read_uploaded(
    data: bytes, name: str, variants: Sequence[str] = (), on_warning: Warn | None = None
) -> list[Subject | BadRow]:
    """The same for someone else's table. No path is looked up: a row that names a file is bad."""
    table = _table(data, name, on_warning)
    if not table.rows:
        raise InputError(f"{name}: there are no subjects in it; give each a row")
    if len(table.rows) > MAX_UPLOADED_ROWS:
        raise InputError(
            f"{name}: it has {len(table.rows):,} rows, and one upload can have "
            f"{MAX_UPLOADED_ROWS:,}; split it, or use `onrecord invite`"
        )
    subjects = _from_table(table, name, None, on_warning or _log.warning)
    return [_matched(each, variants) for each in subjects]


def name_in(text: str) -> str | None:
    """The name in a subject's `text`. The first release kept it nowhere else."""
    return _name(_cells_in(text))


def email_in(text: str) -> str | None:
    """The first release left an address there too, if its heading was such as "Work email"."""
    return _address(_cells_in(text).get(_WORDY_EMAIL, "")) or None


def _cells_in(text: str) -> dict[str, str]:
    lines = [line.partition(": ") for line in text.splitlines()]
    headings = _headings([label for label, _, _ in lines])
    return {heading: cell for heading, (_, _, cell) in zip(headings, lines, strict=True)}


def _name(cells: Mapping[str, str]) -> str | None:
    whole = next((cells[each] for each in _NAMES if cells.get(each)), None)
    return _composed(whole or " ".join(filter(None, map(cells.get, _NAME_PARTS)))) or None


def _matched(subject: Subject | BadRow, variants: Sequence[str]) -> Subject | BadRow:
    if isinstance(subject, BadRow) or not variants or subject.variant in (None, *variants):
        return subject
    for variant in variants:
        if fold(variant) == fold(subject.variant or ""):
            return subject.model_copy(update={"variant": variant})
    problem = f"the rubric has no such variant; use one of {', '.join(variants)}, or leave it empty"
    return BadRow(place=subject.place, id=subject.id, problem=problem)


def _composed(text: str) -> str:
    """macOS stores an accent apart from its letter, and would make one subject look like two."""
    return unicodedata.normalize("NFC", text)


def _from_folder(folder: Path) -> list[Subject | BadRow]:
    groups: dict[str, list[Path]] = {}
    try:
        for entry in _entries(folder):
            name = entry.name if entry.is_dir() else entry.stem
            groups.setdefault(_composed(name), []).append(entry)
    except OSError as error:
        raise InputError(f"{folder}: the folder cannot be opened ({error.strerror})") from None
    subjects: list[Subject | BadRow] = []
    for id, entries in groups.items():
        place = str(entries[0])
        try:
            files = tuple(file for entry in entries for file in _files_at(entry))
            subjects.append(Subject(id=id, place=place, files=files))
        except _Unusable as problem:
            subjects.append(BadRow(place=place, id=id, problem=str(problem)))
    return subjects


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not _JUNK.fullmatch(entry.name))


def _files_at(path: Path) -> list[Path]:
    def walk(entry: Path) -> Iterator[Path]:
        # A link to a folder further down could lead in a circle.
        if entry.is_dir() and (entry is path or not entry.is_symlink()):
            for each in _entries(entry):
                yield from walk(each)
        elif entry.is_file():
            yield entry.absolute()

    try:
        files = list(walk(path))
    except OSError as error:
        raise _Unusable(f"{path} cannot be opened ({error.strerror})") from None
    if not files:
        raise _Unusable(f"{path} holds no files; add the evidence, or remove it")
    return files


def _table(data: bytes, name: str, on_warning: Warn | None = None) -> Table:
    table = find_table(open_sheets(data, name, MAX_BYTES, on_warning), name, _recognise)
    if table is None:
        raise InputError(
            f"{name}: no header row names the subjects; "
            "add a column headed id, key, email, candidate or name"
        )
    return table


def _from_table(table: Table, name: str, folder: Path | None, warn: Warn) -> list[Subject | BadRow]:
    """The files that it names are looked for from `folder`. With none, the disk is not touched."""
    headings = _headings(table.header.cells)
    for warning in _near_misses(table.header.cells, headings):
        warn(f"{name}:{table.header.line}: {warning}")
    id_heading = next(each for each in _IDS if each in headings)
    for heading in (id_heading, "variant", *_EMAILS):
        if headings.count(heading) > 1:
            raise InputError(
                f'{name}:{table.header.line}: two columns are headed "{heading}"; rename one'
            )
    # Someone with no address goes by their name.
    id_headings = (*_EMAILS, *_NAMES) if id_heading in _EMAILS else (id_heading,)
    id_columns = [headings.index(each) for each in id_headings if each in headings]
    lines: dict[str, int] = {}
    subjects: list[Subject | BadRow] = []
    for row in table.rows:
        column = next((each for each in id_columns if row.cells[each]), id_columns[0])
        id, place, what = _composed(row.cells[column]), f"{name}:{row.line}", "id"
        is_blank = not id or ERROR_CELL.fullmatch(id)
        if headings[column] in _EMAILS:
            id, what = _address(id).lower(), "email address"
        try:
            if row.fault:
                raise _Unusable(row.fault)
            if is_blank:
                raise _Unusable(f'the row has no id; fill in "{table.header.cells[column]}"')
            if lines.setdefault(id, row.line) != row.line:
                raise _Unusable(f"line {lines[id]} has the same {what}; give each subject its own")
            subjects.append(_subject(id, place, folder, table, headings, column, row))
        except _Unusable as problem:
            subjects.append(BadRow(place=place, id=id or None, problem=str(problem)))
    return subjects


def _address(cell: str) -> str:
    return cell.removeprefix("mailto:")


def _headings(cells: Sequence[str]) -> list[str]:
    headings = [fold(cell) if len(cell) < 100 else "" for cell in cells]
    plain = {_WORDY_EMAIL: _PLAIN_EMAILS, _WORDY_NAME: (*_PLAIN_NAMES, *_NAME_PARTS)}
    for stand_in, pattern in _WORDY.items():
        found = next(filter(pattern.fullmatch, headings), None)
        if found and set(headings).isdisjoint(plain[stand_in]):
            headings[headings.index(found)] = stand_in
    return headings


def _near_misses(cells: Sequence[str], headings: list[str]) -> Iterator[str]:
    for word, what, known in (("name", "name", _NAMES + _NAME_PARTS), ("mail", "email", _EMAILS)):
        near = [
            cell
            for cell, heading in zip(cells, headings, strict=True)
            if word in heading and not _FILES.fullmatch(heading)
        ]
        if near and set(headings).isdisjoint(known):
            yield (
                f'"{near[0]}" is read as evidence, and no column gives the {what}; '
                f'if this one does, head it "{what}"'
            )


def _recognise(cells: Sequence[str]) -> int:
    headings = set(_headings(cells))
    if headings.isdisjoint(_IDS):
        return 0
    return sum(
        bool(each in (*_IDS, "variant") or _FILES.fullmatch(each) or _FILES_OR_TEXT.fullmatch(each))
        for each in headings
    )


def _subject(
    id: str,
    place: str,
    folder: Path | None,
    table: Table,
    headings: list[str],
    id_column: int,
    row: Row,
) -> Subject:
    sources: list[str] = []
    lines: list[str] = []
    variant = email = None
    former = headings.index(next(each for each in _FORMER_IDS if each in headings))
    # A name that only identifies someone is not evidence about them.
    naming = (id_column, former) if headings[former] in _NAMES else (id_column,)
    for column, (heading, cell) in enumerate(zip(headings, row.cells, strict=True)):
        if not cell:
            continue
        if heading in _EMAILS:
            email = email or _address(cell)
        elif heading == "variant":
            variant = cell
        elif _FILES.fullmatch(heading) or (
            _FILES_OR_TEXT.fullmatch(heading) and _names_sources(cell, folder)
        ):
            sources += _sources(cell, folder)
        elif column not in naming:
            label = table.header.cells[column] or f"Column {column + 1}"
            lines.append(f"{label}: {cell}")
    files = [file for each in sources if not _URL.fullmatch(each) for file in _named(each, folder)]
    former_id = _composed(row.cells[former])
    return Subject(
        id=id,
        place=place,
        files=tuple(dict.fromkeys(files)),
        urls=tuple(dict.fromkeys(filter(_URL.fullmatch, sources))),
        text=_composed("\n".join(lines)) or None,
        variant=variant,
        email=email,
        name=_name(dict(zip(headings, row.cells, strict=True))),
        former_id=former_id if former_id not in ("", id) else None,
        titled=headings[id_column] == "subject",
    )


def _named(source: str, folder: Path | None) -> list[Path]:
    if folder is None:
        raise _Unusable(
            f'an uploaded table cannot name files, as "{source[:100]}" does; give a URL that '
            "starts with https://, or leave it empty and let the person upload their own"
        )
    if (found := _locate(source, folder)) is None:
        raise _Unusable(
            f'there is no file "{source}"; give a path from the folder that the table is in, '
            "or a URL that starts with https://"
        )
    return _files_at(found)


def _names_sources(cell: str, folder: Path | None) -> bool:
    """A column headed "evidence" or "resume" may hold the text itself."""
    return all(
        _URL.fullmatch(each) or _FILE_NAME.fullmatch(each) or _locate(each, folder)
        for each in _sources(cell, folder)
    )


def _sources(cell: str, folder: Path | None) -> list[str]:
    """Split a cell that lists several, but never a name such as `Lee, Ana.pdf` that exists."""
    if _locate(cell, folder) or (_URL.fullmatch(cell) and cell.lower().count("http") == 1):
        return [cell]
    sources = []
    for part in map(str.strip, _BETWEEN_SOURCES.split(cell)):
        is_whole = _URL.fullmatch(part) or _locate(part, folder)
        sources += [part] if is_whole else [each.strip() for each in part.split(",")]
    return [each for each in sources if each]


def _locate(source: str, folder: Path | None) -> Path | None:
    name = source.strip('"').replace("\\", "/")
    # A cell that holds a placeholder such as "." or "/" must not bring in a whole tree.
    if folder is None or not name.strip("./ "):
        return None
    # Unlike Path.exists, this does not raise for prose that is too long to be a name.
    return folder / name if os.path.exists(folder / name) else None  # noqa: PTH110
