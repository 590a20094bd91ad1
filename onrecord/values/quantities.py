"""Numbers, money and lengths of time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from pydantic import JsonValue

from onrecord.rubrics.schema import ValueSpec
from onrecord.values.writer import Ambiguous, Writer

_DIGITS = r"(?<![\w.,])-?\d{1,15}(?:[.,'’]\d{1,15}|[ \u00a0\u202f]\d{3}(?!\d)){0,6}"
_TIMES = {"hundred": 100, "k": 1000, "thousand": 1000, "grand": 1000, "million": 10**6}
_TIMES |= {"bn": 10**9, "billion": 10**9}
_NUMBER = re.compile(rf"({_DIGITS})(?:\s?({'|'.join(_TIMES)})\b)?", re.IGNORECASE)
_GROUPED_OR_NOT = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_CURRENCIES = {
    "GBP": r"£|\bpounds?\b|\bquid\b",
    "EUR": r"€|\beuros?\b",
    "USD": r"\$|\bdollars?\b|\bbucks\b",
    "JPY": r"¥|\byen\b",
    "INR": r"₹|\brupees?\b",
}
_SIGN = "|".join([*_CURRENCIES.values(), r"(?-i:\b[A-Z]{3}(?![A-Za-z]))"])
_SMALL_CHANGE = r"(?<=\d) ?(?:p(?!\.? ?m\b)|pence|cents?)\b"
_AMOUNT = re.compile(
    rf"(?P<before>(?:{_SIGN}) ?)?-?\d(?:[\d.,'’]*\d)?(?:[ \u00a0\u202f]\d{{3}}(?!\d))*"
    rf"(?: ?(?:{'|'.join(_TIMES)}|m)\b)?(?P<after> ?(?:{_SIGN})|{_SMALL_CHANGE})?",
    re.IGNORECASE,
)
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
_RUNS_ON = re.compile(r"[\s,]*(?:and|und|y|et|e)?\s*")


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
    text = re.sub(r"\b([A-Z]{3})(?=\d)", r"\1 ", writer.in_digits(words))
    text = re.sub(r"(?i)(?<=\d) ?m\b", " million", text)
    parts = 100 if re.search(_SMALL_CHANGE, text) and not named else 1
    for amount in _numbers(text, writer, groups=True):
        yield {"amount": _plain(amount / parts), "currency": currency}


def duration(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    """Parts that run on, from the largest unit down, are one length: "2 years and 3 months"."""
    text, parts, end = writer.in_digits(words), dict[str, Decimal](), 0
    if _RANGE.search(text):
        raise Ambiguous
    for match in _LENGTH.finditer(text):
        unit = next(
            u for u, names in _UNITS.items() if re.fullmatch(names, match[3], re.IGNORECASE)
        )
        runs_on = _RUNS_ON.fullmatch(text, end, match.start())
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


def number_spans(text: str) -> Iterator[tuple[int, int]]:
    """Not those of "2nd" or "A4", which name things."""
    for each in _NUMBER.finditer(text):
        if not re.match(r"(?i)(?:st|nd|rd|th)\b", text[each.end() :]):
            yield each.span()


def money_spans(text: str, *, bare: bool = True) -> Iterator[tuple[int, int]]:
    """Without `bare`, only those with a currency."""
    from babel.numbers import is_currency

    numbers = list(number_spans(text))
    for each in _AMOUNT.finditer(text):
        start, end = each.span()
        before, after = ((each[side] or "").strip() for side in ("before", "after"))
        if len(before) == 3 and before.isupper() and not is_currency(before):
            start, before = each.end("before"), ""
        if len(after) == 3 and after.isupper() and not is_currency(after):
            end, after = each.start("after"), ""
        if before or after or (bare and any(first == start for first, _ in numbers)):
            yield start, end


def duration_spans(text: str) -> Iterator[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    for each in _LENGTH.finditer(text):
        runs_on = found and _RUNS_ON.fullmatch(text, found[-1][1], each.start())
        found.append((found.pop()[0] if runs_on else each.start(), each.end()))
    yield from found


def unit_in(question: str) -> str | None:
    """The one unit of time that a question names, as in "How many years?"."""
    plurals = {each.lower() for each in re.findall(r"\b\w{3,}s\b", question)}
    units = [e for e in plurals if any(re.fullmatch(names, e) for names in _UNITS.values())]
    return units[0] if len(units) == 1 else None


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
