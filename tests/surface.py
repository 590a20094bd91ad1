"""The public surface as the code has it, and as `surface.txt` promises it.

Before a release, `python -m tests.surface` adds what is new to the promise. It removes nothing.

Each line is a subject and its words. A subject that begins with `takes` lists inputs: `@0` is a
position, and `?` marks one that can be left out. One that begins with `has` lists names, fields
or values. A protocol `takes` its methods, because a new one would break those who implement it.

A model goes by its class name alone, because the module that holds it is internal and may move.
So two lines may share a subject, and each is kept if some model of that name keeps all of it.
"""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import is_dataclass, replace
from datetime import UTC, datetime
from enum import Enum
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Literal, Protocol, get_args, get_origin, get_type_hints

from fastapi.dependencies.utils import get_flat_params
from pydantic import BaseModel
from typer.main import get_command

import onrecord
from onrecord import Checkpointed, Client, Plugin, Settings, errors, helpdesk, testing
from onrecord.activities import checkpoints
from onrecord.activities.notices import compose
from onrecord.cli import app, batch, main
from onrecord.client import rosters
from onrecord.evals.report import Report
from onrecord.lookback.bundles import read_bundle
from onrecord.lookback.replay import Replay
from onrecord.outbound.webhook import payload_of
from onrecord.record.backup import Restoration
from onrecord.record.bundle import Bundle
from onrecord.web import api, codec, health, hooks, openapi
from onrecord.workers.diagnosis.findings import Finding
from onrecord.workers.stack import StackStatus
from onrecord.workflows import interface
from tests.released.written import TABLES

PROMISE = Path(__file__).with_name("surface.txt")
RELEASED = Path(__file__).with_name("released")
BUNDLES = ("format-1/investigation", "format-1/escalated", "release-2/bundles/conversation")
# No method returns what `status`, `doctor`, `eval` and `keys restore` print.
PRINTED = (StackStatus, Finding, Report, Restoration)
# The methods that the docs offer on results, beside their fields.
METHODS = ("Handoff.markdown", "LabelledSet.write", "Passage.quotable")
# Fields of public types that onrecord fills in for its own use.
INTERNAL = ("Subject.former_id", "Subject.titled", "Claim.reading", "ActClaim.until")
# The keys within these are the user's own names.
_USERS_OWN = ("context", "arguments", "states", "levels", "values")

Line = tuple[str, list[str]]
Lines = Iterator[Line]


def promised() -> list[Line]:
    lines = (line.partition(":") for line in PROMISE.read_text().splitlines())
    return [(subject, words.split()) for subject, _, words in lines]


def present() -> list[Line]:
    commands = _commands(get_command(app), "onrecord")
    lines = sorted([*_python(), *commands, *_printed(), *_routes(), *_notices(), *_deployed()])
    return [line for line, _ in groupby(lines)]


def broken(then: list[Line], now: list[Line]) -> list[str]:
    """What a program that was written against `then` would trip over."""
    found = []
    for subject, old in then:
        namesakes = (_changes(subject, old, new) for name, new in now if name == subject)
        found += min(namesakes, key=len, default=[f"{subject}: gone"])
    return found


def _changes(subject: str, old: list[str], new: list[str]) -> list[str]:
    found = [f"{subject}: lost {word}" for word in old if not {word, f"{word}?"} & set(new)]
    if subject.startswith("takes "):
        found += [f"{subject}: needs {w}" for w in new if not w.endswith("?") and w not in old]
    return found


def client_methods() -> list[str]:
    return [name for name in dir(Client) if not name.startswith("_")]


def error_names() -> list[str]:
    return [name for name in vars(errors) if not name.startswith("_")]


def _python() -> Lines:
    for name in error_names():
        yield _bases(getattr(errors, name))
    calls = {f"Client.{name}": getattr(Client, name) for name in client_methods()}
    calls |= {"Plugin.load": Plugin.load, "Settings.load": Settings.load}
    calls |= {name: attrgetter(name)(onrecord) for name in METHODS}
    for module in (onrecord, helpdesk, testing):
        yield f"has {module.__name__}", module.__all__
        for name in module.__all__:
            value = getattr(module, name)
            yield from _fields(value)
            if inspect.isfunction(value) or is_dataclass(value):
                calls[name] = value
            elif issubclass(value, Exception) and name not in error_names():
                yield _bases(value)
                calls[name] = value.__init__
            elif (is_protocol := Protocol in value.__bases__) or module is testing:
                members = [each for each in vars(value) if not each.startswith("_")]
                yield f"{'takes' if is_protocol else 'has'} {name}", members
                for each in members:
                    if callable(member := getattr(value, each)):
                        calls[f"{name}.{each}"] = member
    calls["ScriptedAssessor"] = testing.ScriptedAssessor.__init__
    yield "has attributes of ScriptedAssessor", list(vars(testing.ScriptedAssessor()))
    for name, call in calls.items():
        given = [
            each for each in inspect.signature(call).parameters.values() if each.name != "self"
        ]
        yield f"takes {name}", [_parameter(place, each) for place, each in enumerate(given)]
        hints = get_type_hints(call, localns={"Replay": Replay})
        yield from _fields(hints.get("return"))
        for argument, hint in hints.items():
            yield from _values(f"{name}.{argument}", hint)


def _bases(error: type) -> Line:
    return f"has bases of {error.__name__}", [each.__name__ for each in error.__mro__[1:-2]]


def _parameter(place: int, parameter: inspect.Parameter) -> str:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return str(parameter).partition(":")[0] + "?"
    position = None if parameter.kind is parameter.KEYWORD_ONLY else place
    return _input(parameter.name, parameter.default is parameter.empty, position)


def _input(name: str, required: bool, position: int | None = None) -> str:
    return name + ("" if position is None else f"@{position}") + ("" if required else "?")


