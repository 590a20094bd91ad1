"""Turns what a person typed into a whole correction: a state, with its level and its value."""

from contextlib import suppress
from datetime import datetime

from pydantic import JsonValue

from onrecord.errors import InputError
from onrecord.policy.messages import Correct
from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import MAX_QUOTE_LENGTH, SCORED
from onrecord.policy.versions import policy_of
from onrecord.rubrics import limits
from onrecord.rubrics.schema import Criterion, State, ValueSpec
from onrecord.values.reading import parse
from onrecord.values.writer import Ambiguous, Writer

STATES = tuple(each for each in State if each is not State.UNASSESSED)
_FORMS = {
    "integer": "a whole number",
    "number": "a number, such as 1500.5",
    "money": "an amount, such as 38000 GBP",
    "date": "a date, such as 2031-05-03",
    "time": "a time, such as 17:30",
    "duration": "a length of time, such as 8 months",
    "boolean": "yes or no",
    "email": "an email address",
    "phone": "a phone number with its country code",
    "url": "a web address",
}


def correction(
    case: CaseState,
    id: str,
    *,
    state: str | None,
    score: float | None,
    value: JsonValue,
    by: str,
    reason: str,
    now: datetime,
) -> Correct:
    """A value or a level gives the state, as it would for an assessor, unless one is named."""
    criterion = next((each for each in case.criteria if each.id == id), None)
    if criterion is None:
        known = ", ".join(each.id for each in case.criteria) or "none yet"
        raise InputError(f"no criterion {id[:100]!r} applies to this case; those that do: {known}")
    if score is not None:
        _check_level(criterion, score)
    read = None if value is None else _read(case, criterion, value, now)
    found = _named(state) if state else _implied(case, criterion, score, read, now)
    if found not in SCORED and (score is not None or read is not None):
        raise InputError(f"a verdict of {found} has no level and no value; leave one of them out")
    if found is State.SUFFICIENT and criterion.value and read is None and id not in case.values:
        raise InputError(f"{id} is sufficient only with a value; give the value")
    level = _level(case, criterion, found, score)
    return Correct(criterion=id, state=found, score=level, value=read, by=by, reason=reason)


def form(spec: ValueSpec) -> str:
    """What to type for a value of this kind."""
    if spec.options:
        many = "any of these, with commas between" if spec.type == "choices" else "one of these"
        return f"{many}: {', '.join(spec.options)}"
    if spec.type == "money" and spec.currency:
        return f"an amount, such as 38000 {spec.currency}"
    return _FORMS.get(spec.type) or (
        f"text that matches {spec.pattern}" if spec.pattern else "the words"
    )


def _named(state: str) -> State:
    typed = "_".join(state.lower().replace("-", " ").split())
    if typed not in STATES:
        raise InputError(f"a corrected state is one of {', '.join(STATES)}")
    return State(typed)


def _implied(
    case: CaseState, criterion: Criterion, score: float | None, value: JsonValue, now: datetime
) -> State:
    if score is None and value is None:
        raise InputError("a correction needs a value, a state or a level")
    policy = policy_of(case)
    value = case.values.get(criterion.id) if value is None else value
    # A mended date is held against the day on which the respondent gave it.
    before = case.verdict(criterion.id).value
    today = (before and before.written_on) or now.date()
    is_within = policy.is_within_limits
    if (
        criterion.value
        and is_within
        and value is not None
        and not is_within(criterion.value, value, today)
    ):
        return State.NEGATIVE
    return State.WEAK if score is not None and score < policy.bar(criterion) else State.SUFFICIENT


def _check_level(criterion: Criterion, score: float) -> None:
    if not (levels := criterion.levels):
        raise InputError(f"{criterion.id} has no levels; give a state")
    if not min(levels) <= score <= max(levels):
        raise InputError(f"the levels of {criterion.id} run from {min(levels)} to {max(levels)}")


def _level(
    case: CaseState, criterion: Criterion, state: State, given: float | None
) -> float | None:
    """With none given, the level stays if it fits the state, and is otherwise the nearest one."""
    if not criterion.levels or state not in SCORED:
        return None
    bar, lowest = policy_of(case).bar(criterion), min(criterion.levels)
    if given is not None:
        if (given >= bar) != (state is State.SUFFICIENT):
            raise InputError(
                f"level {given:g} does not go with {state}: {criterion.id} is sufficient from "
                f"level {bar}"
            )
        return given
    before = case.verdict(criterion.id)
    if before.state is state and before.score is not None:
        return before.score
    under = max(each for each in criterion.levels if each < bar)
    return {State.SUFFICIENT: bar, State.WEAK: under}.get(state, lowest)


def _read(case: CaseState, criterion: Criterion, given: JsonValue, now: datetime) -> JsonValue:
    """Takes words, as a respondent would write them, or the JSON that a case gives back."""
    spec, rubric = criterion.value, case.rubric
    if spec is None or policy_of(case).is_within_limits is None:
        raise InputError(f"{criterion.id} has no value; give a state")
    words = _as_words(given).strip()
    if len(words) > MAX_QUOTE_LENGTH:
        raise InputError(f"a value can have at most {MAX_QUOTE_LENGTH:,} characters")
    if spec.type == "duration":
        with suppress(ValueError):
            if limits.magnitude("duration", words) >= 0:
                return words
    locale = rubric.locale if isinstance(given, str) else "en-US"
    try:
        found = parse(spec, words, Writer(rubric.language, locale, now)) if words else None
    except Ambiguous:
        raise InputError(f"that can be read in two ways; give {form(spec)}") from None
    if found is None:
        raise InputError(f"that is no value for {criterion.id}; give {form(spec)}")
    return found


def _as_words(given: JsonValue) -> str:
    match given:
        case bool():
            return "yes" if given else "no"
        case list():
            return ", ".join(map(_as_words, given))
        case dict():
            return f"{given.get('amount')} {given.get('currency') or ''}"
        case _:
            return str(given)
