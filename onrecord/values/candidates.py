"""Finds the words in a text that have the form of a type, for an assessor to choose among."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import regex

from onrecord.rubrics.schema import ValueSpec
from onrecord.values import contacts, days, quantities, texts, times
from onrecord.values.spelling import Respelt

_Span = tuple[int, int]
_BETWEEN = re.compile(r" ?[-–] ?| (?:to|or) ")
_ONE_THING = re.compile(r"(?i)\ban?(?= (?!few|lot|bit|little|couple|while|\d)[^\W\d])")


class Candidate(NamedTuple):
    start: int
    end: int
    is_marked: bool = True
    """Whether it can be nothing but this type: "£5" and not "5"."""
    normal: str | None = None
    """What it stands for, if the parser would not know."""


def has_a_form(spec: ValueSpec) -> bool:
    return bool(spec.pattern) or spec.type not in ("text", "boolean", "choice", "choices")


def names_an_option(spec: ValueSpec, text: str) -> bool:
    return bool(texts.named(spec, text))


def candidates(spec: ValueSpec, text: str, language: str, question: str = "") -> list[Candidate]:
    """In order. "3 or 4" is one candidate, so that it is found ambiguous and gets a question."""
    if spec.type in ("text", "email", "phone", "url"):
        return [Candidate(*span) for span in _as_written(spec, text)]
    respelt = Respelt(text, language)
    found = _apart(_proposed(spec, respelt.text, language, question))
    return [Candidate(*respelt.original(each.start, each.end), *each[2:]) for each in found]


def _as_written(spec: ValueSpec, text: str) -> list[_Span]:
    if spec.type != "text":
        finders = {"email": contacts.email_spans, "phone": contacts.phone_spans}
        return list(finders.get(spec.type, contacts.url_spans)(text))
    with suppress(TimeoutError):
        return [e.span() for e in regex.finditer(spec.pattern or "", text, timeout=2) if e[0]]
    return []


def _proposed(spec: ValueSpec, text: str, language: str, question: str) -> Iterator[Candidate]:
    dates = list(days.spans(text, language))
    if spec.type == "date":
        yield from (Candidate(*span) for span in dates)
        return
    clocks, amounts = list(times.spans(text, bare=False)), quantities.money_spans(text, bare=False)
    lengths = list(quantities.duration_spans(text))
    # "Five" in "five days ago" is a count all the same, and in "5 May" it is not.
    taken = [*(each for each in dates if _is_clear(each, lengths)), *contacts.phone_spans(text)]
    marked: list[_Span] = []
    if spec.type == "time":
        marked = clocks
        bare = _outside(times.spans(text), [*taken, *amounts, *lengths])
    elif spec.type == "money":
        marked = list(amounts)
        bare = _outside(quantities.money_spans(text), [*taken, *clocks, *lengths])
    else:
        bare = _outside(
            quantities.number_spans(text), [*taken, *(e for e in clocks if _is_clear(e, lengths))]
        )
    unit = None
    if spec.type == "duration":
        marked, unit = lengths, quantities.unit_in(question)
    elif spec.type == "integer":
        yield from (Candidate(*each.span(), False, "1") for each in _ONE_THING.finditer(text))
    numbers = list(quantities.number_spans(text))
    for spans, is_marked in ((marked, True), (bare, False)):
        for span in spans:
            start, end = span if spec.type == "time" else _with_its_range(span, numbers, text)
            normal = f"{text[start:end]} {unit}" if unit and not is_marked else None
            if is_marked or unit or spec.type != "duration":
                yield Candidate(start, end, is_marked, normal)


def _with_its_range(span: _Span, numbers: list[_Span], text: str) -> _Span:
    start, end = span
    for first, last in numbers:
        if last <= start and _BETWEEN.fullmatch(text, last, start):
            start = first
        elif first >= end and _BETWEEN.fullmatch(text, end, first):
            end = last
    return start, end


def _is_clear(span: _Span, others: Iterable[_Span]) -> bool:
    return not any(start < span[1] and span[0] < end for start, end in others)


def _outside(spans: Iterable[_Span], others: list[_Span]) -> list[_Span]:
    return [each for each in spans if _is_clear(each, others)]


def _apart(found: Iterable[Candidate]) -> list[Candidate]:
    """Of two that overlap, the one that was proposed first."""
    kept: list[Candidate] = []
    for each in found:
        kept += [each] * _is_clear(each[:2], (other[:2] for other in kept))
    return sorted(kept, key=lambda each: each.start)
