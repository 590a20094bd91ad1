"""The objects that draw a PDF page."""

import ctypes
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's points."""

_DEEPEST = 100  # More forms within forms than PDFium itself draws.


class Objects(NamedTuple):
    pens: dict[int, pdfium.PdfObject]
    """Each text object, by its address."""
    after_space: set[int]
    """Text objects that follow one which is only a space. PDFium leaves those spaces out."""
    picture_area: float
    strokes: list[Box]
    """Thin level lines, which may strike text out."""


def objects_of(page: pdfium.PdfPage) -> Objects:
    pens, after_space, picture_area, blank = {}, set(), 0.0, False
    strokes = []
    for drawn in page.get_objects(max_depth=_DEEPEST):
        if drawn.type == raw.FPDF_PAGEOBJ_TEXT:
            address = address_of(drawn.raw)
            pens[address] = drawn
            if blank:
                after_space.add(address)
            blank = min(extent_of(drawn)) < 0.01
        elif drawn.type == raw.FPDF_PAGEOBJ_IMAGE:
            picture_area += _zoom(drawn)
        elif drawn.type == raw.FPDF_PAGEOBJ_PATH and extent_of(drawn)[1] < 3:
            strokes += [drawn.get_bounds()] if _zoom(drawn.container) == 1 else []
    return Objects(pens, after_space, picture_area, strokes)


def address_of(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def extent_of(drawn: pdfium.PdfObject) -> tuple[float, float]:
    left, bottom, right, top = drawn.get_bounds()
    return right - left, top - bottom


def _zoom(drawn: pdfium.PdfObject | None) -> float:
    """The factor by which an object and the forms around it scale an area."""
    if drawn is None:
        return 1
    matrix = drawn.get_matrix()
    return float(abs(matrix.a * matrix.d - matrix.b * matrix.c)) * _zoom(drawn.container)