def _values(subject: str, kind: object) -> Lines:
    """Of every `Literal` that this type holds, short of the next model."""

    def literals(kind: object) -> Iterator[str]:
        for each in get_args(kind):
            yield from [str(each)] if get_origin(kind) is Literal else literals(each)

    if values := list(dict.fromkeys(literals(kind))):
        yield f"has values of {subject}", values


def _fields(kind: object, within: tuple[type, ...] = ()) -> Lines:
    """Of every model that this type holds, however deep."""
    for each in get_args(kind):
        yield from _fields(each, within)
    if not isinstance(kind, type) or kind in within:
        return
    subject = kind.__name__
    if issubclass(kind, Enum):
        yield f"has {subject}", [each.value for each in kind]
    elif issubclass(kind, BaseModel):
        fields = {field.alias or name: field for name, field in kind.model_fields.items()}
        fields = {name: f for name, f in fields.items() if f"{subject}.{name}" not in INTERNAL}
        if kind.model_config.get("extra") == "forbid":  # A request's body, a rubric or settings.
            yield f"takes {subject}", [_input(n, f.is_required()) for n, f in fields.items()]
        else:
            yield f"has {subject}", list(fields)
        for name, field in fields.items():
            yield from _values(f"{subject}.{name}", field.annotation)
            yield from _fields(field.annotation, (*within, kind))


def _commands(command, name: str) -> Lines:
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    words = [_input("", each.required, place) for place, each in enumerate(arguments)]
    for each in command.params:
        if each not in arguments:
            words += [_input(flag, each.required) for flag in (*each.opts, *each.secondary_opts)]
    yield f"takes {name}", words
    if function := command.callback and inspect.unwrap(command.callback):
        for argument, hint in get_type_hints(function).items():
            yield from _values(f"{name} {argument}", hint)
        if keys := _keys(function):
            yield f"has JSON of {name}", keys
    for word, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{name} {word}")


def _keys(function) -> list[str]:
    """The JSON keys that a command writes out itself, or through functions of its module."""
    keys, pending = [], [function]
    for each in pending:
        tree = ast.parse(inspect.getsource(each).strip())
        names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
        for called in map(each.__globals__.get, dict.fromkeys(names)):
            is_ours = inspect.isfunction(called) and called.__module__ == each.__module__
            pending += [called] if is_ours and called not in pending else []
        for node in ast.walk(tree):
            match node:
                case (
                    ast.Call(func=ast.Name(id="print_json" | "_report"), args=[value, *_])
                    | ast.Return(value=ast.Dict() as value)
                ):
                    dicts = (part for part in ast.walk(value) if isinstance(part, ast.Dict))
                    keys += [k.value for d in dicts for k in d.keys if isinstance(k, ast.Constant)]
    return list(dict.fromkeys(keys))


def _printed() -> Lines:
    yield "has JSON of an error", _keys(main)
    yield "has JSON of a batch's row", _keys(batch._as_json)
    for model in PRINTED:
        yield from _fields(model)


def _deployed() -> Lines:
    """What configuration files, queries in Temporal and readers of a table rely on."""
    for section, kinds in TABLES.items():
        yield f"has kinds of {section}", list(kinds)
        for table in kinds.values():
            yield from _fields(table)
    keys = (interface.RUBRIC, interface.STATUS, interface.OUTCOME)
    yield "has search attributes", [each.name for each in keys]
    yield "has columns of invitations", [f"{n}@{place}" for place, n in enumerate(rosters.COLUMNS)]


def _notices() -> Lines:
    """The webhook's body for each kind of notice, as these cases would send it now."""
    paths: dict[str, set[str]] = {}
    for name in BUNDLES:
        with Bundle.open(RELEASED / f"{name}.zip") as bundle:
            record = read_bundle(bundle)
            for moment in record.moments():
                for kind in record.policy.notices_for(moment.after, moment.event):
                    body = payload_of(compose(replace(record, state=moment.after), kind, None))
                    paths.setdefault(body["type"], set()).update(_paths(body))
    checkpoint = Checkpointed.model_construct(number=1, size=1, note="", at=datetime.now(UTC))
    paths["onrecord.checkpoint"] = set(_paths(payload_of(checkpoints._notice(checkpoint))))
    for kind, found in paths.items():
        yield f"has notice {kind}", sorted(found)


def _paths(value: object, at: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _paths(each, at)
    elif isinstance(value, dict):
        for key, each in value.items():
            yield at + key
            if key not in _USERS_OWN:
                yield from _paths(each, f"{at}{key}.")


def _routes() -> Lines:
    routers = [("/v1", each) for each in api.routers]
    for prefix, router in [
        *routers,
        *(("", each.router) for each in (codec, health, hooks, openapi)),
    ]:
        for route in router.routes:
            (method,) = route.methods
            subject = f"{method} {prefix}{route.path_format}"
            given = get_flat_params(route.dependant)
            words = [_input(each.alias, each.field_info.is_required()) for each in given]
            for each in given:
                yield from _values(f"{subject} {each.alias}", each.field_info.annotation)
            for body in route.dependant.body_params:
                fields = body.field_info.annotation.model_fields
                words += [_input(f"body.{n}", f.is_required()) for n, f in fields.items()]
                for name, field in fields.items():
                    yield from _values(f"{subject} body.{name}", field.annotation)
                    yield from _fields(field.annotation)
            yield f"takes {subject}", list(dict.fromkeys(words))
            yield from _fields(route.response_model)


if __name__ == "__main__":
    if problems := broken(promised(), surface := present()):
        raise SystemExit("\n".join(problems))
    PROMISE.write_text("".join(f"{' '.join([f'{k}:', *v])}\n" for k, v in surface))
