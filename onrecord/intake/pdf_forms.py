"""What was entered in a PDF's form fields, put beside the labels that it belongs to."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from onrecord.intake.layout import Segment
from onrecord.intake.pdf_objects import Box
from onrecord.intake.pdf_words import Word

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


class Annotations(NamedTuple):
    fields: list[tuple[Box, str]]
    """Each visible field's place and value."""
    strokes: list[Box]
    """The lines of strike-out marks."""
    asides: list[str]
    """Comments, link targets and all values, which are only checked for secrets."""


def annotations_of(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Annotations:
    found = Annotations([], [], [])
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        mark, rect = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        kind, shown = raw.FPDFAnnot_GetSubtype(mark), not raw.FPDFAnnot_GetFlags(mark) & _UNSEEN
        raw.FPDFAnnot_GetRect(mark, rect)
        (left, right), (low, high) = (
            sorted((rect.left, rect.right)),
            sorted((rect.bottom, rect.top)),
        )
        if shown and kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
            value = _value(document.formenv, mark) if min(right - left, high - low) > 4 else ""
            found.fields.append(((left, low, right, high), value))
        elif shown and kind == raw.FPDF_ANNOT_STRIKEOUT:
            found.strokes.extend(_strokes(mark))
        for key in (b"Contents", b"V"):
            found.asides.append(_string(raw.FPDFAnnot_GetStringValue, mark, key))
        action, uri = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(mark)), ctypes.c_buffer(65_536)
        raw.FPDFAction_GetURIPath(document, action, uri, len(uri))
        found.asides.append(uri.value.decode("utf-8", "replace"))
        raw.FPDFPage_CloseAnnot(mark)
    return found


def with_fields(found: Annotations, drawn: list[Word], segments: list[Segment]) -> list[Segment]:
    """`drawn` are the words that the fields draw themselves. Many leave that to the viewer."""
    entries, printed = list[Segment](), list[Segment]()
    for segment in segments:
        inside = (_holds(box, segment.left, -segment.baseline) for box, _ in found.fields)
        (entries if any(inside) else printed).append(segment)
    for box, value in found.fields:
        left, low, right, high = box
        ticked, size = value in ("☐", "☒"), min(high - low, 11)
        if ticked or (value and not any(_holds(box, *word.ink[:2]) for word in drawn)):
            level = (x.baseline for x in printed if low - 2 <= -x.baseline <= high - 2 < low + 30)
            end, text = min(right, left + 0.5 * size * len(value)), " ".join(value.split())
            entries.append(Segment(text, left, end, next(level, size - high), size, 0))
    # Entries are drawn after the whole page, which would make a column of them.
    for entry in entries:
        label = min(printed, key=lambda x: _distance(x, entry), default=entry)
        segments = [*(x for x in segments if x is not entry), entry._replace(order=label.order)]
    return segments


def _holds(box: Box, x: float, y: float) -> bool:
    return box[0] - 1 <= x < box[2] and box[1] - 3 <= y < box[3]


def _distance(label: Segment, entry: Segment) -> float:
    return 50 * abs(label.baseline - entry.baseline) + abs(label.right - entry.left)


def _value(form: Any, mark: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, mark)
    if kind in _TICKED:
        return "☒" if raw.FPDFAnnot_IsChecked(form, mark) else "☐"
    if raw.FPDFAnnot_GetFormFieldFlags(form, mark) & raw.FPDF_FORMFLAG_TEXT_PASSWORD and form:
        return ""
    # A choice stores a code, and shows a label.
    options = range(raw.FPDFAnnot_GetOptionCount(form, mark))
    chosen = (n for n in options if raw.FPDFAnnot_IsOptionSelected(form, mark, n))
    return (
        ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, mark, n) for n in chosen)
        or _string(raw.FPDFAnnot_GetFormFieldValue, form, mark)
        or _string(raw.FPDFAnnot_GetStringValue, mark, b"V")
    )


def _strokes(mark: Any) -> Iterator[Box]:
    quad = raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(mark)):
        raw.FPDFAnnot_GetAttachmentPoints(mark, index, quad)
        middle = (quad.y1 + quad.y2 + quad.y3 + quad.y4) / 4
        yield min(quad.x1, quad.x3, quad.x4), middle, max(quad.x2, quad.x3, quad.x4), middle


def _string(getter: Callable[..., int], *arguments: object) -> str:
    buffer = ctypes.c_buffer(max(getter(*arguments, None, 0), 2))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw[:-2].decode("utf-16-le", "replace")
