"""A tool's arguments come from the rubric and the caller's context, never from a model."""

import re
from collections.abc import Iterator, Mapping

from pydantic import JsonValue

from onrecord.policy.state import CaseState
from onrecord.rubrics.schema import CallTool, Rubric

_FIELD = re.compile(r"\{([A-Za-z_]\w*)\}")


def for_call(state: CaseState, call: CallTool) -> dict[str, JsonValue]:
    return fill(call.arguments, state.terms.context)


def context_needed(rubric: Rubric) -> set[str]:
    """The fields that a case must be started with."""
    return {name for call in rubric.tool_calls for name in fields(call.arguments)}


def fill(arguments: Mapping[str, JsonValue], context: Mapping[str, str]) -> dict[str, JsonValue]:
    return {name: _fill(value, context) for name, value in arguments.items()}


def fields(value: JsonValue) -> Iterator[str]:
    """The names of the context's fields that `value` needs."""
    if isinstance(value, str):
        yield from _FIELD.findall(value)
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from fields(each)


def _fill(value: JsonValue, context: Mapping[str, str]) -> JsonValue:
    if isinstance(value, str):
        return _FIELD.sub(lambda field: context[field[1]], value)
    if isinstance(value, list):
        return [_fill(each, context) for each in value]
    return fill(value, context) if isinstance(value, dict) else value
