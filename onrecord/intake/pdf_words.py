"""From PDFium's characters to words, and from words to the stretches of a line."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from onrecord.intake.bidi import RIGHT_TO_LEFT
from onrecord.intake.equations import raised
from onrecord.intake.layout import Segment
from onrecord.intake.pdf_objects import Box, Objects, address_of, extent_of
from onrecord.intake.visibility import without_icons

_ICON_FONT = re.compile(rb"(?i)awesome|icons|icomoon|[wi]ingding|webding|dingbat|marvosym")
_BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·*–—➢►✓-]|\(?(?:\d{1,2}|[a-z])[.)]")
# PDFium reports a hyphen at the end of a line as U+0002. Word draws bullets with symbol fonts.
_REPLACEMENTS = {0x02: "-", 0xAD: "-", 0xFFFE: "-", 0xF0B7: "•", 0xF0A7: "•"}
_REPLACEMENTS |= {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_ACCENTS = dict(zip("´¨ˆ˜ˇ˚¸", "\u0301\u0308\u0302\u0303\u030c\u030a\u0327", strict=True))


class Pen(NamedTuple):
    """One of the page's text objects: a piece of text that is drawn in a single style."""

    address: int
    size: float
    angle: int
    mode: int
    icons: bool


class Word(NamedTuple):
    """Characters from one pen with no space between them, so possibly only part of a word."""

    text: str
    pen: Pen
    spaced: bool
    unmapped: bool
    ink: Box
    start: float
    end: float
    baseline: float
    """With `start` and `end`, in a frame that is turned so that the text runs to the right."""


def words_of(page: pdfium.PdfPage, objects: Objects) -> list[Word]:
    """In the order in which they are drawn."""
    text_page = page.get_textpage()
    characters = text_page.raw
    pens: dict[int, Pen] = {}
    words, spaced = [], True
    for first, text, address, after_space in _runs(characters):
        if address not in pens:
            pens[address] = _pen(text_page, first, address)
            spaced |= address in objects.after_space
        word = _word(characters, first, text, pens[address], spaced or after_space)
        spaced = not word.text
        if word.text:
            words.append(word)
    text_page.close()
    return words


def _runs(characters: Any) -> Iterator[tuple[int, str, int, bool]]:
    """The first index, text and pen of each unbroken run, and whether a space precedes it."""
    run: list[str] = []
    first, current, after_space = 0, 0, True
    for index in range(raw.FPDFText_CountChars(characters)):
        character = chr(min(raw.FPDFText_GetUnicode(characters, index), 0x10FFFF))
        blank = character.isspace() and character not in "\x0b\x0c\x1c\x1d\x1e\x1f"
        address = 0 if blank else address_of(raw.FPDFText_GetTextObject(characters, index))
        if run and (address != current or run[-1] == "\x02"):
            yield first, "".join(run), current, after_space
            run, after_space = [], False
        if not address:
            after_space = True
            continue
        if not run:
            first, current = index, address
        run.append(character)
    if run:
        yield first, "".join(run), current, after_space


def _pen(text_page: pdfium.PdfTextPage, index: int, address: int) -> Pen:
    characters, handle = text_page.raw, text_page.get_textobj(index)
    matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(256)
    raw.FPDFText_GetMatrix(characters, index, matrix)
    raw.FPDFText_GetFontInfo(characters, index, name, len(name), None)
    nominal = raw.FPDFText_GetFontSize(characters, index)
    angle = round(math.degrees(math.atan2(matrix.b * nominal, matrix.a * nominal)))
    # The lines of a scan are a little crooked, and still belong together.
    square = round(angle / 90) * 90
    size = abs(nominal) * math.hypot(matrix.c, matrix.d)
    if not name.value:
        # A Type 3 font has no name and a scale of its own, so only its glyphs tell its size.
        size = max(size, min(extent_of(handle)))
    return Pen(
        address=address,
        size=size,
        angle=(square if abs(angle - square) < 10 else angle) % 360,
        mode=raw.FPDFTextObj_GetTextRenderMode(handle),
        icons=bool(_ICON_FONT.search(name.value)),
    )


