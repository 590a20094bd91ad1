"""Each parser that we wrote, with sample inputs and what must hold for any input at all.

A target may return or refuse. Any other exception is a finding.
"""

import io
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from onrecord.assessors.parsing import parse_pick, parse_reply
from onrecord.cases.bodies import Body
from onrecord.errors import DamagedError, InputError, RefusedError, RubricError, UnreadableError
from onrecord.evals.datasets import load_dataset
from onrecord.intake import docx, mail, opendocument, outlook, rtf, webpage, xlsx
from onrecord.intake.detection import detect
from onrecord.intake.redaction import redact, redact_text
from onrecord.intake.text import read_text
from onrecord.intake.transcripts import load_json, parse_transcript, render_transcript
from onrecord.policy.v1.quotes import find
from onrecord.policy.verdicts import Usage
from onrecord.record.bundle import Bundle, verify_bundle
from onrecord.record.cipher import Flaw
from onrecord.record.entries import Entry, Head
from onrecord.record.links import unpack
from onrecord.rubrics.dumping import dump_rubric
from onrecord.rubrics.loading import parse_rubric
from onrecord.subjects import read_subjects
from tests.fuzz import samples


@dataclass(frozen=True)
class Target:
    check: Callable[[bytes], None]
    samples: Callable[[], list[bytes]]


def rubric(data):
    with suppress(RubricError):
        parsed = parse_rubric(data, ("a.yaml", "a.json", "a.csv")[len(data) % 3])
        assert parse_rubric(dump_rubric(parsed)).sha256() == parsed.sha256()


def subjects(data):
    with suppress(InputError):
        for each in read_subjects(_file("subjects.csv", data), ["Junior"]):
            each.model_dump_json()


def workbook_table(data):
    book = _repacked("xlsx", data)
    rubric(book)
    subjects(book)


def word(data):
    _extraction(docx.read_docx, _repacked("docx", data))


def excel(data):
    _extraction(xlsx.read_xlsx, _repacked("xlsx", data))


def open_document(data):
    _extraction(opendocument.read_opendocument, _repacked("odt", data))


def rich_text(data):
    _extraction(rtf.read_rtf, data)


def outlook_mail(data):
    _extraction(outlook.read_msg, data)


def html(data):
    _extraction(webpage.read_html, data, None)


def email(data):
    _extraction(mail.read_email, data)


def text(data):
    name = ("a.txt", "a.md", "a.csv", "a.json")[len(data) % 4]
    with suppress(UnreadableError):
        detect(data, name)
    _extraction(read_text, data, name, None)


def transcript(data):
    if turns := parse_transcript(data):
        render_transcript(turns)
    _extraction(read_text, data, "a.json", None)


def redaction(data):
    redacted = redact_text(f"{_text(data)}\nThe card is 4111 1111 1111 1111.")
    assert not redacted.endswith("4111 1111 1111 1111.")


def reply(data):
    # A provider's JSON can carry half of a surrogate pair, so a reply can too.
    said = data.decode(errors="surrogateescape")
    parse_reply(said, Usage(), questions=True).model_dump_json()
    parse_pick(said, Usage()).model_dump_json()


def quote(data):
    quoted, _, source = _text(data).partition("\n")
    if span := find(quoted, source):
        assert 0 <= span[0] < span[1] <= len(source)


def bundle(data):
    """Whatever verifies against the pinned key holds exactly what was sealed."""
    path = _file("bundle.zip", data)
    if verify_bundle(path, public_key=samples.PIN).ok:
        assert _members(data) == _members(samples.BUNDLE.read_bytes())
    with suppress(DamagedError, InputError, RefusedError), Bundle.open(path) as opened:
        list(opened.read(opened.case))


def entry(data):
    with suppress(Flaw):
        unpack(data, store=samples.PIN, case=samples.CASE, sequence=0, trusts=lambda key: True)
        assert data == samples.entries()[0]


def body(data):
    sealed = Entry.model_construct(head=Head(sequence=0, digest=""), body=data)
    with suppress(DamagedError):
        Body.of(sealed).encode()


def dataset(data):
    criteria, _, cases = data.partition(b"\0")
    _file("criteria.json", criteria)
    with suppress(InputError):
        load_dataset(_file("cases.jsonl", cases).parent).model_dump_json()


TARGETS = {
    each.__name__: Target(each, given)
    for each, given in {
        rubric: samples.rubrics,
        subjects: samples.subject_tables,
        workbook_table: lambda: samples.parts("xlsx"),
        word: lambda: samples.parts("docx"),
        excel: lambda: samples.parts("xlsx"),
        open_document: lambda: samples.parts("odt"),
        rich_text: samples.rich_texts,
        outlook_mail: samples.outlook_mails,
        html: samples.pages,
        email: samples.emails,
        text: samples.texts,
        transcript: samples.transcripts,
        redaction: samples.secrets,
        reply: samples.replies,
        quote: samples.quotes,
        bundle: lambda: [samples.BUNDLE.read_bytes()],
        entry: samples.entries,
        body: samples.bodies,
        dataset: samples.datasets,
    }.items()
}


def _extraction(read, *arguments):
    """In use, a child process turns any error into a refusal. Here only a worded one counts."""
    try:
        extraction = read(*arguments)
    except UnreadableError:
        return
    except Exception as error:
        if read is not read_text and not _is_ours(error):
            return  # A library gave up on a damaged file, which the child reports as such.
        raise
    assert "\x00" not in extraction.content.text
    extraction.model_dump_json()
    redacted = redact(extraction.content)
    if redacted.media_type == "application/json":
        load_json(redacted.text)
    elif redacted.media_type == "application/jsonl":
        for line in filter(str.strip, redacted.text.split("\n")):
            load_json(line)


def _is_ours(error):
    frame = error.__traceback__
    while frame.tb_next:
        frame = frame.tb_next
    ours = frame.tb_frame.f_globals["__name__"].startswith("onrecord.")
    return ours and not isinstance(error, SyntaxError)  # lxml's errors have no frame of their own.


def _repacked(kind, data):
    """Mutating a zip file only breaks its checksums. So the input is a part's name and bytes."""
    name, _, content = data.partition(b"\n")
    members = dict(samples.office(kind))
    members[_text(name) if _text(name) in members else next(iter(members))] = content
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as file:
        for each in members.items():
            file.writestr(*each)
    return output.getvalue()


def _members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as file:
        return [(name, file.read(name)) for name in file.namelist()]


def _text(data):
    return data.decode(errors="replace")


def _file(name, data):
    path = Path(_folder().name, name)
    path.write_bytes(data)
    return path


@cache
def _folder():
    return tempfile.TemporaryDirectory()
