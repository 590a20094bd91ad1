import gzip
import random
from email import message_from_bytes, policy

import pytest

from onrecord.errors import UnreadableError
from onrecord.intake import limits
from onrecord.intake.detection import detect
from onrecord.intake.reading import read_bytes, read_path
from tests.support.documents import (
    archive,
    email,
    old_workbook,
    open_document,
    pdf,
    prose,
    word,
    workbook,
)

OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100)


@pytest.mark.parametrize(
    ("make", "media_type"),
    [
        (lambda: pdf("Hello"), "application/pdf"),
        (lambda: word("Hello"), "wordprocessingml.document"),
        (lambda: workbook([["Hello"]]), "spreadsheetml.sheet"),
        (lambda: old_workbook([["Hello"]]), "ms-excel"),
        (lambda: open_document("<text:p>Hello</text:p>"), "opendocument.text"),
        (lambda: b"{\\rtf1 Hello}", "application/rtf"),
        (lambda: "<!DOCTYPE html><p>Hello".encode("utf-16"), "text/html"),
    ],
)
def test_the_type_comes_from_the_content_and_not_the_name(make, media_type):
    data = make()
    (document,) = read_bytes(data, "misnamed.txt")
    assert (document.content.text, document.original) == ("Hello", data)
    assert document.content.media_type.endswith(media_type)


@pytest.mark.parametrize(
    "text",
    [
        "From: Oslo\nTo: Bergen\nDate: Monday\n\nA trip",
        "From: ada@example.com\nSubject: Late\nOrder: 1042\n\nA note",
        "The upload began with\n%PDF-1.4 and then failed",
        "Use <div> for blocks",
        "BMW makes cars",
    ],
)
def test_text_that_resembles_another_format_is_text(text):
    assert detect(text.encode(), "note.txt") == "text"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"\xef\xbb\xbf \r\n\x00", "empty"),
        (lambda: word(""), "empty"),
        (lambda: b"<html><p hidden>Expert", "hidden"),
        (lambda: word("Hello")[:2000], "damaged"),
        (lambda: archive({"[Content_Types].xml": "", "word/a.xml": "<"}), "damaged DOCX"),
        (lambda: OLE + "EncryptedPackage\0".encode("utf-16-le"), "encrypted"),
        (lambda: OLE, "older Office format"),
        (lambda: b"\x89PNG\r\n\x1a\n", "damaged or incomplete picture"),
        (lambda: OLE + "Workbook\0".encode("utf-16-le"), "damaged XLS"),
        (lambda: OLE + "__properties_version1.0\0".encode("utf-16-le"), "damaged MSG"),
        (lambda: gzip.compress(b"Hello"), "archive"),
        (lambda: archive({"inner.zip": archive({"a.txt": "Hello"})}), "archive"),
        (lambda: random.Random(1).randbytes(2000), "binary"),
    ],
)
def test_an_unreadable_file_is_an_error_and_never_empty_evidence(make, cause):
    with pytest.raises(UnreadableError, match=rf"^cv\.pdf: .*{cause}.*; \w+"):
        read_bytes(make(), "cv.pdf")


def test_paths_that_are_not_readable_files_say_so(tmp_path):
    with (tmp_path / "huge.log").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    for name, cause in (("missing", "no such file"), (".", "folder"), ("huge.log", "50 MB")):
        with pytest.raises(UnreadableError, match=cause):
            read_path(tmp_path / name)


def test_an_archive_is_refused_by_what_it_would_expand_to(monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", limits.MB)
    with pytest.raises(UnreadableError, match="expands"):
        read_bytes(archive({"word/document.xml": bytes(2 * limits.MB)}), "cv.docx")


def test_a_parser_that_outlasts_its_time_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "PARSE_SECONDS", 0.01)
    with pytest.raises(UnreadableError, match=r"more than the limit of 0\.01 seconds"):
        read_bytes(pdf("Hello"), "cv.pdf")


@pytest.mark.skipif("sys.platform != 'linux'")
def test_a_parser_that_outgrows_its_memory_is_stopped(monkeypatch):
    page = b"<html>" + b"<p>x" * 1_000_000
    monkeypatch.setattr(limits, "PARSE_MEMORY_BYTES", 150 * limits.MB)
    with pytest.raises(UnreadableError, match="memory"):
        read_bytes(page, "page.html")


def test_attachments_become_documents_and_an_unreadable_one_a_warning():
    files = {"../app.log": b"disk full", "photo.png": b"\x89PNG\r\n\x1a\n"}
    data = email("See these.", attachments=files, headers={"Auto-Submitted": "auto-replied"})
    message, log = read_bytes(data, "ticket")
    assert (log.name, log.content.text, log.original) == ("app.log", "disk full", b"disk full")
    assert message.content.warnings[0].startswith("the attachment photo.png was not read: it is a")
    assert message.auto_reply


def test_attached_emails_are_read_down_to_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "NESTING", 1)
    outer = message_from_bytes(email("Outer"), policy=policy.default)
    inner = email("Inner", attachments={"deep.txt": b"Deep"})
    outer.add_attachment(message_from_bytes(inner, policy=policy.default))
    _, attached = read_bytes(outer.as_bytes(), "outer.eml")
    assert attached.content.text.endswith("Inner")
    assert "deep.txt was not read: it is inside more than" in attached.content.warnings[0]


@pytest.mark.long
def test_500_pages_and_25_megabytes_are_within_the_limits():
    (book,) = read_bytes(pdf(*("\n".join(prose(page)) for page in range(500))), "book.pdf")
    assert len(book.content.pages) == 500
    assert book.content.text.endswith(prose(499)[-1])
    log = b"09:12 the queue is slow\n" * 1_100_000
    assert len(read_bytes(log, "app.log")[0].content.text) == len(log) > 25 * limits.MB
