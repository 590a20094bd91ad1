"""A value's limits as a rubric writes them, and values as JSON, on one scale for comparing."""

import re
from calendar import monthrange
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
_RELATIVE = re.compile(r"today(?: ?([+-]) ?(?=\d{1,4}(?![\d.]))(.+))?")
_ISO = re.compile(r"P(?:(.+)Y)?(?:([^T]+)M)?(?:(.+)W)?(?:(.+)D)?(?:T(?:(.+)H)?(?:(.+)M)?)?")
_SIGNS = {"£": "GBP", "€": "EUR", "$": "USD", "¥": "JPY", "₹": "INR"}
_CURRENCY = f"[{''.join(_SIGNS)}]|[A-Z]{{3}}"
# "38.000 €" is left out, since it is 38 to some and 38,000 to others.
_PRICED = re.compile(
    rf"(?P<before>{_CURRENCY})? ?(?P<amount>(?:\d+|\d{{1,3}}(?:,\d{{3}})+)(?:\.\d\d?)?)"
    rf" ?(?P<after>{_CURRENCY})?"
)
_FORMS = {
    "date": "a date such as 2031-05-03",
    "time": "a time such as 17:30",
    "duration": "a number and a unit, such as 2y, 6mo, 3w, 10d or 90m",
}
ORDERED = ("integer", "number", "money", *_FORMS)


def limit(type: str, written: str, today: date | None = None) -> Decimal:
    """Raises `ValueError`, which says what form is wanted. A date may count from `today`."""
    try:
        if type == "date" and today and (match := _RELATIVE.fullmatch(written.lower())):
            return Decimal(_counted_from(today, match[1], match[2] or "0d"))
        if type != "duration":
            return magnitude(type, written.zfill(5) if type == "time" else written)
        if match := _WRITTEN.fullmatch(written.lower()):
            return Decimal(match[1]) * _SECONDS[next(filter(None, match.groups()[1:]))]
    except ValueError:
        pass
    form = _FORMS.get(type, "a plain number such as 38000 or 2.5")
    if type == "date" and today:
        form += ", or today, today + 4 weeks or today - 18 years"
    raise ValueError(f"write {form}")


def is_relative(written: str) -> bool:
    return _RELATIVE.fullmatch(written.lower()) is not None


def _counted_from(today: date, sign: str | None, length: str) -> int:
    """By the calendar, so that someone is 18 on their birthday and not some days before it."""
    match = _WRITTEN.fullmatch(length)
    unit = match and next(filter(None, match.groups()[1:]))
    if match is None or unit not in ("y", "mo", "w", "d"):
        raise ValueError("not a number of days, weeks, months or years")
    count = int(match[1]) * (-1 if sign == "-" else 1)
    if unit in ("w", "d"):
        return today.toordinal() + count * (7 if unit == "w" else 1)
    year, month = divmod(12 * today.year + today.month - 1 + count * (12 if unit == "y" else 1), 12)
    return date(year, month + 1, min(today.day, monthrange(year, month + 1)[1])).toordinal()


def without_currency(written: str, currency: str | None) -> tuple[str, str | None]:
    """The amount of "£1,500" or "1500 GBP", and the currency that it and `currency` agree on."""
    match = _PRICED.fullmatch(written.strip())
    if match is None or bool(match["before"]) == bool(match["after"]):
        return written, currency
    sign = match["before"] or match["after"]
    # Canada's dollars and others have the same sign.
    named = currency if sign == "$" and (currency or "").endswith("D") else _SIGNS.get(sign, sign)
    if currency not in (None, named):
        raise ValueError(f"write an amount in {currency}, which is this value's currency")
    return match["amount"].replace(",", ""), named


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
