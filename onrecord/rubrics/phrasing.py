"""The words of a problem: where it is, and pydantic's findings in plain language."""

import re
from functools import cache
from typing import NamedTuple

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from onrecord.rubrics import schema
from onrecord.rubrics.nodes import Fields, Items, Node, closest, excerpt
from onrecord.tables.reading import fold

_SECTIONS: dict[str, type[BaseModel]] = {
    "the top level, with no indent": schema.Rubric,
    "a criterion": schema.Criterion,
    '"budget"': schema.Budget,
    '"decision"': schema.Bands,
    '"check"': schema.Check,
    '"reminders"': schema.Reminders,
    '"fallback"': schema.Fallback,
    '"selection"': schema.Selection,
    '"approval"': schema.Approval,
    '"hours"': schema.Hours,
    "a variant": schema.Variant,
}
_OTHER_WORDS = {
    "description": "text",
    "name": "id",
    "id": "name",
    "mandatory": "required",
    "optional": "required",
    "anchors": "levels",
    "scale": "levels",
    "points": "weight",
    "bands": "decision",
    "regex": "pattern",
    "args": "arguments",
    "timezone": "zone",
    "tz": "zone",
    "workinghours": "hours",
    "businesshours": "hours",
}


class Place(NamedTuple):
    owner: str = "the rubric"
    keys: tuple[str, ...] = ()

    def __truediv__(self, key: str) -> "Place":
        return Place(self.owner, (*self.keys, excerpt(key)))

    @property
    def key(self) -> str:
        return ".".join(self.keys)

    @property
    def label(self) -> str:
        return f"{self.key} of {self.owner}" if self.keys else self.owner

    def has(self, node: Node) -> str:
        """`criterion "impact" has weight -1`."""
        if isinstance(node, Items):
            return f"{self.label} is a list"
        if isinstance(node, Fields):
            return f"{self.label} has keys under it"
        if not node.text:
            return f"{self.label} is empty"
        is_number = re.fullmatch(r"[-+\d.,%]+", node.text)
        shown = excerpt(node.text) if is_number else f'"{excerpt(node.text)}"'
        if not self.keys:
            return f"{self.owner} is just {shown}"
        return f"{self.owner} has {self.key} {shown}"


@cache
def keys_of(model: type[BaseModel]) -> dict[str, str]:
    """Each key as it is written in a file, and the name of its field."""
    return {field.alias or name: name for name, field in model.model_fields.items()}


def intended_key(key: str, model: type[BaseModel]) -> str | None:
    other = _OTHER_WORDS.get(fold(key))
    return other if other in keys_of(model) else closest(key, keys_of(model))


def unknown_key(key: str, model: type[BaseModel]) -> str:
    if re.match(r"\w+:\S", key.replace("\xa0", "_")):
        return "put an ordinary space after its colon"
    homes = (home for home, other in _SECTIONS.items() if key.lower() in keys_of(other))
    home = next(homes, None)
    moved = home and f"it belongs {'at' if home.startswith('the top') else 'under'} {home}"
    if guess := intended_key(key, model):
        return f'did you mean "{guess}"?' + (f" If not, {moved}" if moved else "")
    return moved or f"remove it, or use one of {', '.join(keys_of(model))}"


def remedy(error: ErrorDetails, place: Place, value: object) -> str:
    limits = error.get("ctx", {})
    is_share = place.key in ("decision.pass", "decision.reject", "selection.min_confidence")
    match error["type"]:
        case "value_error":
            return str(limits["error"])
        case "greater_than" if place.key == "weight":
            unscored = ' (to leave it out of the score, set "scored" to no)' if value == 0 else ""
            return f"weights must be positive{unscored}"
        case "less_than_equal" | "greater_than_equal" if is_share:
            return "it must be between 0 and 1, such as 0.7, or a percentage, such as 70%"
        case "greater_than":
            return f"it must be more than {limits['gt']:,.0f}"
        case "greater_than_equal":
            return f"it must be at least {limits['ge']:,.0f}"
        case "less_than_equal":
            return f"it must be at most {limits['le']:,.0f}"
        case "string_too_short":
            return "fill it in"
        case "string_too_long":
            return f"shorten it to {limits['max_length']:,} characters"
        case "too_long":
            return f"it may have at most {limits['max_length']} entries"
        case "string_pattern_mismatch":
            example = slug(str(value)).lower() or "my-name"
            return f'use only letters, digits, "-", "_" and ".", with no spaces, as in "{example}"'
        case _:
            return "that value cannot be used here, so retype it"


def slug(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip("-.")[:100]
