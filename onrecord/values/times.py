"""Times of day. What is relative is read against the time of the message."""

import re
from collections.abc import Iterator
from datetime import timedelta

from pydantic import JsonValue

from onrecord.rubrics.schema import ValueSpec
from onrecord.values.writer import Ambiguous, Writer

_WHEN = "morning|afternoon|evening|night|tonight"
_LENGTH = r"(?:\d{1,3}|half\ an|an?)\ ?(?:hours?|hrs?|minutes?|mins?)"
_CLOCK = re.compile(
    rf"""\b(?P<counted>in\ {_LENGTH}|{_LENGTH}\ (?:ago|from\ now))\b
    |(?:\b(?P<before>{_WHEN}),?\ (?:at|around|about|by)\ )?
    (?:\b(?P<part>half|quarter|\d\d?)\ (?:min(?:ute)?s\ )?(?P<way>past|after|to)[ ]
        |\b(?P<and>half)\ )?
    (?<![\d:./])(?P<hour>[01]?\d|2[0-3])
    (?:(?P<mark>[:.h\ ]|(?<=\d\d)|(?=\d\d\ ?[ap]m))(?P<minute>[0-5]\d))?
    (?![\d/]|st|nd|rd|th|[.,:]\d)(?P<sharp>\ ?o['’]?\ ?clock)?(?:\ ?-?ish)?
    (?:\s*(?:(?P<half>[ap])\.?\ ?m\b|(?:(?:in\ the|at|this|last)\ |(?(minute)|(?(way)|(?=to))))
        (?P<when>{_WHEN})\b))?
    |\b(?:12\ )?(?P<named>noon|midday|midnight)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def times_of_day(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    """A bare "5" or "5:30" could be twice a day, so it is no time."""
    text = writer.in_digits(words)
    for match in _CLOCK.finditer(text):
        if named := match["named"]:
            yield "00:00" if named.lower() == "midnight" else "12:00"
        elif counted := match["counted"]:
            yield f"{writer.at + _interval(counted.lower()):%H:%M}"
        elif (minutes := _minutes(match, is_all=match[0] == text.strip(" .!"))) is not None:
            yield "{:02}:{:02}".format(*divmod(minutes % 1440, 60))


def spans(text: str, *, bare: bool = True) -> Iterator[tuple[int, int]]:
    """Without `bare`, only those that can be nothing but a time."""
    marks = ("half", "when", "before", "named", "sharp", "counted")
    for each in _CLOCK.finditer(text):
        is_spoken = (each["way"] or "").lower() == "past" or (each["part"] or "").isalpha()
        if bare or is_spoken or each["mark"] == ":" or any(each[name] for name in marks):
            yield each.span()


def _minutes(match: re.Match[str], *, is_all: bool) -> int | None:
    """`is_all` says that there are no other words, so that "17 30" is not two numbers."""
    hour, way = int(match["hour"]), (match["way"] or "").lower()
    half = (match["half"] or match["when"] or match["before"] or "").lower()
    is_a_clock = match["mark"] in (":", "h") or (is_all and bool(match["minute"] or way))
    if not half and not (is_a_clock and (hour >= 12 or match["hour"][0] == "0")):
        return None
    if half and hour <= 12:
        is_early = half in ("a", "morning") or (half.endswith("night") and hour % 12 < 5)
        hour = hour % 12 + (0 if is_early else 12)
    part = (match["part"] or match["and"] or "0").lower()
    shift = {"half": 30, "quarter": 15}.get(part) or int(part)
    if way == "to" and shift % 5:
        raise Ambiguous  # "2 to 4 pm" is a stretch of time.
    return 60 * hour + int(match["minute"] or 0) + (-shift if way == "to" else shift)


def _interval(words: str) -> timedelta:
    digits = re.search(r"\d+", words)
    amount = int(digits[0]) if digits else 0.5 if "half" in words else 1
    return timedelta(minutes=amount * (1 if "min" in words else 60) * (-1 if "ago" in words else 1))
