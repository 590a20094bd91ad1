"""Email addresses, phone numbers and links."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pydantic import HttpUrl, JsonValue, ValidationError

from onrecord.rubrics.schema import ValueSpec
from onrecord.values.writer import Ambiguous, Writer

_ADDRESS = re.compile(r"[\w.+'%-]+@[\w-]+(?:\.[\w-]+)+")
_LINK = re.compile(
    r"(?i)(?<![\w@.-])(?:https?://[^\s<>]+|(?:[\w-]+\.)+[a-z]{2,}(?![\w@.-]*@)(?:/[^\s<>]*)?)"
)


def email_spans(text: str) -> Iterator[tuple[int, int]]:
    yield from (each.span() for each in _ADDRESS.finditer(text))


def phone_spans(text: str) -> Iterator[tuple[int, int]]:
    """By shape alone, since which numbers are possible depends on the writer's country."""
    yield from (each.span() for each in re.finditer(r"[+(]*\d(?:[ ().-]{0,2}\d){6,16}", text))


def url_spans(text: str) -> Iterator[tuple[int, int]]:
    yield from (each.span() for each in _LINK.finditer(text))


def email(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    yield from (each.strip("'.").lower() for each in _ADDRESS.findall(words))


def phone(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    """Without a locale, only a number with its country code can be read."""
    import phonenumbers as numbers

    # Someone who writes in another language may well have another country's number.
    may_be_abroad = not (writer.locale or "").startswith(writer.language)
    for each in numbers.PhoneNumberMatcher(words, writer.region, numbers.Leniency.POSSIBLE):
        is_national = "+" not in each.raw_string and not each.raw_string.startswith("00")
        if may_be_abroad and is_national and not numbers.is_valid_number(each.number):
            raise Ambiguous
        yield numbers.format_number(each.number, numbers.PhoneNumberFormat.E164)


def url(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    for each in _LINK.findall(words):
        link = each.rstrip(".,;:!?)\"'")
        with suppress(ValidationError):
            yield str(HttpUrl(link if "://" in link else f"https://{link}"))
