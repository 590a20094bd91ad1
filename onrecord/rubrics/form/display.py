"""What the page works out around the controls: shares, bars, and the options that vary."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from onrecord.rubrics.form.controls import CONTROLS, Options
from onrecord.rubrics.form.entries import Entry
from onrecord.rubrics.places import zone_names
from onrecord.rubrics.schema import Criterion


def shares(form: Entry) -> dict[str, tuple[float, float]]:
    """The least and the most of the score that each criterion is, over the variants, by key."""
    found: dict[str, list[float]] = {}
    for own in [each.used("criterion") for each in form.used("variant")] or [[]]:
        weights = {each.key: _weight(each) for each in (*form.used("criterion"), *own)}
        total = sum(weights.values())
        for key, weight in weights.items():
            if weight:
                found.setdefault(key, []).append(weight / total)
    return {key: (min(each), max(each)) for key, each in found.items()}


def _weight(criterion: Entry) -> float:
    with suppress(ValueError):
        weight: float = CONTROLS["criterion"]["weight"].kind.read(criterion.typed["weight"] or "1")
        return max(weight, 0) if criterion.typed["scored"] else 0
    return 0


def whole(typed: str) -> int | None:
    with suppress(ValueError):
        number: int = CONTROLS["level"]["level"].kind.read(typed)
        return number
    return None


def bar(criterion: Entry) -> int | None:
    """The lowest level that is good enough, as things are typed."""
    numbers = [whole(each.typed["level"]) for each in criterion.used("level")]
    levels = dict.fromkeys((each for each in numbers if each is not None), "")
    if len(levels) < 2:
        return None
    chosen = whole(criterion.typed["bar"])
    return Criterion.model_construct(id="", text="", levels=levels, bar=chosen).sufficient_at


def places(form: Entry) -> dict[str, str]:
    """By each field's name, where it is, for a list of problems."""
    found = {}
    for holder in form.walk():
        for entry in (holder, *holder.listed("level")) if holder.part != "level" else ():
            title = holder.title[:50] or f"New {holder.part}"
            owner = f"{title}, " if holder.part in ("criterion", "variant") else ""
            found[entry.field("confirmed")] = title
            for path, control in CONTROLS[entry.part].items():
                found[entry.field(path)] = owner + control.label
    return found


def options(form: Entry, entry: Entry, path: str) -> Options:
    """They always include what is chosen now, or a browser would choose the first in its place."""
    offered, chosen = CONTROLS[entry.part][path].options, entry.typed[path]
    if path == "if":
        offered = (("", "Always"), *_conditions(form, entry))
    elif path == "default_variant":
        variants = ((each.handle, each.title) for each in form.used("variant"))
        offered = (("", "The last variant"), *variants)
    elif path == "hours.zone":
        offered = (("", "None: every hour counts"), *_zones())
    if chosen in dict(offered) or CONTROLS[entry.part][path].kind.widget != "select":
        return offered
    return (*offered, (chosen, _describe(form, path, chosen)))


def _conditions(form: Entry, entry: Entry) -> Iterator[tuple[str, str]]:
    own = (each.used("criterion") for each in form.used("variant"))
    beside = next((each for each in own if any(one is entry for one in each)), [])
    for other in (*form.used("criterion"), *beside):
        answers = {}
        if other.typed["value.type"] == "boolean":
            answers = {"true": "yes", "false": "no"}
        elif other.typed["value.type"] in ("choice", "choices"):
            listed = CONTROLS["criterion"]["value.options"].kind.read(other.typed["value.options"])
            answers = {each: each for each in listed}
        for answer, said in answers.items() if other is not entry else ():
            yield json.dumps({other.handle: [answer]}), f"Only if “{other.title[:60]}” is {said}"


def _describe(form: Entry, path: str, chosen: str) -> str:
    if path == "hours.zone":
        return chosen
    with suppress(ValueError, AttributeError, TypeError):
        titles = {each.handle: each.title for each in form.walk() if each.part == "criterion"}
        return "Only if " + " and ".join(
            f"“{titles.get(handle, handle)}” is {' or '.join(answers).replace('_', ' ')}"
            for handle, answers in json.loads(chosen).items()
        )
    return "As it was already set"


@cache
def _zones() -> Options:
    return tuple((each, each.replace("_", " ")) for each in zone_names())
