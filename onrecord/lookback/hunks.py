"""Compares two texts line by line, in bounded time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate
from typing import Literal

from onrecord.frozen import Frozen

MAX_STEPS = 3_000_000
"""Comparisons of lines. Past this, what is left between matches counts as replaced whole."""
MAX_LINES = 5000
"""Lines of hunks for one item."""
_CONTEXT = 2

Fate = Literal["changed", "vanished", "context_changed"]


class Hunk(Frozen):
    header: str
    """Such as `@@ -3,4 +3,5 @@`."""
    lines: tuple[str, ...]
    """Each begins with a space, a minus or a plus, as in a unified diff."""


class _Matcher(SequenceMatcher[str]):
    """difflib is cubic at worst, so each search is paid for before it is made."""

    def __init__(self, a: Sequence[str], b: Sequence[str]) -> None:
        # Setting common lines aside speeds up long texts, and spoils the diff of short ones.
        super().__init__(None, a, b, autojunk=len(a) * len(b) > MAX_STEPS // 10)
        places: dict[str, list[int]] = self.b2j  # type: ignore[attr-defined]
        self._cost = [0, *accumulate(1 + len(places.get(line, ())) for line in a)]
        self._steps = MAX_STEPS
        self.coarse = False

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        cost = self._cost[-1 if ahi is None else ahi] - self._cost[alo]
        if cost > self._steps:
            self.coarse = True
            return Match(alo, blo, 0)
        self._steps -= cost
        return super().find_longest_match(alo, ahi, blo, bhi)


class Edits:
    """What turned one text into another."""

    def __init__(self, then: str, now: str) -> None:
        self._now = f"\n{now}\n"
        self._old, self._new = old, new = _lines(then), _lines(now)
        self._starts = [0, *accumulate(len(line) + 1 for line in old)]
        head = _common(old, new)
        tail = _common(old[head:][::-1], new[head:][::-1])
        skipped = max(0, head - _CONTEXT)
        tail = max(0, tail - _CONTEXT)
        self._matcher = _Matcher(old[skipped : len(old) - tail], new[skipped : len(new) - tail])
        self._groups = [
            [(tag, a + skipped, b + skipped, c + skipped, d + skipped) for tag, a, b, c, d in group]
            for group in self._matcher.get_grouped_opcodes(_CONTEXT)
        ]

    def hunks(self) -> tuple[tuple[Hunk, ...], bool]:
        """The hunks, and whether they are exact and all there."""
        hunks, room = [], MAX_LINES
        for group in self._groups:
            (_, a, _, c, _), (_, _, b, _, d) = group[0], group[-1]
            lines = list(self._marked(group))
            header = f"@@ -{a + (b > a)},{b - a} +{c + (d > c)},{d - c} @@"
            if room:
                hunks.append(Hunk(header=header, lines=tuple(lines[:room])))
            if (room := room - len(lines)) < 0:
                break
        return tuple(hunks), room >= 0 and not self._matcher.coarse

    def fate(self, start: int, end: int, words: str) -> tuple[Fate, str | None] | None:
        """What became of a span of the old text, and the lines now in its place.

        `None` if the lines that held it are still there, even if they have moved.
        """
        first, last = (bisect_right(self._starts, at) - 1 for at in (start, end - 1))
        touching = [
            (c, d)
            for group in self._groups
            for tag, a, b, c, d in group
            if tag != "equal" and a <= last and b > first
        ]
        held = "\n".join(self._old[first : last + 1])
        if not touching or f"\n{held}\n" in self._now:
            return None
        instead = "\n".join(line for c, d in touching for line in self._new[c : min(d, c + 20)])
        if words in self._now or " ".join(words.split()) in " ".join(instead.split()):
            return "context_changed", instead[:1000] or None
        return ("changed", instead[:1000]) if instead.strip() else ("vanished", None)

    def _marked(self, group: Sequence[tuple[str, int, int, int, int]]) -> Iterator[str]:
        for tag, a, b, c, d in group:
            yield from ((" " if tag == "equal" else "-") + line for line in self._old[a:b])
            if tag != "equal":
                yield from ("+" + line for line in self._new[c:d])


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _common(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(old), len(new)))
