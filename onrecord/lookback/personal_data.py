"""Everything that some cases hold about one person, as a zip file of pages that they can read."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.profile import profile
from onrecord.cases.transcript import Line, transcript
from onrecord.lookback.account import account
from onrecord.lookback.report import pages, report
from onrecord.lookback.withholding import without_internal
from onrecord.policy.evidence import Submission
from onrecord.policy.views import Case
from onrecord.record.verification import Verification

_LONGEST_NAME = 80


class _File(NamedTuple):
    path: str
    name: str
    note: str | None


class _Part(NamedTuple):
    """One case, as the first page shows it."""

    folder: str
    title: str
    case: Case
    details: list[tuple[str, str]]
    lines: list[Line]
    files: list[_File]
    has_profile: bool
    kept_until: datetime
    withheld: int
    """Items of internal evidence, and staff's notes, that were left out."""


def write(
    file: IO[bytes],
    cases: Sequence[tuple[CaseRecord, Verification]],
    *,
    internal: bool,
    damaged: Sequence[str],
    contact: str | None,
    at: datetime,
) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        parts = [
            _write_case(archive, f"case-{number}", record, found, internal)
            for number, (record, found) in enumerate(cases, 1)
        ]
        page = pages().get_template("personal_data.html")
        first = page.render(parts=parts, damaged=damaged, contact=contact, at=at)
        archive.writestr("index.html", first.encode(errors="replace"))


def _write_case(
    archive: ZipFile, folder: str, record: CaseRecord, found: Verification, internal: bool
) -> _Part:
    def add(name: str, text: str) -> None:
        archive.writestr(f"{folder}/{name}", text.encode(errors="replace"))

    told = account(record) if internal else without_internal(account(record))
    said = transcript(record).lines
    lines = [each for each in said if internal or _is_theirs(each)]
    details = list(_details(record))
    add("report.html", report(record, found, internal=internal))
    if theirs := profile(record):
        add("profile.html", theirs.page())
    data = {
        "details": details,
        "result": told.result.model_dump(mode="json"),
        "transcript": [each.model_dump(mode="json") for each in lines],
    }
    add("data.json", json.dumps(data, ensure_ascii=False, indent=2))

    items = [*record.submissions, *record.appended]
    files = [
        _write_file(archive, f"{folder}/files/{number}-", record, item)
        for number, item in enumerate(items, 1)
        # The transcript has what they wrote, but not the mail that it may have come in.
        if (internal if item.internal else item.kind not in ("answer", "message") or item.original)
    ]
    left_out = 0 if internal else sum(each.internal for each in items) + len(said) - len(lines)
    return _Part(
        folder=folder,
        title=told.title,
        case=told.result,
        details=details,
        lines=lines,
        files=files,
        has_profile=theirs is not None,
        kept_until=record.state.keep_until,
        withheld=left_out,
    )


def _is_theirs(line: Line) -> bool:
    """A line that is nobody's, but for a document's name, may hold a stranger's or staff's mail."""
    return line.kind == "document" or (line.role is not None and line.kind != "note")


def _write_file(archive: ZipFile, prefix: str, record: CaseRecord, item: Submission) -> _File:
    """Whoever sent the file chose its name, so the name must not choose where it is unpacked."""
    path = prefix + re.sub(r"[^\w.-]+", "_", item.name)[-_LONGEST_NAME:].rstrip(".")
    notes = ["internal"] if item.internal else []
    if item.original:
        archive.writestr(path, record.fetch(item.original))
    else:
        content, path = record.content(item), path.removesuffix(".txt") + ".txt"
        archive.writestr(path, content.text.encode(errors="replace"))
        if content.redactor:
            notes.append("only its text was kept, without a password or card number that it held")
    return _File(path, item.name, "; ".join(notes) or None)


def _details(record: CaseRecord) -> Iterator[tuple[str, str]]:
    terms = record.state.terms
    addresses = dict.fromkeys([terms.email, *(each.email for each in record.readdressed)])
    found = [
        ("Name", record.name),
        ("Filed under", terms.subject),
        *(("Email" if each == record.email else "Earlier email", each) for each in addresses),
        *terms.context.items(),
    ]
    return ((name, value) for name, value in found if value)