def _word(characters: Any, first: int, drawn: str, pen: Pen, spaced: bool) -> Word:
    left, top, right, bottom, x, y = (ctypes.c_double() for _ in range(6))
    raw.FPDFText_CountRects(characters, first, len(drawn))
    raw.FPDFText_GetRect(characters, 0, left, top, right, bottom)
    raw.FPDFText_GetCharOrigin(characters, first, x, y)
    cos, sin = math.cos(math.radians(pen.angle)), math.sin(math.radians(pen.angle))
    along, box, leftward = list[float](), raw.FS_RECTF(), RIGHT_TO_LEFT.search(drawn)
    for index in range(len(drawn)) if leftward else {0, len(drawn) - 1}:
        raw.FPDFText_GetLooseCharBox(characters, first + index, box)
        along += [box.left * cos + box.bottom * sin, box.right * cos + box.top * sin]
    if leftward:
        # PDFium turns some of these words around and not others, so only position is trusted.
        # Lam and alef can share one glyph, in which lam is on the right.
        placed = sorted(zip(along[::2], drawn, strict=True), key=lambda x: (x[0], x[1] == "ل"))
        drawn = "".join(character for _, character in placed)

    text = drawn.translate(_REPLACEMENTS)
    if pen.icons:
        text = "".join(character for character in text if character >= "\u2000")
    # A whole word at private code points is not an icon, but a font that hides its letters.
    disguised = len(text) > 2 and not without_icons(text) and not pen.icons
    text = "\ufffd" * len(text) if disguised else without_icons(text)
    text = re.sub("[\x00-\x1f]", "\ufffd", text)
    unmapped = disguised or raw.FPDFText_HasUnicodeMapError(characters, first) == 1
    ink = (left.value, bottom.value, right.value, top.value)
    return Word(
        text, pen, spaced, unmapped, ink, min(along), max(along), x.value * sin - y.value * cos
    )


def segments(words: list[Word]) -> list[list[Segment]]:
    """The segments in each direction of writing, with the commonest direction first."""
    directions: defaultdict[int, list[Word]] = defaultdict(list)
    for word in words:
        directions[word.pen.angle].append(word)
    groups = sorted(directions.values(), key=len, reverse=True)
    runs = (enumerate(_stretches(list(_placed(group)))) for group in groups)
    return [[_segment(n, run) for n, run in each if any(x.text for x in run)] for each in runs]


def copies_among(words: list[Word], seen: frozenset[int]) -> set[int]:
    """The second drawings that make a shadow or a false bold, or that a second layer repeats."""
    lines, copies = defaultdict[int, list[Word]](list), set()
    for number, word in sorted(enumerate(words), key=lambda x: (x[0] not in seen, -len(x[1].text))):
        if not math.isfinite(word.baseline):
            continue
        slack, row = min(0.2 * word.pen.size, (word.end - word.start) / 2), int(word.baseline // 4)
        if any(
            word.text in other.text
            and other.start - slack < word.start
            and word.end < other.end + slack
            and abs(word.baseline - other.baseline) < 0.2 * word.pen.size
            for near in (row - 1, row, row + 1)
            for other in lines[near]
        ):
            copies.add(number)
        else:
            lines[row].append(word)
    return copies


def _placed(words: list[Word]) -> Iterator[Word]:
    """Each line that has Arabic or Hebrew in it, from left to right."""
    breaks = (abs(a.baseline - b.baseline) > 0.55 * a.pen.size for a, b in pairwise(words))
    for _, numbered in groupby(
        zip(accumulate(breaks, initial=0), words, strict=True), itemgetter(0)
    ):
        line = [word for _, word in numbered]
        if any(RIGHT_TO_LEFT.search(word.text) for word in line):
            line.sort(key=lambda word: word.start)
            spaces = (b.start - a.end > 0.21 * b.pen.size for a, b in pairwise(line))
            line[1:] = (b._replace(spaced=x) for b, x in zip(line[1:], spaces, strict=True))
        yield from line


def _stretches(words: list[Word]) -> Iterator[list[Word]]:
    run = words[:1]
    left, right = run[0].start, run[0].end
    for word in words[1:]:
        size = max(word.pen.size, run[-1].pen.size)
        gap = max(word.start - right, left - word.end)
        bulleted = len(run) < 3 and _BULLET.fullmatch("".join(part.text for part in run))
        level = abs(word.baseline - run[-1].baseline) < 0.55 * size
        if not level or gap > (2.5 if bulleted else 0.9) * size:
            yield run
            run, left, right = [], word.start, word.end
        run.append(word)
        left, right = min(left, word.start), max(right, word.end)
    yield run


def _segment(order: int, run: list[Word]) -> Segment:
    text = run[0].text
    for before, word in pairwise(run):
        gap = max(word.start - before.end, before.start - word.end)
        joint = " " * (word.spaced or gap > 0.3 * word.pen.size)
        lifted = not joint and before.baseline - word.baseline > 0.2 * before.pen.size
        text += joint + (raised(word.text) if lifted and text[-1:].isdigit() else word.text)
    # TeX draws an accent as a glyph of its own, just before its letter.
    text = re.sub(
        r"([¨ˆ˜ˇ˚¸]|´(?=[aeiouyAEIOU]))([^\W\d])", lambda found: found[2] + _ACCENTS[found[1]], text
    )
    main = max(run, key=lambda word: (word.end - word.start) * word.pen.size)
    return Segment(
        text=" ".join(text.split()),
        left=min(word.start for word in run),
        right=max(word.end for word in run),
        baseline=main.baseline,
        size=max(main.pen.size, 1),
        order=order,
    )
