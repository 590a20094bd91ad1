"""The objects that draw a PDF page."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's points."""


class Objects(NamedTuple):
    pens: dict[int, Any]
    """PDFium's handle for each text object, by its address."""
    after_space: set[int]
    """Text objects that follow one which is only a space. PDFium leaves those spaces out."""
    picture_area: float
    strokes: list[Box]
    """Thin level lines, which may strike text out."""


def objects_of(page: pdfium.PdfPage) -> Objects:
    pens, after_space, picture_area, blank = {}, set(), 0.0, False
    strokes = []
    for handle, kind, zoom in _walk(page, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, 1):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            address = address_of(handle)
            pens[address] = handle
            if blank:
                after_space.add(address)
            blank = min(extent_of(handle)) < 0.01
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            picture_area += zoom * _zoom(handle)
        elif kind == raw.FPDF_PAGEOBJ_PATH and zoom == 1 and extent_of(handle)[1] < 3:
            strokes.append(_bounds(handle))
    return Objects(pens, after_space, picture_area, strokes)


def address_of(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def extent_of(handle: Any) -> tuple[float, float]:
    left, bottom, right, top = _bounds(handle)
    return right - left, top - bottom


def _bounds(handle: Any) -> Box:
    left, bottom, right, top = edges = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(handle, *edges)
    return left.value, bottom.value, right.value, top.value


def _walk(parent: Any, count: Any, get: Any, zoom: float) -> Iterator[tuple[Any, int, float]]:
    """Each object, its kind, and the factor by which the forms around it scale its area."""
    for index in range(count(parent)):
        handle = get(parent, index)
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            inner = zoom * _zoom(handle)
            yield from _walk(handle, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, inner)
        else:
            yield handle, kind, zoom


def _zoom(handle: Any) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, matrix)
    return float(abs(matrix.a * matrix.d - matrix.b * matrix.c))
