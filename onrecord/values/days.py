"""Dates. What is relative is read against the time of the message."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

from pydantic import JsonValue

from onrecord.rubrics.schema import ValueSpec
from onrecord.values.spelling import MONTHS, WEEKDAYS
from onrecord.values.writer import Ambiguous, Writer


def _or_shortened(names: tuple[str, ...]) -> str:
    return "|".join(name[:size] for name in names for size in range(len(name), 2, -1))


_WEEKDAY = rf"(?:{_or_shortened(WEEKDAYS)}|weds)\b"
_MONTH = rf"(?:{_or_shortened(MONTHS)})\b\.?"
_NTH = r"(?:[12]\d|3[01]|0?[1-9])"
_TH = r"(?:st|nd|rd|th)"
_LENGTH = r"(?:\d{1,4}|an?)\ (?:day|week|fortnight|month|year)s?"
_ISO = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_IN_FIGURES = re.compile(
    r"(?<![\d./-])(\d\d?)(?=/|[.-]\d\d?[.-]\d\d)([./-])(\d\d?)(?:\2(\d{4}|\d\d))?(?![\d/-])"
)
_IN_WORDS = re.compile(
    rf"""(?<![\w:.])(?:(?P<way>last|past|next|coming)\ (?:the\ )?)?(?:
        (?:{_WEEKDAY},?\ (?:the\ )?)?(?:
            (?P<dated>(?:{_NTH}{_TH}?\ ?(?:of\ )?{_MONTH}|{_MONTH}\ ?(?:the\ )?{_NTH}{_TH}?\b
                (?![:.]\d|\ ?[ap]\.?m\b))(?P<year>,?\ (?:19|20)\d\d\b)?)
            |(?P<nth>{_NTH}){_TH}\b(?:\ of\ (?P<month>this|next|last)\ month)?)
        |(?:(?P<week>this|next|last)\ week,?\ (?:on\ )?)?(?P<weekday>{_WEEKDAY})
            (?:\ (?:of\ )?(?P<week_after>this|next|last)\ week|\ in\ (?P<weeks>\d\d?|a)\ weeks?)?
    )|\b(?P<counted>in\ {_LENGTH}|{_LENGTH}\ (?:ago|back|from\ (?:now|today)))\b
    |\b(?P<near>(?:day\ after\ )?(?:tomorrow|tmrw)|(?:day\ before\ )?yesterday|last\ ni(?:ght|te)
        |today|toni(?:ght|te)|this\ (?:morning|afternoon|evening))(?:['’]?s)?\b""",
    re.IGNORECASE | re.VERBOSE,
)
_WAY = re.compile(r"\b(last|past|next|coming) (.+)", re.IGNORECASE)
_STEPS = {"last": -1, "this": 0, "next": 1}


def dates(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    """A weekday alone could be the last or the next, so it is for the assessor or a question."""
    if (way := _WAY.fullmatch(words)) and (around := _without_a_year(way[2], writer)):
        found = around[:1] if way[1].lower() in ("last", "past") else around[-1:]
    elif written := _ISO.findall(words):
        found = [day for each in written for day in _days(each, writer, DATE_ORDER="YMD")]
    elif figures := list(_IN_FIGURES.finditer(words)):
        found = [day for e in figures for day in _days(e[0], writer, DATE_ORDER=_order(e, writer))]
    else:
        text = writer.in_digits(words)
        found = _in_another_language(text, writer) if writer.language != "en" else []
        found = found or [day for each in _IN_WORDS.finditer(text) for day in _one(each, writer)]
    yield from (each.isoformat() for each in found)


def either_way(words: str, writer: Writer) -> list[str]:
    """The last and the next day that the words could name."""
    matches = _IN_WORDS.finditer(writer.in_digits(words))
    days = [day for each in matches for day in _around(each, writer)]
    return [each.isoformat() for each in days or _without_a_year(words, writer)]


def says_which_way(words: str) -> bool:
    return _WAY.search(words) is not None


def _without_a_year(words: str, writer: Writer) -> list[date]:
    """The last and the next day of "4/1" or "1. März". `_around` does this for English words."""
    if figures := _IN_FIGURES.search(words):
        if figures[4]:
            return []
        named = _days(f"{figures[0]}/2000", writer, DATE_ORDER=_order(figures, writer))
        return _nearest(_anniversaries(named, writer.at.date()), writer.at.date())
    if writer.language == "en" or not re.search(r"\d", words):
        return []
    past, future = (_days(words, writer, PREFER_DATES_FROM=way) for way in ("past", "future"))
    return [*past, *future] if past != future and len(past) == len(future) == 1 else []


def spans(text: str, language: str) -> Iterator[tuple[int, int]]:
    for pattern in (_ISO, _IN_FIGURES, _IN_WORDS):
        yield from (each.span() for each in pattern.finditer(text))
    if language != "en":
        for said, _ in _search(text, [language], {}):
            yield from (each.span() for each in re.finditer(re.escape(said), text))


def _one(match: re.Match[str], writer: Writer) -> list[date]:
    days, way = _around(match, writer), (match["way"] or "").lower()
    if way or len(set(days)) == 1:
        return days[:1] if way in ("last", "past") else days[-1:]
    return _days(match["dated"], writer) if match["dated"] else []  # In this year.


def _around(match: re.Match[str], writer: Writer) -> list[date]:
    """The day that the words name or, if they leave it open, the last such day and the next."""
    today = writer.at.date()
    if near := (match["near"] or "").lower():
        step = ("tom" in near or "tmr" in near) - ("yes" in near or "last" in near)
        return [today + timedelta(step * (1 + near.startswith("day")))]
    if counted := (match["counted"] or "").lower():
        counted = re.sub(r"\b(?:an?|1) fortnight", "2 weeks", counted.replace("back", "ago"))
        counted, base = re.sub(r"(.*) from \w+", r"in \1", counted), writer.at.replace(tzinfo=None)
        return [at.date() for _, at in _search(counted, ["en"], {"RELATIVE_BASE": base})]
    if match["weekday"]:
        return _weekday(match, today)
    if match["year"]:
        return _days(match["dated"], writer)
    if match["dated"]:
        # A leap year, so that the 29th of February has a day and a month like any other.
        days = _anniversaries(_days(f"{match['dated']} 2000", writer), today)
    else:
        days = [each for each in _within(today, 62) if each.day == int(match["nth"])]
        if month := match["month"]:
            return [e for e in days if (e.month - today.month - _STEPS[month.lower()]) % 12 == 0]
    return _nearest(days, today)


def _anniversaries(named: list[date], today: date) -> list[date]:
    return [e for e in _within(today, 366) if any(f"{e:%m%d}" == f"{n:%m%d}" for n in named)]


def _nearest(days: list[date], today: date) -> list[date]:
    return [*[e for e in days if e <= today][-1:], *[e for e in days if e >= today][:1]]


def _weekday(match: re.Match[str], today: date) -> list[date]:
    """A week begins on Monday, and "next Friday" is the Friday of next week."""
    number = [each[:3] for each in WEEKDAYS].index(match["weekday"][:3].lower())
    this = today + timedelta(number - today.weekday())
    week = (match["week"] or match["week_after"] or "").lower()
    if weeks := match["weeks"]:
        return [this + timedelta(weeks=int(weeks) if weeks.isdigit() else 1)]
    if week or (match["way"] or "").lower() == "next":
        return [this + timedelta(weeks=_STEPS[week or "next"])]
    return [this - timedelta(weeks=this >= today), this + timedelta(weeks=this <= today)]


def _within(today: date, days: int) -> list[date]:
    return [today + timedelta(each) for each in range(-days, days + 1)]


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


def _in_another_language(text: str, writer: Writer) -> list[date]:
    past, future = (_days(text, writer, PREFER_DATES_FROM=way) for way in ("past", "future"))
    return past if past == future else _days(text, writer) if re.search(r"\d", text) else []


def _days(text: str, writer: Writer, **settings: str) -> list[date]:
    text = re.sub(r"(?i)\b(?:the|of) ", "", text)
    given = {"RELATIVE_BASE": writer.at.replace(tzinfo=None), **settings}
    # "Mai 2020" names no day, which shows in its having a first and a last.
    firsts, lasts = (
        [at.date() for _, at in _search(text, [writer.language, "en"], given | preference)]
        for preference in ({"PREFER_DAY_OF_MONTH": "first"}, {"PREFER_DAY_OF_MONTH": "last"})
    )
    return [each for each in firsts if each in lasts]


def _search(text: str, languages: list[str], settings: Any) -> list[tuple[str, datetime]]:
    from dateparser import parse
    from dateparser.data import language_order

    known = [each for each in dict.fromkeys(languages) if each in language_order]
    try:
        if known and (whole := parse(text, languages=known, settings=settings)):
            return [(text, whole)]
        if known in ([], ["en"]):
            return []
        from dateparser.search import search_dates

        found = search_dates(text, languages=known, settings=settings) or ()
    except (ValueError, OverflowError):
        return []
    return [(said, at) for said, at in found if len(said) > 3 and not said.strip().isdigit()]
