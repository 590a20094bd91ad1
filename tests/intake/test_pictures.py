import io

import pytest

from onrecord.errors import UnreadableError
from onrecord.intake import pdf as pdf_reader
from onrecord.intake import pictures
from onrecord.intake.detection import detect
from onrecord.intake.isolation import parse
from onrecord.intake.reading import read_bytes
from onrecord.intake.redaction import redact_document
from tests.support.documents import draw_scan, email, open_document, pdf, picture, quotable, word

needs_ocr = pytest.mark.skipif(not pictures.has_ocr(), reason="the ocr extra is not installed")


@pytest.fixture
def no_ocr(monkeypatch):
    for module in (pictures, pdf_reader):
        monkeypatch.setattr(module, "has_ocr", lambda: False)


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp", "tiff", "bmp"])
def test_a_picture_is_kept_unread_with_nothing_to_quote(kind, no_ocr):
    content = pictures.read_picture(picture(text="Order 1042", kind=kind)).content
    assert (content.media_type, content.unread, quotable(content)) == (f"image/{kind}", True, "")
    assert "not redacted" in content.warnings[0]


def test_a_scan_is_kept_unread(no_ocr):
    content = pdf_reader.read_pdf(pdf(draw_scan)).content
    assert (content.media_type, content.unread, quotable(content)) == ("application/pdf", True, "")


def test_a_phone_photo_that_cannot_be_decoded_is_still_kept():
    data = b"\0\0\0\x18ftypheic" + bytes(40)
    (document,) = read_bytes(data, "IMG_1.HEIC")
    assert (document.content.unread, redact_document(document).original) == (True, data)


def test_two_pictures_are_not_the_same_evidence(no_ocr):
    first, second = (pictures.read_picture(picture(text=x)).content.text for x in "ab")
    assert first != second


def test_a_picture_that_is_cut_short_is_refused():
    with pytest.raises(UnreadableError, match="damaged or incomplete picture"):
        pictures.read_picture(picture(text="Order 1042")[:200])


def test_a_reply_that_is_only_a_picture_gives_the_picture():
    mail, photo = read_bytes(email("", subject="Re: 1", attachments={"a.png": picture()}), "a.eml")
    assert (quotable(mail.content), photo.content.unread) == ("", True)


def test_a_word_file_that_is_only_a_picture_gives_the_picture(tmp_path):
    (path := tmp_path / "a.png").write_bytes(picture())
    (photo,) = read_bytes(word(edit=lambda document: document.add_picture(str(path))), "a.docx")
    assert photo.original == picture()


def test_a_picture_among_text_is_named_as_not_read():
    def paste(document):
        document.add_picture(io.BytesIO(picture()))

    for data in (
        word("See below", edit=paste),
        open_document("<text:p>See below<text:frame><text:image/></text:frame></text:p>"),
        rb"{\rtf1 See below{\pict\pngblip 89504e47}}",
    ):
        content = parse(detect(data, "a"), data).content
        assert (content.text, content.warnings) == ("See below", ("its pictures were not read",))


def test_an_rtf_that_is_only_a_picture_is_not_called_empty():
    with pytest.raises(UnreadableError, match="no text, and its pictures were not read"):
        read_bytes(rb"{\rtf1{\pict\pngblip 89504e47}}", "a.rtf")


@needs_ocr
def test_ocr_text_is_marked_and_redacted_like_any_other():
    (document,) = read_bytes(picture(text="Order 1042 failed\nCard 4111 1111 1111 1111"), "a.png")
    kept = redact_document(document)
    assert quotable(kept.content) == "Order 1042 failed\nCard [redacted: card number]"
    assert "read by OCR" in kept.content.text
    assert (kept.original, kept.content.unread) == (None, False)


@needs_ocr
def test_a_scanned_page_is_read_by_ocr_and_keeps_its_number():
    content = read_bytes(pdf("Cover", draw_scan), "a.pdf")[0].content
    assert content.place(content.text.index("Signed and agreed")) == "page 2"
    assert content.warnings[0].startswith("page 2 had only pictures, read by OCR")
