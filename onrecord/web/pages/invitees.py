"""The people in an uploaded table.

`onrecord.subjects` looks on disk for the files that a table names, which an upload must never
make the server do. This reads cells, and nothing else.
"""

import re
import unicodedata
from collections.abc import Sequence

from onrecord.errors import InputError
from onrecord.intake.limits import FILE_BYTES
from onrecord.subjects import BadRow, Subject
from onrecord.tables.reading import find_table, fold, open_sheets
from onrecord.tables.rows import ERROR_CELL, Row

MAX_INVITEES = 2000

_EMAILS = ("email", "emailaddress")
_IDS = (
    *("id", "subjectid", "candidateid", "applicantid"),
    *("subject", "key", "candidate", "name", "fullname", *_EMAILS),
)
_SOURCES = re.compile(r"((resume|cv|evidence)?(file|filename|filepath|path|url)s?)\d*")
_SOURCES_OR_TEXT = re.compile(r"(evidence|r[eé]sum[eé]s?|cvs?)\d*")
_URL = re.compile(r"https?://\S+", re.IGNORECASE)


def read_invitees(data: bytes, name: str, variants: Sequence[str]) -> list[Subject | BadRow]:
    table = find_table(open_sheets(data, name, FILE_BYTES), name, _recognise)
    if table is None or not table.rows:
        raise InputError(
            f"{name}: nobody is listed in it; give each person a row, under a heading such as "
            "id, name or email"
        )
    if len(table.rows) > MAX_INVITEES:
        raise InputError(
            f"{name}: it has {len(table.rows):,} rows, and one upload can have {MAX_INVITEES:,}; "
            "split it, or use `onrecord invite`"
        )
    headings = [fold(cell) for cell in table.header.cells]
    id_column = next(headings.index(each) for each in _IDS if each in headings)
    lines, invitees = dict[str, int](), list[Subject | BadRow]()
    for row in table.rows:
        id, place = unicodedata.normalize("NFC", row.cells[id_column]), f"{name}:{row.line}"
        try:
            if row.fault:
                raise InputError(row.fault)
            if not id or ERROR_CELL.fullmatch(id):
                raise InputError(f'the row has no id; fill in "{table.header.cells[id_column]}"')
            if lines.setdefault(id, row.line) != row.line:
                raise InputError(f"line {lines[id]} has the same id; give each person their own")
            bare = Subject(id=id, place=place)
            invitees.append(_filled(bare, table.header, row, id_column, variants))
        except InputError as problem:
            invitees.append(BadRow(place=place, id=id or None, problem=str(problem)))
    return invitees


def _recognise(cells: Sequence[str]) -> int:
    headings = {fold(cell[:100]) for cell in cells}
    return 0 if headings.isdisjoint(_IDS) else len(headings & {*_IDS, "variant", "url"})


def _filled(
    bare: Subject, header: Row, row: Row, id_column: int, variants: Sequence[str]
) -> Subject:
    urls, notes = list[str](), list[str]()
    email = variant = None
    for column, (label, cell) in enumerate(zip(header.cells, row.cells, strict=True)):
        if not cell:
            continue
        heading, parts = fold(label), re.split(r"[\s|]+|[;,]\s*(?=https?://)", cell)
        are_urls = all(map(_URL.fullmatch, parts))
        if heading in _EMAILS:
            email = email or cell.removeprefix("mailto:")
        elif heading == "variant":
            variant = next((each for each in variants if fold(each) == fold(cell)), cell)
        elif are_urls and (_SOURCES.fullmatch(heading) or _SOURCES_OR_TEXT.fullmatch(heading)):
            urls += parts
        elif _SOURCES.fullmatch(heading):
            raise InputError(
                f'an uploaded table cannot name files; under "{label}" give an address that '
                "starts with https://, or leave it empty and let the person upload their own"
            )
        elif column != id_column:
            notes.append(f"{label or f'Column {column + 1}'}: {cell}")
    text = "\n".join(notes) or None
    return bare.model_copy(
        update={"urls": tuple(urls), "text": text, "email": email, "variant": variant}
    )
