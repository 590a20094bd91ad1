"""PDF: the text that a reader sees, page by page, in the order they would read it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from onrecord.errors import UnreadableError
from onrecord.intake import limits
from onrecord.intake.bidi import logical, reads_leftward
from onrecord.intake.extraction import Extraction, extracted, versions
from onrecord.intake.hyphenation import rejoin
from onrecord.intake.layout import Segment, reading_order
from onrecord.intake.pdf_forms import annotations_of, with_fields
from onrecord.intake.pdf_ink import Sight, look_at
from onrecord.intake.pdf_objects import Box, objects_of
from onrecord.intake.pdf_words import Word, copies_among, segments, words_of
from onrecord.intake.pictures import has_ocr, recognise, scanned

_Problem = Literal["scanned", "pictured", "unmapped", "damaged", "ocr", "recognised", "doubtful"]
_Fill = Callable[[list[Segment]], list[Segment]]

_REFUSALS: dict[_Problem, str] = {
    "unmapped": "its fonts do not say which letters they draw, so its text cannot be extracted; "
    "export it again, or run it through OCR",
    "damaged": "it is a damaged PDF whose pages cannot be opened; export it again",
}
_WARNINGS: dict[_Problem, str] = {
    "scanned": "{} had pictures and little or no text; a scan is neither read nor redacted",
    "recognised": "{} had only pictures, read by OCR, which can misread letters and figures",
    "pictured": "{} had large pictures and little text; any text in the pictures was not read",
    "unmapped": "{} could not be read: the fonts do not say which letters they draw",
    "damaged": "{} could not be opened",
    "ocr": "{} came from an OCR layer, which was not compared with the scan",
    "doubtful": "{} had characters that the fonts do not name, so some letters may be wrong",
}
# A scan often carries a stamp or page number as real text.
_STAMP_CHARACTERS = 200
_PAGES_PER_OPENING = 50
_MOST_STROKES = 500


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

    scans = [index for index, page in enumerate(pages) if page.problem == "scanned"]
    for index in scans[: limits.OCR_PAGES] if has_ocr() else ():
        if text := _recognised(data, index):
            pages[index] = pages[index]._replace(text=text, problem="recognised")
    problems = {page.problem for page in pages}
    omitted = ["\n".join([*metadata, *(aside for page in pages for aside in page.asides)])]
    if all(page.problem in ("scanned", *_REFUSALS) or not page.text for page in pages):
        for problem, refusal in _REFUSALS.items():
            if problem in problems:
                raise UnreadableError(refusal)
        if scans:
            return scanned(data, "application/pdf", []).model_copy(update={"omitted": (*omitted,)})
    warnings = [
        warning.format(_listed([n for n, page in enumerate(pages, 1) if page.problem == problem]))
        for problem, warning in _WARNINGS.items()
        if problem in problems
    ]
    if embedded:
        warnings.append("the files embedded in it were not read")
    if b"%%EOF" not in data[-4096:]:
        warnings.append("it is cut short, so text may be missing")
    ocr = " " + versions("ocr/1", "rapidocr") if "recognised" in problems else ""
    return extracted(
        rejoin([page.text for page in pages]),
        "application/pdf",
        versions("pdf/2", "pypdfium2") + f" pdfium/{pdfium.PDFIUM_INFO.build}" + ocr,
        hidden=[passage for page in pages for passage in page.hidden],
        warnings=warnings,
        omitted=omitted,
    )


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(data)
        document.init_forms()
        return document
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(limits.ENCRYPTED) from None
        raise UnreadableError(
            "it is a damaged or incomplete PDF; export or download it again"
        ) from None


def _recognised(data: bytes, index: int) -> str:
    with _open(data) as document:
        page = document[index]
        return recognise(page.render(scale=2000 / max(page.get_size())).to_pil())


def _meta(document: pdfium.PdfDocument, key: str) -> str:
    try:
        return str(document.get_metadata_value(key))
    except UnicodeError:
        return ""


def _read_page(document: pdfium.PdfDocument, index: int) -> _Page:
    try:
        page = document[index]
        found, printed = annotations_of(document, page), set()
        # Form entries and typed notes are not part of the page until it is flattened.
        if found.fields:
            printed = {word.ink for word in words_of(page, objects_of(page))}
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
            page.close()
            page = document[index]
        objects = objects_of(page)
        words = words_of(page, objects)
        sight = look_at(page, objects, words)
    except pdfium.PdfiumError:
        return _Page(problem="damaged")
    page.close()
    entered = [word for word in words if word.ink not in printed]
    struck = set(_struck(words, objects.strokes + found.strokes))
    return _interpret(words, sight, struck, partial(with_fields, found, entered))._replace(
        asides=found.asides
    )


def _interpret(words: list[Word], sight: Sight, struck: set[int], fill: _Fill) -> _Page:
    seen = sight.seen
    problem: _Problem | None = None
    little_text = _length(words, seen) < _STAMP_CHARACTERS
    if little_text and sight.pictured and _length(words, sight.over_ink) > _length(words, seen):
        seen, problem = seen | sight.over_ink, "ocr"
    elif little_text and sight.pictured:
        problem = "pictured" if sight.text_in_body else "scanned"
    elif not words and sight.drawn:
        problem = "scanned"
    copies = copies_among(words, seen)
    # A struck word keeps its room, or the gap would read as the edge of a cell.
    shown = [words[n]._replace(text="") if n in struck else words[n] for n in sorted(seen - copies)]
    unmapped = "".join(word.text for word in shown if word.unmapped)
    # Some old fonts name no letters, yet number their glyphs as ASCII does.
    if len(unmapped) * 2 > _length(words, seen) and not _reads_as_words(unmapped):
        return _Page(problem="unmapped")
    if len(unmapped) > 20 or any("\ufffd" in word.text for word in shown):
        problem = problem or "doubtful"
    leftward = reads_leftward("".join(word.text for word in shown))
    main, *turned = (
        [x._replace(text=logical(x.text, leftward)) for x in group]
        for group in segments(shown) or [[]]
    )
    main = fill(main)
    if leftward:  # Its columns and cells start on the right.
        main = [x._replace(left=-x.right, right=-x.left) for x in main]
    text = "\n\n".join(map(reading_order, [main, *turned]))
    return _Page(text, list(_passages(words, (seen - struck) | copies)), problem)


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


def _struck(words: list[Word], strokes: list[Box]) -> Iterator[int]:
    """A strike ends with its words. The rule of a form or table that text strays onto runs on."""
    for left, bottom, right, top in strokes[:_MOST_STROKES]:
        crossed = {
            number: word
            for number, word in enumerate(words)
            if 0.15 * word.pen.size < (bottom + top) / 2 + word.baseline < 0.5 * word.pen.size
            and left < (word.start + word.end) / 2 < right
            and word.pen.angle == 0
        }
        if crossed:
            start, end = (
                min(x.start for x in crossed.values()),
                max(x.end for x in crossed.values()),
            )
            if abs(start - left) + abs(end - right) < 1.2 * max(
                x.pen.size for x in crossed.values()
            ):
                yield from crossed


def _listed(numbers: list[int]) -> str:
    """As in `pages 2, 5-9`."""
    present = set(numbers)
    starts = [number for number in numbers if number - 1 not in present]
    ends = [number for number in numbers if number + 1 not in present]
    ranges = (str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True))
    return ("page " if len(numbers) == 1 else "pages ") + ", ".join(ranges)
