"""Each kind of control: how it shows a rubric's JSON value, and how it reads what was typed."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from onrecord.rubrics import places, scalars
from onrecord.rubrics.schema import format_duration, parse_duration

_UNITS = {"y": "year", "d": "day", "h": "hour", "m": "minute", "s": "second"}


@dataclass(frozen=True)
class Kind:
    widget: Literal["line", "number", "text", "select", "checkbox", "checkboxes"]
    show: Callable[[Any], str]
    read: Callable[[str], Any]
    """Raises `ValueError`, which says what to write."""


def _words(value: object) -> str:
    # `closing` is either one text or a text for each outcome, and each has its own control.
    return value if isinstance(value, str) else ""


def _lines(text: str) -> list[str]:
    return [each.strip() for each in text.split("\n") if each.strip()]


def _digits(number: float | Decimal) -> str:
    return f"{Decimal(str(number)).normalize():f}"


def _weight(text: str) -> float:
    # 30% would be 0.3, beside the other criteria's 1.
    if "%" in text:
        raise ValueError("write a plain number, such as 2; its share is worked out for you")
    return scalars.number(text)


def _percentage(text: str) -> float:
    try:
        share = scalars.number(f"{text.removesuffix('%').strip()}%")
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError("write a percentage from 0 to 100, such as 70%")
    if "%" not in text and 0 < share <= 0.01:
        raise ValueError(f"write {_digits(Decimal(str(share)) * 10_000)}% or {text}%")
    return share


def _duration(text: str) -> str:
    try:
        return format_duration(parse_duration(text))
    except ValueError:
        raise ValueError(
            "write a number of minutes, hours, days, weeks or years, such as 3 days"
        ) from None


def _spelt_out(duration: str) -> str:
    count = int(duration[:-1])
    return f"{count} {_UNITS[duration[-1]]}{'' if count == 1 else 's'}"


def _limit(text: str) -> str:
    if re.fullmatch(r"[\d.]+ ?m", text.lower()):
        raise ValueError('"m" could mean several things, so write it out, as in 6 months')
    return text


def _holidays(text: str) -> list[str]:
    entries = _lines(re.sub("[,;]", "\n", text))
    for each in entries:
        try:
            places.days_off(each, ())
        except ValueError as error:
            raise ValueError(f"for “{each[:40]}”, {error}") from None
    return entries


LINE = Kind("line", _words, str)
TEXT = Kind("text", _words, str)
LINES = Kind("text", "\n".join, _lines)
HOLIDAYS = Kind("text", "\n".join, _holidays)
CODE = Kind("line", _words, str.upper)
LIMIT = Kind("line", _words, _limit)
WHOLE = Kind("number", str, scalars.whole_number)
WEIGHT = Kind("number", _digits, _weight)
PERCENTAGE = Kind("line", lambda share: f"{_digits(Decimal(str(share)) * 100)}%", _percentage)
DURATION = Kind("line", _spelt_out, _duration)
CHOICE = Kind("select", _words, str)
JSON_CHOICE = Kind("select", json.dumps, json.loads)
"""Each option is some JSON, so it can offer a value that the form has no words for."""
TICK = Kind("checkbox", lambda value: "yes" if value else "", bool)
KEEP = Kind("checkbox", TICK.show, lambda typed: [])
"""For a list that the form can only keep as it is, or empty."""
TICKS = Kind("checkboxes", "\n".join, _lines)
