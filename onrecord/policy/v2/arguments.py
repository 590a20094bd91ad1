"""A tool's arguments come from the rubric, the caller's context and the case's values."""

import json
import re
from collections.abc import Iterator

from pydantic import JsonValue

from onrecord.policy.state import CaseState
from onrecord.policy.v1 import arguments
from onrecord.rubrics.schema import CallTool, Rubric

_FIELD = re.compile(r"\{(\w[\w.-]*)\}")
"""Wider than the name of a context's field, since an id may be `start-date`."""


def for_call(state: CaseState, call: CallTool) -> dict[str, JsonValue]:
    """Text that is just `{id}` keeps the value's type. The caller's context wins."""
    known: dict[str, JsonValue] = {**state.values, **state.terms.context}

    def fill(given: JsonValue) -> JsonValue:
        if isinstance(given, list):
            return [fill(each) for each in given]
        if isinstance(given, dict):
            return {name: fill(each) for name, each in given.items()}
        if not isinstance(given, str):
            return given
        if whole := _FIELD.fullmatch(given):
            return known.get(whole[1], given)
        return _FIELD.sub(lambda field: _as_text(known.get(field[1], field[0])), given)

    return {name: fill(each) for name, each in call.arguments.items()}


def context_needed(rubric: Rubric) -> set[str]:
    return arguments.context_needed(rubric) - _valued(rubric)


def lacking_a_value(state: CaseState) -> Iterator[str]:
    """The digests of the calls that cannot be made yet."""
    wanted = _valued(state.rubric) | arguments.context_needed(state.rubric)
    lacking = wanted - {*state.terms.context, *state.values}
    for call in state.rubric.tool_calls:
        if lacking.intersection(_FIELD.findall(json.dumps(call.arguments, ensure_ascii=False))):
            yield call.sha256()


def _valued(rubric: Rubric) -> set[str]:
    variants = (None, *(each.id for each in rubric.variants))
    return {c.id for variant in variants for c in rubric.criteria_for(variant) if c.value}


def _as_text(value: JsonValue) -> str:
    match value:
        case str():
            return value
        case list():
            return ", ".join(map(_as_text, value))
        case {"amount": amount, "currency": currency}:
            return f"{amount} {currency or ''}".strip()
        case _:
            return json.dumps(value)
