"""Reads `hours.open`, such as "Mon-Fri 09:00-12:00, 13:00-17:30, Sat 10am-2pm"."""

import re
from typing import NamedTuple

DAY = 24 * 60

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_GROUPS = {"daily": "mon-sun", "every day": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
_TO = r"\s*(?:[-‐‑–—−]|\bto\b)\s*"
_TIME = r"(\d{1,2})(?:[:.]([0-5]\d))?\s*([ap]m)?"
_EXAMPLE = 'write days and times, such as "Mon-Fri 09:00-17:30, Sat 10:00-14:00"'


class Shift(NamedTuple):
    day: int
    """Monday is 0."""
    start: int
    """In minutes from that day's midnight."""
    end: int
    """Likewise, so it is above `DAY` for a shift that crosses midnight."""


def shifts(text: str) -> tuple[Shift, ...]:
    """Raises `ValueError`, with the remedy. Times with no days are for the days before them."""
    found: set[Shift] = set()
    days: list[int] = []
    untimed: list[int] = []
    for part in filter(str.strip, re.split(r"[,;\n]", text.lower().replace("24/7", "daily"))):
        named, *times = re.split(r"(?=\d)", part, maxsplit=1)
        if named := " ".join(named.strip().rstrip(":").split()):
            untimed += _days(named)
        if times:
            days, untimed = untimed or days, []
            if not days:
                raise ValueError(_EXAMPLE)
            start, end = _times(times[0].strip())
            found |= {Shift(day, start, end) for day in days}
    if untimed and found:
        raise ValueError(f"give the times for {_DAYS[untimed[0]].title()}, or leave it out")
    if not (found or untimed):
        raise ValueError(_EXAMPLE)
    return tuple(sorted(found or {Shift(day, 0, DAY) for day in untimed}))


def minutes_a_week(week: tuple[Shift, ...]) -> int:
    """Where shifts overlap, the time counts once."""
    spans = (range(each.day * DAY + each.start, each.day * DAY + each.end) for each in week)
    return len({minute % (7 * DAY) for span in spans for minute in span})


def _days(words: str) -> list[int]:
    ends = [_day(each) for each in re.split(_TO, _GROUPS.get(words, words), maxsplit=1)]
    return [(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)]


def _day(word: str) -> int:
    for number, name in enumerate(_DAYS):
        if len(word) >= 2 and name.startswith(word.rstrip(".")):
            return number
    raise ValueError(f'"{word[:30]}" is not a day; {_EXAMPLE}')


def _times(words: str) -> tuple[int, int]:
    match = re.fullmatch(f"{_TIME}{_TO}{_TIME}", words)
    if not match:
        raise ValueError(f'"{words[:30]}" is not a start and an end; {_EXAMPLE}')
    start, end = _minute(*match.groups()[:3]), _minute(*match.groups()[3:])
    if start in (end, DAY):
        raise ValueError("for a whole day, write 00:00-24:00")
    # "9-5" is an office's day to most people, and a shift of twenty hours to a parser.
    is_unclear = end < start < 13 * 60 and len(match[4]) == 1 and not match[6]
    if is_unclear or bool(match[3]) != bool(match[6]):
        raise ValueError(f'"{words}" could be read in two ways; write such as 09:00-17:00')
    return start, end if end > start else end + DAY


def _minute(hour: str, minute: str | None, half: str | None) -> int:
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    found = hours * 60 + int(minute or 0)
    if found > DAY or (half and not 1 <= int(hour) <= 12):
        raise ValueError(f"there is no such time as {hour}:{minute or '00'}{half or ''}")
    return found
