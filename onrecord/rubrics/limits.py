"""A value's limits as a rubric writes them, and values as JSON, on one scale for comparing."""

import re
from datetime import date, time
from decimal import Decimal, InvalidOperation

from pydantic import JsonValue

# A month is a twelfth of a year, so that 24 months reach a limit of 2y.
_DAY = 86400
_SECONDS = {"y": 365 * _DAY, "mo": 365 * _DAY // 12, "w": 7 * _DAY, "d": _DAY, "h": 3600, "m": 60}
_WRITTEN = re.compile(
    r"(\d+(?:\.\d+)?) ?(?:(y)(?:(?:ea)?rs?)?|(mo)(?:nths?|s)?|(w)(?:(?:ee)?ks?)?|(d)(?:ays?)?"
    r"|(h)(?:(?:ou)?rs?)?|(m)(?:in(?:ute)?s?)?)"
)
_ISO = re.compile(r"P(?:(.+)Y)?(?:([^T]+)M)?(?:(.+)W)?(?:(.+)D)?(?:T(?:(.+)H)?(?:(.+)M)?)?")
_FORMS = {
    "date": "a date such as 2031-05-03",
    "time": "a time such as 17:30",
    "duration": "a number and a unit, such as 2y, 6mo, 3w, 10d or 90m",
}
ORDERED = ("integer", "number", "money", *_FORMS)


def limit(type: str, written: str) -> Decimal:
    """Raises `ValueError`, which says what form is wanted."""
    try:
        if type != "duration":
            return magnitude(type, written.zfill(5) if type == "time" else written)
        if match := _WRITTEN.fullmatch(written.lower()):
            return Decimal(match[1]) * _SECONDS[next(filter(None, match.groups()[1:]))]
    except ValueError:
        pass
    raise ValueError(f"write {_FORMS.get(type, 'a plain number such as 38000 or 2.5')}")


def magnitude(type: str, value: JsonValue) -> Decimal:
    """Raises `ValueError` for what is not that type's JSON."""
    text = str(value.get("amount") if isinstance(value, dict) else value)
    try:
        if type == "date":
            return Decimal(date.fromisoformat(text).toordinal())
        if type == "time":
            return Decimal(60 * (at := time.fromisoformat(text)).hour + at.minute)
        if type != "duration":
            found = Decimal(text)
        elif (match := _ISO.fullmatch(text)) and any(match.groups()):
            parts = zip(match.groups("0"), _SECONDS.values(), strict=True)
            found = sum((Decimal(amount) * unit for amount, unit in parts), Decimal())
        else:
            raise ValueError("not an ISO 8601 duration")
    except InvalidOperation:
        raise ValueError("not a number") from None
    if not found.is_finite():
        raise ValueError("not a number")
    return found
