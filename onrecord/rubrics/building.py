"""Nodes to a rubric.

The schema's own annotations say what each value should be, so a new field needs no code here, and
`no` is a boolean or a word according to where it stands. Each value is validated where it was
typed, which is what gives every problem its line.
"""

import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import timedelta
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, JsonValue, TypeAdapter, ValidationError

from onrecord.rubrics import scalars
from onrecord.rubrics.coherence import check_check, check_criteria, check_hours
from onrecord.rubrics.nodes import Fields, Items, Node, Problems, Scalar, excerpt
from onrecord.rubrics.phrasing import Place, intended_key, keys_of, remedy, unknown_key
from onrecord.rubrics.schema import (
    Action,
    CallTool,
    Check,
    Criterion,
    Hours,
    Rubric,
    SendMessage,
    ValueSpec,
    Variant,
)
from onrecord.rubrics.yaml_slips import QUOTE_IT
from onrecord.tables.reading import fold

# Names cannot hold a "#", so one that follows them is a comment.
_NAME_KEYS = ("id", "name", "tool", "default_variant")


class _Reported(Exception):
    """A value is unusable, and `Problems` has been told why."""


def build_rubric(root: Node, problems: Problems) -> Rubric:
    if not isinstance(root, Fields):
        problems.stop(root.line, 'this is not a rubric; one has a "name:" line and "criteria:"')
    check_criteria(root, problems)
    # Editors find a JSON file's schema by this key.
    root = Fields(root.line, tuple(pair for pair in root.pairs if pair[0].text != "$schema"))
    with suppress(_Reported):
        rubric: Rubric = _Builder(problems).value(root, Rubric, Place())
        if not problems:
            return rubric
    raise problems.error()


