"""What a pattern or a JSON Schema finds in one text, and where."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import regex
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from pydantic import JsonValue
from referencing import Registry
from referencing.exceptions import Unresolvable

from onrecord.policy.verdicts import MAX_QUOTES
from onrecord.rubrics.schema import State

PATTERN_SECONDS = 2.0
"""For any text, and as long again for each `_CHARACTERS` of it."""
_CHARACTERS = 2_000_000

_SPACE = re.compile(r"[\s,:]*")
_OPENING = re.compile(r"[\s\ufeff]*(?:```\w*\s*)?")
_DECODER = json.JSONDecoder()


class Finding(NamedTuple):
    state: State
    spans: Sequence[tuple[int, int]]
    reasoning: str


def match_pattern(pattern: str, text: str) -> Finding | None:
    """Raises `TimeoutError` when the pattern backtracks for too long."""
    for match in regex.finditer(pattern, text, timeout=_patience(text), concurrent=True):
        group = "quote" if match.groupdict().get("quote") else 0
        # A pattern made of look-aheads matches no characters, so what follows is cited.
        span = match.span(group) if match[group] else (match.start(), len(text))
        if match[group] or (span[0] < span[1] and not _matches_empty_text(pattern)):
            return Finding(State.SUFFICIENT, [span], "The evidence matches the check's pattern.")
    return None


def _matches_empty_text(pattern: str) -> bool:
    return regex.match(pattern, "", timeout=PATTERN_SECONDS) is not None


def _patience(text: str) -> float:
    return PATTERN_SECONDS * (1 + len(text) / _CHARACTERS)


def match_schema(schema: Mapping[str, JsonValue], text: str) -> Finding | None:
    """`None` when the text is not JSON, is about something else, or only lacks fields."""
    opening = _OPENING.match(text)
    start = opening.end() if opening else 0
    try:
        document, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    if text[end:].strip() not in ("", "```") or not any(map(str.isalnum, text)):
        return None

    named = schema.get("properties")
    fields = [
        name
        for name in (named if isinstance(named, dict) else ())
        if isinstance(document, dict) and name in document
    ]
    # Any JSON at all satisfies `properties`, but an unrelated document proves nothing.
    if named and not fields and not schema.get("required"):
        return None

    errors = _errors(schema, document)
    if (first := next(errors, None)) is None:
        spans = [_locate(text, start, [name]) for name in fields[:MAX_QUOTES]] or [(start, end)]
        return Finding(State.SUFFICIENT, spans, "The JSON satisfies the check's schema.")
    if wrong := list(islice(filter(_is_wrong_value, chain([first], errors)), MAX_QUOTES)):
        spans = [_locate(text, start, list(error.absolute_path)) for error in wrong]
        rules = ", ".join(dict.fromkeys(f"`{error.validator or 'false'}`" for error in wrong))
        return Finding(State.NEGATIVE, spans, f"The JSON breaks the schema's {rules}.")
    return None


def _errors(schema: Mapping[str, JsonValue], document: JsonValue) -> Iterator[ValidationError]:
    dialect = validators.validator_for(schema, default=Draft202012Validator)
    # With `$schema` left in, a `$ref` to the root would switch back to the untimed `pattern`.
    rules = {key: value for key, value in schema.items() if key != "$schema"}
    timed = validators.extend(dialect, {"pattern": _timed_pattern})  # type: ignore[no-untyped-call]
    try:
        dialect.check_schema(rules)
        # An empty registry: the default one fetches any address that a `$ref` names.
        yield from timed(rules, registry=Registry()).iter_errors(document)
    except SchemaError:
        raise ValueError("its schema is not a valid JSON Schema") from None
    except Unresolvable:
        raise ValueError("a $ref points outside its schema, and nothing is fetched") from None
    except (RecursionError, OverflowError):
        raise ValueError("the JSON or its schema is too deep, or a number too large") from None


def _timed_pattern(_: Any, pattern: str, value: object, __: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not regex.search(pattern, value, timeout=_patience(value)):
        yield ValidationError("does not match")


def _is_wrong_value(error: ValidationError) -> bool:
    """Whether the error shows the opposite, as against showing nothing."""
    if error.context:  # `anyOf` or `oneOf`: wrong only if it is wrong under every alternative.
        wrong = {each.relative_schema_path[0] for each in error.context if _is_wrong_value(each)}
        return wrong == {each.relative_schema_path[0] for each in error.context}
    if error.validator in ("required", "dependentRequired", "dependencies", "minProperties"):
        return False
    if error.absolute_path:
        return True
    # At the root, another type or other fields mean that this is some other document.
    if error.validator == "additionalProperties" and isinstance(error.schema, Mapping):
        present = error.instance if isinstance(error.instance, dict) else {}
        return all(name in present for name in error.schema.get("required", ()))
    return error.validator != "type"


def _locate(text: str, at: int, path: Sequence[str | int]) -> tuple[int, int]:
    """The span of the value at `path`, with its key, in the valid JSON that starts at `at`."""
    start = at
    for step in path:
        # Of two members with one key, the parser kept the last.
        start, at = {key: (first, value) for key, first, value in _members(text, at)}[step]
    return start, _DECODER.raw_decode(text, at)[1]


def _members(text: str, at: int) -> Iterator[tuple[str | int, int, int]]:
    """For each member of an object or array: its key, where it starts, and where its value does."""
    is_object, index = text[at] == "{", 0
    at = _skip(text, at + 1)
    while text[at] not in "]}":
        key, start = index, at
        if is_object:
            key, at = _DECODER.raw_decode(text, at)
            at = _skip(text, at)
        yield key, start, at
        at, index = _skip(text, _DECODER.raw_decode(text, at)[1]), index + 1


def _skip(text: str, at: int) -> int:
    match = _SPACE.match(text, at)
    return match.end() if match else at
