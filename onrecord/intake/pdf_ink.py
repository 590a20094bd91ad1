"""Which words of a PDF page a reader can see.

A word is seen if drawing it changes the page. So the page is rendered without its text and then
with it, and compared. That one test covers white, transparent, covered, clipped and off-page text
and switched-off layers, and passes white text on a dark banner.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from onrecord.intake.pdf_objects import Objects
from onrecord.intake.pdf_words import Word
from onrecord.intake.visibility import LEAST_CONTRAST, SMALLEST_POINTS

_SCALE = 2
_MOST_PIXELS = 8_000_000
_MOST_PASSES = 8
_NARROWEST_CHARACTER = 0.6
_PICTURED_SHARE = 0.4

_Area = tuple[slice, slice]
_Pixels = NDArray[np.uint8]


class Sight(NamedTuple):
    seen: frozenset[int]
    over_ink: frozenset[int]
    """Unseen words that lie where the page has marks, as the words of an OCR layer do."""
    pictured: bool
    """Pictures cover much of the page."""
    drawn: bool
    """The page is not blank without its text."""
    text_in_body: bool
    """Some seen text is away from the top and bottom edges, where a scanner puts its stamp."""


def look_at(page: pdfium.PdfPage, objects: Objects, words: list[Word]) -> Sight:
    """This switches the page's text objects off, so the page is of no use afterwards."""
    if not words and objects.picture_area:  # Decoding a scan is slow, and would tell nothing.
        return Sight(frozenset(), frozenset(), pictured=True, drawn=True, text_in_body=False)
    page.set_rotation(0)
    left, bottom, right, top = page.get_bbox()
    extent = max((right - left) * (top - bottom), 1)
    scale = min(_SCALE, math.sqrt(_MOST_PIXELS / extent))
    pens = objects.pens
    for handle in pens.values():
        raw.FPDFPageObj_SetIsActive(handle, False)

    def render() -> _Pixels:
        # The array only borrows the bitmap's memory.
        return np.array(page.render(scale=scale, draw_annots=False).to_numpy())

    def area(word: Word) -> _Area:
        x0, y0, x1, y1 = word.ink
        return _span(top - y1, top - y0, scale), _span(x0 - left, x1 - left, scale)

    bare = render()
    areas = {n: area(word) for n, word in enumerate(words) if _is_legible(word)}
    areas = {n: where for n, where in areas.items() if bare[where].size}
    seen = set()
    for numbers in _passes(words, areas, bare.shape[:2]):
        handles = [pens[key] for key in {words[n].pen.address for n in numbers} if key in pens]
        for handle in handles:
            raw.FPDFPageObj_SetIsActive(handle, True)
        inked = render()
        change = np.maximum(inked, bare) - np.minimum(inked, bare)
        seen |= {n for n in numbers if change[areas[n]].max() >= LEAST_CONTRAST}
        for handle in handles:
            raw.FPDFPageObj_SetIsActive(handle, False)

    over_ink = {n for n in areas.keys() - seen if _has_marks(bare[areas[n]])}
    # Letters that are a clipping path are painted by another object, such as a gradient.
    seen |= {n for n in over_ink if words[n].pen.mode == raw.FPDF_TEXTRENDERMODE_CLIP}
    # A pale full stop can be too faint to measure, so punctuation goes with its neighbour.
    seen |= {n for n in areas if n - 1 in seen and not any(map(str.isalnum, words[n].text))}
    drawn = (not words or objects.picture_area > 0) and _has_marks(bare)
    pictured = drawn and objects.picture_area / extent > _PICTURED_SHARE
    in_body = any(0.12 < (words[n].ink[1] - bottom) / (top - bottom) < 0.88 for n in seen)
    return Sight(frozenset(seen), frozenset(over_ink - seen), pictured, drawn, in_body)


def _is_legible(word: Word) -> bool:
    if not math.isfinite(sum(word.ink) + word.start + word.end + word.baseline + word.pen.size):
        return False
    squeezed = len(word.text) > 1 and word.end - word.start < _NARROWEST_CHARACTER * len(word.text)
    return word.pen.size >= SMALLEST_POINTS and not squeezed


def _span(start: float, end: float, scale: float) -> slice:
    return slice(max(0, math.floor(start * scale)), max(0, math.floor(end * scale) + 1))


def _has_marks(pixels: _Pixels) -> bool:
    green = pixels[..., 1]
    return int(green.max()) - int(green.min()) >= 2 * LEAST_CONTRAST


def _passes(words: list[Word], areas: dict[int, _Area], shape: tuple[int, ...]) -> list[list[int]]:
    """Groups of words that do not overlap, so that hidden text cannot borrow another's ink."""
    by_pen: defaultdict[int, list[int]] = defaultdict(list)
    for number in areas:
        if words[number].pen.mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            by_pen[words[number].pen.address].append(number)
    taken = np.zeros(shape, np.uint8)  # One bit for each pass.
    passes: defaultdict[int, list[int]] = defaultdict(list)
    for numbers in by_pen.values():
        used = 0
        for number in numbers:
            used |= int(np.bitwise_or.reduce(taken[areas[number]], axis=None))
        free = next((bit for bit in range(_MOST_PASSES) if not used >> bit & 1), _MOST_PASSES - 1)
        for number in numbers:
            taken[areas[number]] |= 1 << free
        passes[free] += numbers
    return list(passes.values())