class _Builder:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems

    def value(self, node: Node, kind: Any, place: Place) -> Any:
        origin, parts = get_origin(kind), get_args(kind)
        if kind is JsonValue:
            return self._json(node, place)
        if kind == Action:
            return self._action(node, place)
        if origin is Annotated:
            value = self.value(node, parts[0], place)
            try:
                return _adapter(kind).validate_python(value)
            except ValidationError as error:
                raise self._refuse(node, place, remedy(error.errors()[0], place, value)) from None
        if origin in (Union, UnionType):
            if isinstance(node, Scalar) and node.is_null:
                self._scalar(node, place, scalars.refuse_cut)
                return None
            kinds = [each for each in parts if each is not NoneType]
            # Where one text or several lines may stand, as for `closing`, the lines come last.
            return self.value(node, kinds[0 if isinstance(node, Scalar) else -1], place)
        if origin is tuple:
            return self._tuple(node, parts[0], place)
        if origin is dict:
            return self._dict(node, parts[0], parts[1], place)
        if origin is None and issubclass(kind, BaseModel):
            return self._model(node, kind, place)
        return self._scalar(node, place, lambda scalar: _convert(scalar, kind, place))

    def _refuse(self, node: Node, place: Place, way_out: str) -> _Reported:
        self._problems.add(node.line, f"{place.has(node)}; {way_out}")
        return _Reported()

    def _scalar(self, node: Node, place: Place, convert: Callable[[Scalar], object]) -> object:
        if not isinstance(node, Scalar):
            raise self._refuse(node, place, f"give one value, and if it is text, {QUOTE_IT}")
        try:
            return convert(node)
        except ValueError as error:
            raise self._refuse(node, place, str(error)) from None

    def _each(self, parts: list[tuple[Node, Any, Place]]) -> list[Any]:
        values = []
        for part in parts:
            with suppress(_Reported):
                values.append(self.value(*part))
        if len(values) < len(parts):
            raise _Reported
        return values

    def _tuple(self, node: Node, kind: Any, place: Place) -> tuple[Any, ...]:
        is_part = kind in (Criterion, Variant)
        match node:
            case Items():
                items = node.items
            case Scalar() if node.is_null and kind == Action:
                raise self._refuse(node, place, "name an action, or write [] to permit none")
            case Scalar() if node.is_null:
                items = ()
            case Scalar() if (
                kind == Action or get_origin(kind) is Literal or place.key == "hours.holidays"
            ):
                words = filter(str.strip, re.split(r"[,;|\n]", node.text))
                items = tuple(Scalar(node.line, word.strip(), "quoted") for word in words)
            case Scalar() if place.keys[:1] == ("translations",) and place.keys[-1] == "options":
                words = filter(
                    str.strip, re.split(r"[;\n]" if ";" in node.text else r"[,\n]", node.text)
                )
                items = tuple(Scalar(node.line, word.strip(), "quoted") for word in words)
            case Scalar() if not is_part and re.search("[,;]", node.text):
                raise self._refuse(node, place, 'write a list, such as [Ana, Ben] or ["Lee, Ana"]')
            case _ if is_part and not (isinstance(node, Fields) and node.get("id")):
                raise self._refuse(node, place, 'it is a list, so start each entry with "- id:"')
            case _:
                items = (node,)
        places = [_owner(kind, item) if is_part else place for item in items]
        return tuple(self._each([(item, kind, at) for item, at in zip(items, places, strict=True)]))

    def _dict(self, node: Node, key_kind: Any, kind: Any, place: Place) -> dict[Any, Any]:
        if isinstance(node, Scalar) and node.is_null:
            return {}
        if not isinstance(node, Fields):
            example = {"levels": "1: Not shown", "actions": "weak: ask"}.get(place.key, "a: b")
            raise self._refuse(node, place, f'it needs lines under it such as "{example}"')
        found = {}
        lines: dict[Hashable, int] = {}
        key_place = Place(place.label, ("the key",))
        for key, value in node.pairs:
            with suppress(_Reported):
                name = self.value(Scalar(key.line, key.text, "quoted"), key_kind, key_place)
                if self._is_first(key, name, lines, place):
                    found[name] = self.value(value, kind, place / key.text)
        if len(found) < len(node.pairs):
            raise _Reported
        return dict(sorted(found.items())) if place.key == "levels" else found

    def _is_first(self, key: Scalar, name: Hashable, seen: dict[Any, int], place: Place) -> bool:
        if name not in seen:
            seen[name] = key.line
            return True
        hint = ', or start a new entry with "- "' if name == "id" else ""
        self._problems.add(
            key.line,
            f'{place.label} has "{excerpt(key.text)}" twice, here and on line {seen[name]}; '
            f"keep one{hint}",
        )
        return False

    def _json(self, node: Node, place: Place) -> object:
        match node:
            case Items():
                return self._each([(item, JsonValue, place) for item in node.items])
            case Fields():
                return self._dict(node, str, JsonValue, place)
            case Scalar():
                keep = place.keys[0] != "check"
                return self._scalar(
                    node, place, lambda it: scalars.json_value(it, keep_digits=keep)
                )

    def _action(self, node: Node, place: Place) -> object:
        if not isinstance(node, Fields):
            return self.value(node, get_args(Action)[0], place)
        is_message = any(intended_key(key.text, SendMessage) for key, _ in node.pairs)
        return self._model(node, SendMessage if is_message else CallTool, place)

    def _model(self, node: Node, model: type[BaseModel], place: Place) -> BaseModel:
        keys = keys_of(model)
        if isinstance(node, Scalar) and node.is_null and place.keys:
            node = Fields(node.line, ())
        if model is ValueSpec and isinstance(node, Scalar):  # `value: date` needs no more.
            node = Fields(node.line, ((Scalar(node.line, "type", "quoted"), node),))
        if not isinstance(node, Fields):
            examples = " and ".join(f'"{key}:"' for key in list(keys)[:2])
            raise self._refuse(node, place, f"it needs lines such as {examples}")
        spellings = {fold(each): key for key, name in keys.items() for each in (key, name)}
        values = {}
        lines: dict[str, int] = {}
        intended = set()
        for typed, value in node.pairs:
            if (key := spellings.get(fold(typed.text))) is None:
                intended.add(intended_key(typed.text, model))
                self._problems.add(
                    typed.line,
                    f'{place.label} has an unknown key "{excerpt(typed.text)}"; '
                    f"{unknown_key(typed.text, model)}",
                )
            elif self._is_first(typed, key, lines, place):
                with suppress(_Reported):
                    values[key] = self.value(value, _hints(model)[keys[key]], place / key)
        missing = [k for k in keys if model.model_fields[keys[k]].is_required() and k not in lines]
        for key in missing:
            if key not in intended:
                self._problems.add(node.line, f'{place.label} has no "{key}"; add one')
        # Rules that span fields would only echo the problems above.
        if missing or len(values) < len(lines) or intended - {None}:
            raise _Reported
        return self._validated(node, model, values, lines, place)

    def _validated(
        self,
        node: Fields,
        model: type[BaseModel],
        values: dict[str, object],
        lines: dict[str, int],
        place: Place,
    ) -> BaseModel:
        try:
            built = model.model_validate(values)
        except ValidationError as error:
            problem = remedy(error.errors()[0], place, None)
            # `check_criteria` reports repeated ids, at their own lines.
            if not ("used twice" in problem and self._problems):
                words = re.findall(r"\w+", problem.replace('"ask"', "actions"))
                line = next((lines[word] for word in words if word in lines), node.line)
                self._problems.add(line, f"in {place.label}, {problem}")
            raise _Reported from None
        if isinstance(built, Check):
            check_check(built, node, place, self._problems)
        if isinstance(built, Hours):
            check_hours(built, node, place, self._problems)
        return built


def _convert(scalar: Scalar, kind: Any, place: Place) -> object:
    if kind is str:
        if place.keys[-1] not in _NAME_KEYS:
            scalars.refuse_cut(scalar)
        if scalar.style == "literal" and scalar.is_null:
            raise ValueError("fill it in")
        text = scalars.prose(scalar)
        return text.strip() if place.key in _NAME_KEYS else text
    if kind is bool:
        return scalars.boolean(scalar.text)
    if kind is int:
        return scalars.whole_number(scalar.text)
    if kind is float:
        return scalars.number(scalar.text)
    if kind is timedelta:
        return re.sub(r"(?<=\d),(?=\d{1,2}(?!\d))", ".", scalar.text)
    is_enum = isinstance(kind, type) and issubclass(kind, StrEnum)
    return scalars.choice(scalar.text, list(kind) if is_enum else get_args(kind))


def _owner(kind: type[BaseModel], node: Node) -> Place:
    noun = kind.__name__.lower()
    id = node.get("id") if isinstance(node, Fields) else None
    if isinstance(id, Scalar) and id.text:
        return Place(f'{noun} "{excerpt(id.text)}"')
    return Place(f"a {noun}")


@cache
def _hints(model: type[BaseModel]) -> dict[str, Any]:
    return get_type_hints(model, include_extras=True)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
