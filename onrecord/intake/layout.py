"""Putting the scattered text of a page in reading order.

Position alone cannot tell two columns from a table with two cells a row, and drawing order alone
can be anything. So both are used. The page is cut wherever the two agree that everything above
comes first. What cannot be cut is split down a gutter, and read by column or by row.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from statistics import median
from typing import NamedTuple

from onrecord.intake.extraction import CELL_SEPARATOR

_DEEPEST = 12
_GUTTERS_TRIED = 24


class Segment(NamedTuple):
    """A stretch of one line with no wide gap in it. `baseline` grows down the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    order: int
    """Its place in the order of drawing."""

    @property
    def top(self) -> float:
        return self.baseline - 0.7 * self.size


_Band = list[Segment]
"""Segments that no horizontal line can part."""


class _Split(NamedTuple):
    """A gutter that runs through `bands[start:stop]`, and what lies on each side of it."""

    start: int
    stop: int
    left: list[Segment]
    right: list[Segment]


def reading_order(segments: Sequence[Segment]) -> str:
    return _read(_with_margins_in_place(_bands(segments)), 0)


def _read(segments: Sequence[Segment], depth: int) -> str:
    bands = _bands(segments)
    if depth > _DEEPEST or len(segments) < 3:
        return _by_line(segments)
    splits = list(_splits(bands))
    if woven := max(filter(_is_woven, splits), key=_weight, default=None):
        return _around(bands, woven, _columns(woven, depth), depth)
    if len(pieces := _pieces(bands)) > 1:
        return _stacked([(piece, _read(piece, depth + 1)) for piece in pieces])
    if not (split := max(splits, key=_weight, default=None)):
        return _by_line(segments)
    split = _trimmed(bands, split)
    if split.stop - split.start < len(bands):
        return _around(bands, split, _read(split.left + split.right, depth + 1), depth)
    return _by_line(segments) if _is_table(split) else _columns(split, depth)


def _bands(segments: Sequence[Segment]) -> list[_Band]:
    return _unparted(segments, lambda segment: (segment.top, segment.baseline))


def _unparted(
    segments: Sequence[Segment], span: Callable[[Segment], tuple[float, float]]
) -> list[list[Segment]]:
    """Groups whose spans overlap along one axis, in order."""
    groups: list[list[Segment]] = []
    edge = float("-inf")
    for segment in sorted(segments, key=lambda segment: span(segment)[0]):
        start, end = span(segment)
        if start >= edge:
            groups.append([])
        groups[-1].append(segment)
        edge = max(edge, end)
    return groups


def _with_margins_in_place(bands: list[_Band]) -> list[Segment]:
    """Headers and footers are drawn before or after the whole body, which would forbid any cut."""
    count = sum(map(len, bands))
    if len(bands) > 2:
        body = [segment.order for segment in chain(*bands[1:-1])]
        first, last = min(body), max(body)
        if all(segment.order > last for segment in bands[0]) and _apart(bands[0], bands[1], 1.5):
            bands[0] = [segment._replace(order=segment.order - count) for segment in bands[0]]
        if all(segment.order < first for segment in bands[-1]) and _apart(
            bands[-2], bands[-1], 1.5
        ):
            bands[-1] = [segment._replace(order=segment.order + count) for segment in bands[-1]]
    return list(chain(*bands))


def _pieces(bands: list[_Band]) -> list[list[Segment]]:
    """The bands, cut wherever everything above was drawn before everything below."""
    latest = accumulate((max(segment.order for segment in band) for band in bands), max)
    earliest = list(accumulate((min(segment.order for segment in x) for x in bands[::-1]), min))
    pieces = [list(bands[0])]
    for band, above, below in zip(bands[1:], latest, earliest[-2::-1], strict=False):
        if above < below:
            pieces.append([])
        pieces[-1] += band
    return pieces


def _splits(bands: list[_Band]) -> Iterator[_Split]:
    segments = list(chain(*bands))
    margin = min(segment.left for segment in segments)
    edges = Counter(int(segment.left) for segment in segments if segment.left > margin + 10)
    for edge, _ in edges.most_common(_GUTTERS_TRIED):
        blocked = [
            index
            for index, band in enumerate(bands)
            if any(segment.left < edge - 1 and segment.right > edge - 4 for segment in band)
        ]
        for above, stop in pairwise([-1, *blocked, len(bands)]):
            split = _split_at(bands, above + 1, stop, edge - 1)
            if split.left and split.right:
                yield split


def _split_at(bands: list[_Band], start: int, stop: int, gutter: float) -> _Split:
    inside = list(chain(*bands[start:stop]))
    left = [segment for segment in inside if segment.left < gutter]
    return _Split(start, stop, left, [segment for segment in inside if segment.left >= gutter])


def _weight(split: _Split) -> tuple[int, int, float]:
    """The tallest gutter wins; then the one that drawing crosses least; then the leftmost."""
    return split.stop - split.start, -_crossings(split), -min(x.left for x in split.right)


def _crossings(split: _Split) -> int:
    sides = sorted([*((x.order, 0) for x in split.left), *((x.order, 1) for x in split.right)])
    return sum(a[1] != b[1] for a, b in pairwise(sides))


def _trimmed(bands: list[_Band], split: _Split) -> _Split:
    """Without a heading or footer at either end that merely happens to miss the gutter."""
    start, stop = split.start, split.stop
    gutter = min(segment.left for segment in split.right)
    left_last = max(x.order for x in split.left) > max(x.order for x in split.right)
    if stop - start > 2 and _apart(bands[stop - 2], bands[stop - 1], 4):
        stop -= 1
    elif left_last and min(x.order for x in split.left) < min(x.order for x in split.right):
        after = max(segment.order for segment in split.right)
        while stop - start > 1 and all(segment.order > after for segment in bands[stop - 1]):
            stop -= 1
    return _split_at(bands, start, stop, gutter)


