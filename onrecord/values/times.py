"""Days and times of day. What is relative is read against the time of the message."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import JsonValue

from onrecord.rubrics.schema import ValueSpec
from onrecord.values.writer import Ambiguous, Writer

_ISO = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_IN_FIGURES = re.compile(r"(?<![\d./-])(\d\d?)([./-])(\d\d?)(?:\2(\d{4}|\d\d))?(?![\d/-])")
_CLOCK = re.compile(
    r"(?:\b(?P<part>half|quarter|\d\d?) (?P<way>past|to) )?(?<![\d:./-])(?P<hour>\d\d?)"
    r"(?:(?P<mark>[:.h ])(?P<minute>[0-5]\d))?(?!\d)(?: ?o['’]?clock)?"
    r"(?:\s*(?:(?P<half>[ap])\.? ?m\b"
    r"|(?:in the|at|this) (?P<when>morning|afternoon|evening|night)))?"
    r"|\b(?P<named>noon|midday|midnight)\b",
    re.IGNORECASE,
)


def dates(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    if written := _ISO.findall(words):
        yield from (day for each in written for day in _days(each, writer, {"DATE_ORDER": "YMD"}))
    elif figures := [each for each in _IN_FIGURES.finditer(words) if each[4] or each[2] == "/"]:
        for each in figures:
            yield from _days(each[0], writer, {"DATE_ORDER": _order(each, writer)})
    else:
        yield from _in_words(words, writer)


def times_of_day(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    """A bare "5" or "5:30" could be twice a day, so it is no time."""
    for match in _CLOCK.finditer(writer.in_digits(words)):
        if named := match["named"]:
            yield "00:00" if named.lower() == "midnight" else "12:00"
            continue
        hour, half = int(match["hour"]), (match["half"] or match["when"] or "").lower()
        is_of_24 = match["mark"] in (":", "h") and (hour >= 12 or match["hour"][0] == "0")
        if hour > 23 or not (half or is_of_24):
            continue
        if half and hour <= 12:
            is_early = half in ("a", "morning") or (half == "night" and hour % 12 < 5)
            hour = hour % 12 + (0 if is_early else 12)
        part = (match["part"] or "0").lower()
        shift = {"half": 30, "quarter": 15}.get(part) or int(part)
        if match["way"] == "to" and shift % 5:
            raise Ambiguous  # "2 to 4 pm" is a stretch of time.
        minutes = (
            60 * hour + int(match["minute"] or 0) + (-shift if match["way"] == "to" else shift)
        )
        yield "{:02}:{:02}".format(*divmod(minutes % 1440, 60))


def _order(figures: re.Match[str], writer: Writer) -> str:
    from babel import UnknownLocaleError
    from babel.dates import get_date_format

    first, second = int(figures[1]), int(figures[3])
    if first > 12 or second > 12 or first == second:
        return "MDY" if second > 12 else "DMY"
    try:
        pattern = get_date_format("short", (writer.locale or "").replace("-", "_") or "xx").pattern
    except UnknownLocaleError:
        raise Ambiguous from None
    return "DMY" if pattern.index("d") < pattern.index("M") else "MDY"


def _in_words(words: str, writer: Writer) -> Iterator[JsonValue]:
    """A weekday alone could be the last or the next, so it is for the assessor or a question."""
    text = re.sub(r"(?i)\bthe (?=\d)", "", writer.in_digits(words))
    text = _CLOCK.sub(lambda each: "" if each["half"] or each["mark"] == ":" else each[0], text)
    past, future = (_days(text, writer, {"PREFER_DATES_FROM": way}) for way in ("past", "future"))
    if re.search(r"(?i)\blast\b", text):
        yield from past
    elif past == future or re.search(r"(?i)\b(?:next|coming)\b", text):
        yield from future
    elif re.search(r"\d", text):  # A day and a month with no year are in this one.
        yield from _days(text, writer, {})


def _days(text: str, writer: Writer, settings: dict[str, Any]) -> list[str]:
    from dateparser import parse
    from dateparser.data import language_order
    from dateparser.search import search_dates

    known = [each for each in dict.fromkeys([writer.language, "en"]) if each in language_order]

    def search(**more: Any) -> list[datetime]:
        given = {"RELATIVE_BASE": writer.at.replace(tzinfo=None), **settings, **more}
        if whole := parse(text, languages=known, settings=given):
            return [whole]
        found = search_dates(text, languages=known, settings=given) or ()
        return [at for said, at in found if len(said) > 3 and not said.strip().isdigit()]

    try:
        # "May 2020" names no day, which shows in its having a first and a last.
        firsts, lasts = (search(PREFER_DAY_OF_MONTH=day) for day in ("first", "last"))
    except (ValueError, OverflowError):
        return []
    return [each.date().isoformat() for each in firsts if each in lasts]
