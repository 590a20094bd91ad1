"""Gives each claim about a criterion with a value the reading of the words that it points at."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Literal

from pydantic import JsonValue

from onrecord.policy.requests import Request
from onrecord.policy.verdicts import Citation, Claim, Reading, Reply
from onrecord.rubrics import limits
from onrecord.rubrics.schema import Criterion, Rubric, State, ValueSpec
from onrecord.values import contacts, days, quantities, rates, texts, times
from onrecord.values.writer import Ambiguous, Writer

_PARSERS = {
    "text": texts.text,
    "boolean": texts.boolean,
    "choice": texts.choice,
    "choices": texts.choices,
    "integer": quantities.integer,
    "number": quantities.number,
    "money": quantities.money,
    "duration": quantities.duration,
    "date": days.dates,
    "time": times.times_of_day,
    "email": contacts.email,
    "phone": contacts.phone,
    "url": contacts.url,
}
_LONGEST = 1000
_HALF_A_YEAR = timedelta(183)


def with_values(
    request: Request, reply: Reply, rubric: Rubric, written: Mapping[str, datetime]
) -> Reply:
    """`written` has the time of each item of evidence, against which "tomorrow" is read."""
    criteria = {each.id: each for each in request.criteria}

    def read(claim: Claim) -> Claim:
        criterion, reading = criteria.get(claim.criterion), None
        if criterion and (spec := criterion.value) and claim.citations:
            at = written.get(claim.citations[0].evidence) or max(written.values())
            writer = Writer(request.language or rubric.language, rubric.locale, at)
            names = rubric.option_names(criterion, None)
            names |= rubric.option_names(criterion, request.language)
            with suppress(Ambiguous):
                reading = _reading(spec.model_copy(update={"options": tuple(names)}), claim, writer)
            if reading and spec.type == "money" and _is_another_rate(criterion, claim, reading):
                reading = None
            if reading and names:
                reading = reading.model_copy(update={"value": _untranslated(reading.value, names)})
        return claim.model_copy(update={"reading": reading})

    return reply.model_copy(update={"claims": tuple(map(read, reply.claims))})


def parse(spec: ValueSpec, words: str, writer: Writer) -> JsonValue:
    """`None` if the words hold no such value. Raises `Ambiguous` if they could hold two."""
    found: list[JsonValue] = []
    for each in _PARSERS[spec.type](spec, words[:_LONGEST], writer):
        if each not in found:
            found.append(each)
    if len(found) > 1:
        raise Ambiguous
    return found[0] if found else None


def _reading(spec: ValueSpec, claim: Claim, writer: Writer) -> Reading | None:
    """What is ambiguous gets a question, and not a model's guess."""
    citations = list(_pointed_at(claim))
    on = writer.at.date() if spec.type == "date" else None
    for citation in citations:
        if (value := parse(spec, citation.text, writer)) is not None:
            day = (
                _in_its_year(value, spec, claim, citation, writer) if spec.type == "date" else value
            )
            by: Literal["code", "model"] = "code" if day == value else "model"
            return Reading(value=day, citation=citation, by=by, written_on=on)
    if (value := _the_assessors_own(spec, claim, writer)) is not None:
        return Reading(value=value, citation=citations[0], by="model", written_on=on)
    return None


def _in_its_year(
    day: JsonValue, spec: ValueSpec, claim: Claim, citation: Citation, writer: Writer
) -> JsonValue:
    """Code takes "5 January" to be in this year. The assessor knows which way it lies."""
    around = days.either_way(citation.text, writer)
    if (own := _the_assessors_own(spec, claim, writer)) in around:
        return own
    is_far = abs(date.fromisoformat(str(day)) - writer.at.date()) > _HALF_A_YEAR
    if is_far and len(set(around)) > 1 and not days.says_which_way(citation.text):
        raise Ambiguous  # In December it may well mean next month, and not eleven months ago.
    return day


def _is_another_rate(criterion: Criterion, claim: Claim, reading: Reading) -> bool:
    """Nothing is converted, since hours and weeks of work differ. They are asked again."""
    asked = " ".join(filter(None, (criterion.label, criterion.question, criterion.text)))
    amount = reading.citation.text
    quote = next(each.text for each in claim.citations if amount in each.text)
    return rates.is_for_another_period(asked, amount, quote)


def _untranslated(value: JsonValue, names: Mapping[str, str]) -> JsonValue:
    if not isinstance(value, list):
        return names[str(value)]
    chosen = {names[str(each)] for each in value}
    return [each for each in dict.fromkeys(names.values()) if each in chosen]


def _pointed_at(claim: Claim) -> Iterator[Citation]:
    words = (claim.words or "").strip()
    within = next((each for each in claim.citations if words and words in each.text), None)
    if within is None:
        yield from claim.citations
    else:
        start = None if within.start is None else within.start + within.text.index(words)
        yield Citation(evidence=within.evidence, text=words, start=start)


def _the_assessors_own(spec: ValueSpec, claim: Claim, writer: Writer) -> JsonValue:
    """Where no parser knows the words. Text and addresses are never a model's to spell."""
    normal = (claim.normal or "").strip()
    if spec.type == "boolean" and not normal:  # The verdict is then the answer.
        answers: dict[str, JsonValue] = {State.SUFFICIENT: True, State.NEGATIVE: False}
        return None if spec.equals is False else answers.get(claim.state.strip().lower())
    if not normal or spec.type in ("text", "email", "phone", "url"):
        return None
    if spec.type == "duration":
        with suppress(ValueError):
            return normal if limits.magnitude("duration", normal) >= 0 else None
    if spec.type == "date" and claim.words and normal.partition(" ")[2] == claim.words.strip():
        return parse(spec, normal, writer)  # "Next" or "last", and then the writer's own words.
    return parse(spec, normal, Writer("en", "en-US", writer.at))
