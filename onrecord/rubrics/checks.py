"""Find out at loading, not in the middle of a case, that a check cannot run."""

import math
import re
from collections.abc import Iterator, Sequence

import regex
from pydantic import JsonValue

from onrecord.rubrics.nodes import excerpt

_REPEAT = re.compile(r"(\)?)\{([0-9]{1,30})(?:,[0-9]*)?\}")
_MAX_REPEATS = 100_000

Trail = Sequence[str | int]


def pattern_problem(pattern: str) -> str | None:
    if not pattern:
        return "an empty pattern matches everything, so write one"
    if "\b" in pattern:
        return "inside double quotes \\b is a backspace, so use single quotes (') or write \\\\b"
    # `regex` writes out each counted repeat when it compiles, so (a{9999}){9999} fills memory.
    repeats = [(group, max(1, int(count))) for group, count in _REPEAT.findall(pattern)]
    innermost = max((count for group, count in repeats if not group), default=1)
    if innermost * math.prod(count for group, count in repeats if group) > _MAX_REPEATS:
        return f"it repeats something more than {_MAX_REPEATS:,} times, so use + instead"
    try:
        regex.compile(pattern)
    except Exception as error:  # Besides its own error, it raises ValueError, KeyError and more.
        return (
            f"it is not a valid regular expression ({excerpt(str(error))}), so correct it, "
            "or put \\ before a sign that is meant literally"
        )
    return None


def schema_problems(schema: dict[str, JsonValue]) -> Iterator[tuple[Trail, str]]:
    """The keys that lead to each problem, and the problem."""
    # These take longer to import than most rubrics take to load.
    from jsonschema import Draft202012Validator, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    if not isinstance(schema.get("$schema", ""), str):
        yield ["$schema"], "it must be the address of a JSON Schema draft"
        return
    draft = validators.validator_for(schema, default=Draft202012Validator)
    meta = draft(draft.META_SCHEMA, format_checker=draft.FORMAT_CHECKER)
    errors = [best_match([each]) for each in meta.iter_errors(schema)]
    for error in errors:
        yield list(error.absolute_path), f"JSON Schema does not allow that: {error.message[:200]}"
    if errors:
        return
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    for trail, reference in _references(schema, []):
        try:
            resolver.lookup(reference)
        except (Unresolvable, ValueError, TypeError, AttributeError):
            yield trail, "a reference must point to a part of this schema, such as #/$defs/name"


def _references(value: JsonValue, trail: Trail) -> Iterator[tuple[Trail, str]]:
    if isinstance(value, list):
        for index, each in enumerate(value):
            yield from _references(each, [*trail, index])
    elif isinstance(value, dict):
        for key, each in value.items():
            if key == "$ref" and isinstance(each, str):
                yield [*trail, key], each
            elif key not in ("const", "enum", "default", "examples"):
                yield from _references(each, [*trail, key])
