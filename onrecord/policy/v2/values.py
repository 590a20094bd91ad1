"""No quote, no value. The assessor points at words, and a value's limits decide the verdict."""

import re
from datetime import date

from pydantic import JsonValue

from onrecord.policy.state import CaseState
from onrecord.policy.v1 import defaults
from onrecord.policy.v2 import words
from onrecord.policy.verdicts import MAX_QUOTES, SCORED, Quote, Value, Verdict
from onrecord.rubrics import limits
from onrecord.rubrics.schema import Criterion, State, ValueSpec


def judged(criterion: Criterion, verdict: Verdict, value: Value | None) -> Verdict:
    """Whatever the assessor thought of the words, arithmetic has the last say."""
    spec, levels = criterion.value, criterion.levels
    if spec is None or verdict.state not in SCORED or verdict.conflict:
        return verdict
    if value is None:
        # "I have never worked on a ward" is the opposite of the criterion, and has no value.
        state = State.NEGATIVE if verdict.state is State.NEGATIVE else State.WEAK
        if (score := verdict.score) is not None:
            score = min(score, defaults.bar(criterion) - 1.0)
        return verdict.model_copy(update={"state": state, "score": score})
    state, score = State.SUFFICIENT, verdict.score
    if spec.type == "text" and spec.pattern is None:
        # Any words are text, so reading them as text shows nothing, and the verdict stands.
        if verdict.state is State.NEGATIVE:
            return verdict
        state = verdict.state
    elif not is_within_limits(spec, value.value, value.written_on):
        # A float, as it is once stored, because digests of the state tell 1 from 1.0.
        state, score = State.NEGATIVE, min(map(float, levels), default=None)
    elif has_passed(spec, value):
        state = State.WEAK
        score = None if score is None else float(min(score, defaults.bar(criterion) - 1))
    elif levels and score is not None and score < defaults.bar(criterion):
        state = State.WEAK
    quotes = tuple(dict.fromkeys(filter(None, [value.quote, *verdict.quotes])))[:MAX_QUOTES]
    changes = {"state": state, "score": score, "quotes": quotes, "value": value}
    return verdict.model_copy(update=changes)


def is_within_limits(spec: ValueSpec, value: JsonValue, today: date | None) -> bool:
    if spec.equals is not None:
        return value is spec.equals
    if spec.one_of:
        return any(each in spec.one_of for each in _each(value))
    if spec.min is None and spec.max is None:
        return True
    found = limits.magnitude(spec.type, value)
    is_too_low = spec.min is not None and found < limits.limit(spec.type, spec.min, today)
    return not is_too_low and not (spec.max and found > limits.limit(spec.type, spec.max, today))


def has_passed(spec: ValueSpec | None, value: Value | None) -> bool:
    """A past date for "within 4 weeks" is more likely a slip than a yes or a no."""
    if not (spec and spec.max and limits.is_relative(spec.max)) or spec.min:
        return False
    if value is None or value.written_on is None:
        return False
    today = value.written_on.toordinal()
    looks_ahead = limits.limit("date", spec.max, value.written_on) > today
    # Yesterday in UTC may still be today where they are.
    return looks_ahead and limits.magnitude("date", value.value) < today - 1


def options(state: CaseState, criterion: Criterion) -> tuple[str, ...]:
    spec = criterion.value
    if spec and spec.type == "boolean":
        return words.own(state, "yes"), words.own(state, "no")
    return tuple(state.rubric.option_names(criterion, state.conversation.language))


def picked(state: CaseState, criterion: Criterion, quote: Quote) -> Verdict | None:
    """The verdict for a reply that is just one of the question's options. It needs no model."""
    if criterion.value is None or (found := _picked(state, criterion, quote.text)) is None:
        return None
    verdict = Verdict(state=State.SUFFICIENT, score=max(criterion.levels, default=None))
    return judged(criterion, verdict, Value(value=found, quote=quote, by="respondent"))


def inapplicable(state: CaseState) -> tuple[str, ...]:
    criteria = {each.id: each for each in state.all_criteria}

    def applies(criterion: Criterion) -> bool:
        conditions = criterion.applies_if.items()
        return all(
            applies(criteria[id]) and _is(state.verdict(id), any_of) for id, any_of in conditions
        )

    return tuple(id for id, each in criteria.items() if each.applies_if and not applies(each))


def _is(verdict: Verdict, wanted: tuple[str, ...]) -> bool:
    found = {verdict.state.value}
    for each in _each(verdict.value.value) if verdict.value else ():
        found.add(str(each).casefold())
        if isinstance(each, bool):
            found.add("yes" if each else "no")
    return any(each.casefold() in found for each in wanted)


def _picked(state: CaseState, criterion: Criterion, text: str) -> JsonValue:
    spec, rubric = criterion.value, state.rubric
    assert spec is not None
    if spec.type == "boolean":
        return words.yes_or_no(text)
    # The language may have changed since the buttons were shown. The one in use comes last, to win.
    languages = (*rubric.translations, None, state.conversation.language)
    known = {
        name.casefold(): option
        for language in languages
        for name, option in rubric.option_names(criterion, language).items()
    }
    text = text.strip().casefold()
    if one := known.get(text) or known.get(text.rstrip(".!")):
        return [one] if spec.type == "choices" else one
    for between in (
        ("\n", "[,;\n]") if spec.type == "choices" else ()
    ):  # An option may have a comma.
        if all(several := [known.get(each.strip()) for each in re.split(between, text)]):
            return [each for each in spec.options if each in several]
    return None


def _each(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else [value]
