"""PDF: the text that a reader sees, page by page, in the order they would read it."""

import ctypes
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from onrecord.errors import UnreadableError
from onrecord.intake import limits
from onrecord.intake.extraction import Extraction, extracted, versions
from onrecord.intake.hyphenation import rejoin
from onrecord.intake.layout import reading_order
from onrecord.intake.pdf_ink import Sight, look_at
from onrecord.intake.pdf_objects import objects_of
from onrecord.intake.pdf_words import Word, segments, words_of

_Problem = Literal["scanned", "pictured", "unmapped", "damaged", "ocr", "doubtful"]

_REFUSALS: dict[_Problem, str] = {
    "unmapped": "its fonts do not say which letters they draw, so its text cannot be extracted; "
    "export it again, or run it through OCR",
    "damaged": "it is a damaged PDF whose pages cannot be opened; export it again",
    "scanned": "it is scanned: it has pictures but no text; run it through OCR, or send the text",
}
_WARNINGS: dict[_Problem, str] = {
    "scanned": "{} had pictures and little or no text; a scan is not read until it has had OCR",
    "pictured": "{} had large pictures and little text; any text in the pictures was not read",
    "unmapped": "{} could not be read: the fonts do not say which letters they draw",
    "damaged": "{} could not be opened",
    "ocr": "{} came from an OCR layer, which was not compared with the scan",
    "doubtful": "{} had characters that the fonts do not name, so some letters may be wrong",
}
# A scan often carries a stamp or page number as real text.
_STAMP_CHARACTERS = 200
_PAGES_PER_OPENING = 50


class _Page(NamedTuple):
    text: str = ""
    hidden: Sequence[str] = ()
    problem: _Problem | None = None
    asides: Sequence[str] = ()


def read_pdf(data: bytes) -> Extraction:
    with _open(data) as document:
        count = len(document)
        limits.check_pages(count)
        metadata = [
            text for key in ("Title", "Subject", "Keywords") if (text := _meta(document, key))
        ]
        embedded = document.count_attachments()
    pages: list[_Page] = []
    for first in range(0, count, _PAGES_PER_OPENING):
        # PDFium keeps every stream it has loaded until the document is closed.
        with _open(data) as document:
            last = min(count, first + _PAGES_PER_OPENING)
            pages += (_read_page(document, index) for index in range(first, last))

    problems = {page.problem for page in pages}
    if all(page.problem in _REFUSALS or not page.text for page in pages):
        for problem, refusal in _REFUSALS.items():
            if problem in problems:
                raise UnreadableError(refusal)
    warnings = [
        warning.format(_listed([n for n, page in enumerate(pages, 1) if page.problem == problem]))
        for problem, warning in _WARNINGS.items()
        if problem in problems
    ]
    if embedded:
        warnings.append("the files embedded in it were not read")
    if b"%%EOF" not in data[-4096:]:
        warnings.append("it is cut short, so text may be missing")
    return extracted(
        rejoin([page.text for page in pages]),
        "application/pdf",
        versions("pdf/1", "pypdfium2") + f" pdfium/{pdfium.PDFIUM_INFO.build}",
        hidden=[passage for page in pages for passage in page.hidden],
        warnings=warnings,
        omitted=["\n".join([*metadata, *(aside for page in pages for aside in page.asides)])],
    )


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(
                "it is encrypted; remove its password and save it again"
            ) from None
        raise UnreadableError(
            "it is a damaged or incomplete PDF; export or download it again"
        ) from None


def _meta(document: pdfium.PdfDocument, key: str) -> str:
    try:
        return str(document.get_metadata_value(key))
    except UnicodeError:
        return ""


def _read_page(document: pdfium.PdfDocument, index: int) -> _Page:
    try:
        page = document[index]
        asides, written_on = _annotations(document, page)
        # Form entries and typed notes are not part of the page until it is flattened.
        if written_on and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
            page.close()
            page = document[index]
        objects = objects_of(page)
        words = words_of(page, objects)
        sight = look_at(page, objects, words)
    except pdfium.PdfiumError:
        return _Page(problem="damaged")
    page.close()
    return _interpret(words, sight)._replace(asides=asides)


def _interpret(words: list[Word], sight: Sight) -> _Page:
    seen = sight.seen
    problem: _Problem | None = None
    little_text = _length(words, seen) < _STAMP_CHARACTERS
    if little_text and sight.pictured and _length(words, sight.over_ink) > _length(words, seen):
        seen, problem = seen | sight.over_ink, "ocr"
    elif little_text and sight.pictured:
        problem = "pictured" if sight.text_in_body else "scanned"
    elif not words and sight.drawn:
        problem = "scanned"
    shown = [word for number, word in enumerate(words) if number in seen]
    unmapped = "".join(word.text for word in shown if word.unmapped)
    # Some old fonts name no letters, yet number their glyphs as ASCII does.
    if len(unmapped) * 2 > _length(words, seen) and not _reads_as_words(unmapped):
        return _Page(problem="unmapped")
    if len(unmapped) > 20 or any("\ufffd" in word.text for word in shown):
        problem = problem or "doubtful"
    text = "\n\n".join(map(reading_order, segments(shown)))
    return _Page(text, list(_passages(words, seen)), problem)


def _length(words: list[Word], chosen: frozenset[int]) -> int:
    return sum(len(words[number].text) for number in chosen)


def _reads_as_words(text: str) -> bool:
    return len(re.findall("[aeiou]", text)) * 5 > len(text)


def _passages(words: list[Word], seen: frozenset[int]) -> Iterator[str]:
    runs: list[list[str]] = []
    for number, word in enumerate(words):
        if number not in seen:
            if number == 0 or number - 1 in seen:
                runs.append([])
            runs[-1].append(" " * word.spaced + word.text)
    return (text for text in map("".join, runs) if any(map(str.isalnum, text)))


def _annotations(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> tuple[list[str], bool]:
    """The text of comments, fields and links, and whether any of them writes on the page."""
    texts, written_on = [], False
    buffer = ctypes.create_string_buffer(65_536)
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        written_on |= kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT)
        for key in (b"Contents", b"V"):
            wide = ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR))
            size = raw.FPDFAnnot_GetStringValue(annotation, key, wide, len(buffer))
            if 2 < size <= len(buffer):
                texts.append(ctypes.string_at(buffer, size - 2).decode("utf-16-le", "replace"))
        action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
        if 1 < raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer)) <= len(buffer):
            texts.append(buffer.value.decode("utf-8", "replace"))
        raw.FPDFPage_CloseAnnot(annotation)
    return texts, written_on


def _listed(numbers: list[int]) -> str:
    """As in `pages 2, 5-9`."""
    present = set(numbers)
    starts = [number for number in numbers if number - 1 not in present]
    ends = [number for number in numbers if number + 1 not in present]
    ranges = (str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True))
    return ("page " if len(numbers) == 1 else "pages ") + ", ".join(ranges)
