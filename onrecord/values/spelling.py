"""Rewrites text into the one spelling that the parsers know, and remembers where each word was."""

import re
from bisect import bisect_left, bisect_right
from difflib import get_close_matches

from text_to_num import Token, find_numbers

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_OF_THE_CALENDAR = (*WEEKDAYS, *MONTHS, "tomorrow", "yesterday")
_TOKEN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|\d+|\S")
_SCALES = ("hundred", "thousand", "million")


class _Word(Token):  # type: ignore[misc]  # The library has no types.
    def __init__(self, match: re.Match[str]) -> None:
        self.match = match

    def text(self) -> str:
        return self.match[0]


class Respelt:
    """`text` has "twenty two" as 22, in the languages that the library knows, and no "satruday"."""

    def __init__(self, original: str, language: str) -> None:
        self.text = ""
        self._starts, self._ends = [(0, 0)], [(0, 0)]
        done = 0
        for start, end, new in sorted(_changes(original, language)):
            self.text += original[done:start]
            self._starts.append((len(self.text), start))
            self.text += new
            self._ends.append((len(self.text), done := end))
        self.text += original[done:]

    def original(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of `text` was. A span that cuts into a rewritten word takes all of it."""
        first = bisect_right(self._starts, start, key=lambda each: each[0]) - 1
        last = max(0, bisect_left(self._starts, end, key=lambda each: each[0]) - 1)
        (after, was), (until, until_was) = self._ends[first], self._ends[last]
        begin = self._starts[first][1] if start < after else was + start - after
        return begin, until_was + max(0, end - until)


def _changes(text: str, language: str) -> list[tuple[int, int, str]]:
    words = list(_TOKEN.finditer(text))
    try:
        numbers = find_numbers([_Word(each) for each in words], language, 0)
    except ValueError:
        numbers = []
    changes = [
        (words[each.start].start(), words[each.end - 1].end(), each.text)
        for each in numbers
        # In "3 thousand", the word multiplies the digits and is no number of its own.
        if not (
            each.start
            and words[each.start - 1][0].isdigit()
            and words[each.start][0].lower() in _SCALES
        )
    ]
    for word in (each for each in words if language == "en" and len(each[0]) > 5):
        for meant in get_close_matches(word[0].lower(), _OF_THE_CALENDAR, 1, 0.85):
            # "Mondays" is spelt as it was meant, and is not one day.
            changes += [] if word[0].lower().startswith(meant) else [(*word.span(), meant)]
    return changes
