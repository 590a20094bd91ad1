"""Numbers, money and lengths of time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from pydantic import JsonValue

from onrecord.rubrics.schema import ValueSpec
from onrecord.values.writer import Ambiguous, Writer

_DIGITS = r"(?<![\w.,])-?\d{1,15}(?:[.,'’]\d{1,15}|[ \u00a0\u202f]\d{3}(?!\d)){0,6}"
_NUMBER = re.compile(rf"({_DIGITS})(?:\s?(k|thousand|million)\b)?", re.IGNORECASE)
_TIMES = {"k": 1000, "thousand": 1000, "million": 10**6}
_GROUPED_OR_NOT = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_CURRENCIES = {
    "GBP": r"£|\bpounds?\b|\bquid\b",
    "EUR": r"€|\beuros?\b",
    "USD": r"\$|\bdollars?\b|\bbucks\b",
    "JPY": r"¥|\byen\b",
    "INR": r"₹|\brupees?\b",
}
_UNITS = {
    "Y": "y|yrs?|years?|jahren?|jahr|años?|ans?|anos?",
    "M": "mos?|mths?|months?|monaten?|monat|mes(?:es)?|mois|mês",
    "W": "wks?|weeks?|wochen?|semanas?|semaines?",
    "D": "days?|tagen?|tag|d[ií]as?|jours?",
    "TH": "h|hrs?|hours?|stunden?|horas?|heures?",
    "TM": "mins?|minutes?|minuten|minutos?",
}
_HALF = r"( and a half)?"
_LENGTH = re.compile(
    rf"({_DIGITS}|\bhalf an?\b|\ban?\b){_HALF}\+?[ -]?({'|'.join(_UNITS.values())})\b{_HALF}",
    re.IGNORECASE,
)
_RANGE = re.compile(r"\d\s*(?:[-–]|to|or)\s*\d")


def number(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    yield from map(_plain, _numbers(words, writer, groups=False))


def integer(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    yield from (int(each) for each in _numbers(words, writer, groups=True) if each == int(each))


def money(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    """An amount in another currency than the rubric's cannot be held against its limits."""
    from babel.numbers import is_currency

    named = {each for each in re.findall(r"\b[A-Z]{3}\b", words) if is_currency(each)}
    named = named or {
        c for c, signs in _CURRENCIES.items() if re.search(signs, words, re.IGNORECASE)
    }
    if named == {"USD"} and "USD" not in words and (spec.currency or "").endswith("D"):
        named = set()  # The sign and the word are those of Canada's and other dollars too.
    if len(named | ({spec.currency} if spec.currency else set())) > 1:
        raise Ambiguous
    currency = next(iter(named), spec.currency)
    for amount in _numbers(re.sub(r"\b([A-Z]{3})(?=\d)", r"\1 ", words), writer, groups=True):
        yield {"amount": _plain(amount), "currency": currency}


def duration(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    """Parts that run on, from the largest unit down, are one length: "2 years and 3 months"."""
    text, parts, end = writer.in_digits(words), dict[str, Decimal](), 0
    if _RANGE.search(text):
        raise Ambiguous
    for match in _LENGTH.finditer(text):
        unit = next(
            u for u, names in _UNITS.items() if re.fullmatch(names, match[3], re.IGNORECASE)
        )
        runs_on = re.fullmatch(r"[\s,]*(?:and|und|y|et|e)?\s*", text[end : match.start()])
        if parts and not (runs_on and _rank(unit) > max(map(_rank, parts))):
            yield _iso(parts)
            parts = {}
        is_half, is_one = match[1].lower().startswith("half"), match[1].isalpha()
        amount = (
            Decimal("0.5")
            if is_half
            else Decimal(1)
            if is_one
            else _decimal(match[1], writer, True)
        )
        parts[unit], end = abs(amount) + Decimal("0.5") * bool(match[2] or match[4]), match.end()
    if parts:
        yield _iso(parts)


def _rank(unit: str) -> int:
    return list(_UNITS).index(unit)


def _iso(parts: dict[str, Decimal]) -> str:
    written = {unit: f"{_plain(amount)}{unit[-1]}" for unit, amount in parts.items()}
    clock = "".join(text for unit, text in written.items() if unit[0] == "T")
    days = "".join(text for unit, text in written.items() if unit[0] != "T")
    return f"P{days}{'T' * bool(clock)}{clock}"


def _numbers(words: str, writer: Writer, groups: bool) -> Iterator[Decimal]:
    for digits, times in _NUMBER.findall(writer.in_digits(words)):
        yield _decimal(digits, writer, groups and not times) * _TIMES.get(times.lower(), 1)


def _decimal(digits: str, writer: Writer, groups: bool) -> Decimal:
    """`groups` says that three decimals make no sense here, so "1,500" is fifteen hundred."""
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    digits = re.sub(r"[\s'’]", "", digits)
    point = max(".,", key=digits.rfind)
    if _GROUPED_OR_NOT.fullmatch(digits):
        usual = None
        with suppress(UnknownLocaleError):
            usual = writer.locale and get_decimal_symbol(
                Locale.parse(writer.locale.replace("-", "_"))
            )
        if not usual and not groups:
            raise Ambiguous
        point = "" if groups else usual or ""
    elif digits.count(point) > 1:
        point = ""
    whole, _, fraction = digits.rpartition(point) if point and point in digits else (digits, "", "")
    if not re.fullmatch(r"-?\d+(?:[.,]\d{2,3})*", whole) or re.search(r"[.,]\d\d$", whole):
        raise Ambiguous  # A version or a date, such as 1.2.3.
    return Decimal(f"{re.sub('[.,]', '', whole)}.{fraction or 0}")


def _plain(value: Decimal) -> int | float:
    return int(value) if value == int(value) else float(value)