def _aligned(split: _Split) -> float:
    """The share of the emptier side that stands on a line of the other side."""
    few, many = sorted((split.left, split.right), key=len)
    lines = {round(segment.baseline) + slack for segment in many for slack in (-1, 0, 1)}
    return sum(round(segment.baseline) in lines for segment in few) / len(few)


def _is_prose(side: list[Segment]) -> bool:
    """Long lines, of which many go on from the line before."""
    words = median(len(segment.text.split()) for segment in side)
    return words >= 4 and sum(segment.text[0].islower() for segment in side) * 4 >= len(side)


def _is_woven(split: _Split) -> bool:
    """Columns that were drawn straight across the page, a line of each in turn."""
    few = min(len(split.left), len(split.right))
    if few < 3 or _crossings(split) < 1.3 * few:
        return False
    if any(len(_lines(side)) * 1.25 < len(side) for side in (split.left, split.right)):
        return False
    return _is_prose(split.left) and _is_prose(split.right)


def _is_table(split: _Split) -> bool:
    """Rows that were not drawn a row at a time: dates added last, or a table drawn by column."""
    few, many = sorted((split.left, split.right), key=len)
    if _aligned(split) < 0.9:
        return False
    if len(_lines(few)) == 1:
        # Beside a few lines it is a cell of their row. Beside many, it belongs to one of them.
        height = len(_lines(many))
        return height == 1 or (height > 4 and few[0].baseline > min(x.baseline for x in many) + 1)
    if _crossings(split) > max(3, len(few)):
        return True
    rows = [line for line in _lines(split.left + split.right) if len(line) > 1]
    even = len(_lines(few)) == len(_lines(many))
    if even and len({len(line) for line in rows}) == 1 and len(rows[0]) > 2:
        return not any(map(_is_prose, (few, many)))
    if even:
        brief = all(median(len(x.text.split()) for x in side) <= 5 for side in (few, many))
        return brief and (_are_figures(few) or _are_figures(many))
    return _are_figures(few) and any(_apart(a, b, 1.5) for a, b in pairwise(_lines(few)))


def _are_figures(side: list[Segment]) -> bool:
    figures = [x for x in side if len(x.text) < 25 and any(map(str.isdigit, x.text))]
    return len(figures) >= 0.65 * len(side)


def _columns(split: _Split, depth: int) -> str:
    cells = _unparted(split.left + split.right, lambda segment: (segment.left, segment.right))
    if all(map(_is_wrapped, cells)) and min(map(len, cells)) < 4:
        # One row of a table. A hyphen keeps its line end, to be mended later.
        return CELL_SEPARATOR.join(re.sub(r"(?<!-)\n", " ", _by_line(cell)) for cell in cells)
    sides = [_read(side, depth + 1) for side in (split.left, split.right)]
    # A few lines beside a passage are a note on it, such as its dates, and stay attached.
    return ("\n" if any(side.count("\n") < 3 for side in sides) else "\n\n").join(sides)


def _is_wrapped(cell: list[Segment]) -> bool:
    """A few lines that end only where the next word would not fit."""
    lines = _lines(cell)
    listed = len(lines) > 2 and not any(" " in segment.text for segment in cell)
    if listed or len(lines) > 6 or len(lines) < len(cell):
        return False
    widest = max(segment.right - segment.left for segment in cell)
    for (line,), (following,) in pairwise(lines):
        word = following.text.partition(" ")[0]
        fits = widest - (line.right - line.left) > (len(word) + 2) * 0.6 * line.size
        if fits or not any(map(str.isalnum, word)) or _apart([line], [following], 1.2):
            return False
    return True


def _around(bands: list[_Band], split: _Split, middle: str, depth: int) -> str:
    above, below = list(chain(*bands[: split.start])), list(chain(*bands[split.stop :]))
    return _stacked(
        [
            (above, _read(above, depth + 1)),
            (split.left + split.right, middle),
            (below, _read(below, depth + 1)),
        ]
    )


def _lines(segments: Sequence[Segment]) -> list[list[Segment]]:
    lines: list[list[Segment]] = []
    for segment in sorted(segments, key=lambda segment: segment.baseline):
        if not lines or segment.baseline - lines[-1][0].baseline > 0.5 * segment.size:
            lines.append([])
        lines[-1].append(segment)
    return [sorted(line, key=lambda segment: segment.left) for line in lines]


def _by_line(segments: Sequence[Segment]) -> str:
    def joined(line: list[Segment]) -> str:
        gaps = ((b.left - a.right) / max(a.size, b.size) for a, b in pairwise(line))
        joints = (CELL_SEPARATOR if gap > 1.4 else " " * (abs(gap) > 0.12) for gap in gaps)
        return line[0].text + "".join(a + b.text for a, b in zip(joints, line[1:], strict=True))

    return _stacked([(line, joined(line)) for line in _lines(segments)])


def _stacked(parts: list[tuple[list[Segment], str]]) -> str:
    """Parts from top to bottom, with an empty line where the page leaves a gap."""
    parts = [part for part in parts if part[0]]
    joints = ["", *("\n\n" if _apart(a[0], b[0], 1.2) else "\n" for a, b in pairwise(parts))]
    return "".join(joint + text for joint, (_, text) in zip(joints, parts, strict=False))


def _apart(above: Sequence[Segment], below: Sequence[Segment], sizes: float) -> bool:
    lowest = max(above, key=lambda segment: segment.baseline)
    highest = min(below, key=lambda segment: segment.top)
    return highest.top - lowest.baseline > sizes * min(lowest.size, highest.size)
