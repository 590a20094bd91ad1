"""What differs between two harnesses, as changes that can be made or undone one at a time."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from onrecord.frozen import Frozen
from onrecord.gate.report import Change
from onrecord.rubrics.schema import Rubric

_LISTS = ("criteria", "variants")
_WHOLE = ("levels", "check", "examples", "translations", "closing")
_WORDS = {"title", "description", "opening_question", "text", "question", "when", "approvers"}
_WORDS |= {"help", "why", "example", "greeting", "documents", "faq"}

Tree = dict[str, Any]
"""A harness as JSON, with criteria and variants keyed by id."""


class Harness(Frozen):
    """Everything that one side of a comparison runs under."""

    rubric: Rubric
    model: str | None = None
    prompt: str | None = None
    policy: int | None = None
    """By default, each case's own."""
    tools: dict[str, Literal["withdrawn", "irreversible"]] = {}


@dataclass(frozen=True)
class Edit:
    change: Change
    criterion: str | None
    alone: Harness | None
    """The baseline with only this change, if that is a valid rubric."""
    undone: Harness | None
    """The candidate without it."""


def edits(baseline: Harness, candidate: Harness, most: int) -> list[Edit]:
    """Beyond `most` changes, none gets a harness of its own."""
    old, new = _tree(baseline), _tree(candidate)
    paths = list(_differences(old, new, ()))
    apart = 1 < len(paths) <= most
    return [
        Edit(
            change=_describe(path, _at(old, path), _at(new, path)),
            criterion=_criterion(path),
            alone=_with(old, path, _at(new, path)) if apart else None,
            undone=_with(new, path, _at(old, path)) if apart else None,
        )
        for path in paths
    ]


def _tree(harness: Harness) -> Tree:
    fields = harness.model_dump(mode="json", by_alias=True)
    return _keyed(fields.pop("rubric")) | fields


def _keyed(part: Tree) -> Tree:
    for name in filter(part.__contains__, _LISTS):
        part[f"order of {name}"] = [each["id"] for each in part[name]]
        part[name] = {each["id"]: _keyed(each) for each in part[name]}
    return part


def _listed(part: Tree) -> Tree:
    for name in filter(part.__contains__, _LISTS):
        ids = dict.fromkeys([*part.pop(f"order of {name}"), *part[name]])
        part[name] = [_listed(part[name][id]) for id in ids if id in part[name]]
    return part


def _differences(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    is_field = bool(path) and not _is_id(path)
    if isinstance(old, dict) and isinstance(new, dict) and not (is_field and path[-1] in _WHOLE):
        for name in old | new:
            yield from _differences(old.get(name), new.get(name), (*path, name))
    elif is_field and path[-1].startswith("order of "):
        if [id for id in old if id in new] != [id for id in new if id in old]:
            yield path
    elif old != new:
        yield path


def _is_id(path: tuple[str, ...]) -> bool:
    """Whether the last step is a name of the user's own, which may be spelt like any field."""
    return len(path) % 2 == 0 and path[-2] in (*_LISTS, "tools")


def _criterion(path: tuple[str, ...]) -> str | None:
    inner = path[2:] if path[0] == "variants" else path
    return inner[1] if len(inner) > 1 and inner[0] == "criteria" else None


def _at(tree: Any, path: tuple[str, ...]) -> Any:
    for name in path:
        tree = tree.get(name)
    return tree


def _with(tree: Tree, path: tuple[str, ...], value: Any) -> Harness | None:
    tree = copy.deepcopy(tree)
    parent = _at(tree, path[:-1])
    parent[path[-1]] = copy.deepcopy(value)
    if value is None:
        del parent[path[-1]]
    rest = {name: tree.pop(name) for name in ("model", "prompt", "policy", "tools") if name in tree}
    try:
        return Harness(rubric=Rubric.model_validate(_listed(tree)), **rest)
    except ValidationError:
        return None


def _describe(path: tuple[str, ...], old: Any, new: Any) -> Change:
    what = ".".join(path)
    if _is_id(path) and path[0] != "tools":
        return Change(what=what, how="removed" if new is None else "added")
    if not _is_id(path) and path[-1] in (*_WORDS, *_WHOLE):
        return Change(what=what, how="changed")
    before, after = _short(old), _short(new)
    return Change(what=what, how="changed" if before == after else f"{before} → {after}")


def _short(value: Any) -> str:
    match value:
        case None:
            return "default"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:g}"
        case list():
            return ", ".join(map(_short, value)) or "none"
        case {"tool": tool}:
            return f"call {tool}"
        case {"message": _}:
            return "send a message"
        case dict():
            given = {name: each for name, each in value.items() if each not in (None, [], {})}
            return ", ".join(f"{name} {_short(each)}" for name, each in given.items())
        case _:
            return str(value)
