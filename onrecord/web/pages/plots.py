"""Lays out line and bar plots. The macro in templates/plots.html draws them as SVG."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from onrecord.web.pages.formats import NONE, number

_STEPS = 4
_MOST_LABELS = 5
_MOST_DOTS = 45
_WIDEST_BAR = 7.0


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float | None]
    """One for each label, none negative. `None` leaves a gap, which is not a zero."""


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


@dataclass(frozen=True)
class Mark:
    """In percent of the plot's area, from its top left."""

    series: int
    x: float
    y: float
    label: str
    width: float = 0


@dataclass(frozen=True)
class Plot:
    title: str
    across: str
    """What the labels are, for the table's first heading."""
    labels: Sequence[str]
    series: Sequence[Series]
    show: Callable[[float], str]
    top: float
    bars: tuple[Mark, ...] = ()
    dots: tuple[Mark, ...] = ()
    paths: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.bars or any(self.paths))

    @property
    def summary(self) -> str:
        ranges = (
            f"{each.name}: {self.show(min(known))} to {self.show(max(known))}."
            for each in self.series
            if (known := [value for value in each.values if value is not None])
        )
        return f"{self.title}, from {self.labels[0]} to {self.labels[-1]}. {' '.join(ranges)}"

    @property
    def rows(self) -> Iterator[tuple[str, list[str]]]:
        for label, *values in zip(self.labels, *(s.values for s in self.series), strict=True):
            yield label, [NONE if value is None else self.show(value) for value in values]

    @property
    def y_ticks(self) -> list[Tick]:
        values = (self.top * step / _STEPS for step in range(_STEPS + 1))
        return [Tick(self.y(value), self.show(value)) for value in values]

    @property
    def x_ticks(self) -> list[Tick]:
        count = len(self.labels)
        shown = range(count - 1, -1, -math.ceil(count / _MOST_LABELS))
        return [Tick(self.x(index), self.labels[index]) for index in reversed(shown)]

    def x(self, index: int) -> float:
        return round(100 * (index + 0.5) / len(self.labels), 2)

    def y(self, value: float) -> float:
        return round(100 - 100 * min(value / self.top, 1), 2)

    def mark(self, series: int, index: int, value: float) -> Mark:
        label = f"{self.labels[index]}, {self.series[series].name}: {self.show(value)}"
        return Mark(series, self.x(index), self.y(value), label)


def line_plot(
    title: str,
    labels: Sequence[str],
    series: Sequence[Series],
    *,
    show: Callable[[float], str] = number,
    top: float | None = None,
    across: str = "Day",
) -> Plot:
    """Up to four series can be told apart. For shares, give `show=percent, top=1`."""
    plot = Plot(title, across, labels, series, show, top or _round_top(series))
    dots, paths = list[Mark](), list[str]()
    for which, each in enumerate(series):
        padded, path = [None, *each.values, None], []
        for index, value in enumerate(each.values):
            if value is None:
                continue
            mark, begins = plot.mark(which, index, value), padded[index] is None
            path.append(f"{'M' if begins else 'L'}{mark.x} {mark.y}")
            if len(labels) <= _MOST_DOTS or (begins and padded[index + 2] is None):
                dots.append(mark)
        paths.append("".join(path))
    return replace(plot, dots=tuple(dots), paths=tuple(paths))


def bar_plot(
    title: str,
    labels: Sequence[str],
    series: Sequence[Series],
    *,
    show: Callable[[float], str] = number,
    top: float | None = None,
    across: str = "Day",
) -> Plot:
    """The series stand side by side. Two can be told apart without colour."""
    plot = Plot(title, across, labels, series, show, top or _round_top(series))
    room = min(_WIDEST_BAR, 80 / max(1, len(labels) * len(series)))
    bars = (
        replace(
            plot.mark(which, index, value),
            x=round(plot.x(index) + room * (which - len(series) / 2 + 0.075), 2),
            width=round(0.85 * room, 2),
        )
        for which, each in enumerate(series)
        for index, value in enumerate(each.values)
        if value
    )
    return replace(plot, bars=tuple(bars))


def _round_top(series: Sequence[Series]) -> float:
    """The least height that holds every value with its rules on round numbers."""
    values = [value for each in series for value in each.values if value]
    step = max(values, default=_STEPS) / _STEPS
    if all(value == int(value) for value in values):
        step = max(step, 1)  # There is no half a case.
    unit = 10.0 ** math.floor(math.log10(step))
    return _STEPS * unit * next(n for n in (1, 2, 3, 4, 5, 6, 8, 10) if n * unit >= step)
