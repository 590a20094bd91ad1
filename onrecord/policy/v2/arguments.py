"""A tool's arguments come from the rubric, the caller's context and the case's values."""

import json
from collections.abc import Iterator

from pydantic import JsonValue

from onrecord.policy.state import CaseState
from onrecord.policy.v1 import arguments
from onrecord.rubrics.schema import CallTool, Rubric


def for_call(state: CaseState, call: CallTool) -> dict[str, JsonValue]:
    """An argument that is just `{id}` keeps the value's type. The caller's context wins."""
    context, values = state.terms.context, state.values
    texts = {id: each if isinstance(each, str) else json.dumps(each) for id, each in values.items()}
    whole = {f"{{{id}}}": each for id, each in values.items() if id not in context}
    filled = arguments.fill(call.arguments, texts | context)
    return filled | {
        name: whole[given]
        for name, given in call.arguments.items()
        if isinstance(given, str) and given in whole
    }


def context_needed(rubric: Rubric) -> set[str]:
    variants = (None, *(each.id for each in rubric.variants))
    valued = {c.id for variant in variants for c in rubric.criteria_for(variant) if c.value}
    return arguments.context_needed(rubric) - valued


def lacking_a_value(state: CaseState) -> Iterator[str]:
    """The digests of the calls that cannot be made yet."""
    known = {*state.terms.context, *state.values}
    for call in state.rubric.tool_calls:
        if not known.issuperset(arguments.fields(call.arguments)):
            yield call.sha256()
