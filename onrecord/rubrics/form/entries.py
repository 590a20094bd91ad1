"""The form as a tree of entries, each with what it began as and what is typed in it now."""

import json
import secrets
from collections.abc import Iterator, Mapping
from typing import Any, Self

from pydantic import BaseModel, Field

from onrecord.errors import InputError
from onrecord.rubrics.form.controls import CONTROLS, DEFAULTS, Part, in_words
from onrecord.rubrics.schema import Rubric

Data = dict[str, Any]
"""Part of a rubric's JSON, which need not be valid yet."""

DAMAGED = "this form is damaged; open the rubric again"

_HOLDS: dict[Part, dict[str, Part]] = {
    "rubric": {"criteria": "criterion", "variants": "variant", "faq": "faq"},
    "variant": {"criteria": "criterion"},
    "criterion": {"levels": "level"},
}
_FIRST_LEVELS = 3


class Entry(BaseModel):
    """The rubric itself, or one of its criteria, levels, variants or frequent questions."""

    part: Part
    key: str = Field(default_factory=lambda: f"k{secrets.token_hex(4)}", pattern=r"^\w{1,20}$")
    """Begins the name of each of its fields. It stays the same when the entry moves."""
    began: Data = {}
    """What no control changes comes out as it is here, whether or not a browser could carry it."""
    typed: dict[str, str] = {}
    parts: list["Entry"] = []
    removed: bool = False
    """It stays in the form, out of sight, so that it can be put back."""

    @classmethod
    def of(cls, rubric: Rubric) -> Self:
        return cls.new("rubric", rubric.model_dump(mode="json", exclude_defaults=True))

    @classmethod
    def blank(cls) -> Self:
        return cls.new("rubric", {"criteria": [{}]})

    @classmethod
    def new(cls, part: Part, data: Data) -> Self:
        data = dict(data)
        if part == "criterion":
            # One choice stands for two fields, so that they cannot contradict each other.
            must_have, required = data.pop("must_have", False), data.pop("required", True)
            if must_have or not required:
                data["need"] = "must_have" if must_have else "optional"
            levels = sorted((int(n), text) for n, text in data.get("levels", {}).items())
            data["levels"] = [{"level": n, "text": text} for n, text in levels]
        held = _HOLDS.get(part, {})
        parts = [cls.new(kind, each) for name, kind in held.items() for each in data.pop(name, ())]
        entry = cls(part=part, began=data, parts=list(parts))
        entry.typed = {path: entry.first_shown(path) for path in CONTROLS[part]}
        if part == "rubric":
            entry.key = "rubric"
        return entry

    @classmethod
    def posted(cls, outline: str, fields: Mapping[str, str]) -> Self:
        """The form that a page was drawn from, with what was typed into that page."""
        try:
            form = cls.model_validate(json.loads(outline))
            if form.part != "rubric":
                raise ValueError("not the whole form")
            form._take(fields)
        except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError):
            raise InputError(DAMAGED) from None
        return form

    def _take(self, fields: Mapping[str, str]) -> None:
        for path, control in CONTROLS[self.part].items():
            # A browser sends nothing for an empty tick box, and a page that an earlier release
            # drew sends nothing for a newer control.
            first, is_tick = self.first_shown(path), control.kind.widget.startswith("checkbox")
            self.typed[path] = fields.get(self.field(path), "" if is_tick else first)
        for each in self.parts:
            each._take(fields)

    def outline(self) -> str:
        """All that the page's controls do not hold."""
        return json.dumps(self._outline())

    def _outline(self) -> Data:
        own = self.model_dump(include={"part", "key", "began", "removed"})
        return own | {"parts": [each._outline() for each in self.parts]}

    def field(self, path: str) -> str:
        return f"{self.key}.{path}"

    def default(self, path: str) -> str:
        return CONTROLS[self.part][path].show(at(DEFAULTS.get(self.part, {}), path))

    def first_shown(self, path: str) -> str:
        value = at(self.began, path)
        return self.default(path) if value is None else CONTROLS[self.part][path].show(value)

    def listed(self, part: Part) -> list["Entry"]:
        """As the page shows them, with those that are removed or empty."""
        return [each for each in self.parts if each.part == part]

    def used(self, part: Part) -> list["Entry"]:
        """Those that go into the rubric."""
        return [each for each in self.listed(part) if not each.removed and not each.is_empty]

    def walk(self) -> Iterator["Entry"]:
        yield self
        for each in self.parts:
            yield from each.walk()

    @property
    def criteria(self) -> list["Entry"]:
        """Of the whole rubric, in any variant."""
        holders = (self, *self.used("variant"))
        return [each for holder in holders for each in holder.used("criterion")]

    @property
    def is_empty(self) -> bool:
        """It was added, and nothing was written in it. A level's number does not count."""
        if self.began or not all(each.is_empty for each in self.parts):
            return False
        written = (path for path, text in self.typed.items() if text.strip() != self.default(path))
        return all(path == "level" for path in written)

    @property
    def handle(self) -> str:
        """What other entries refer to it by. Its id may change, or not be made yet."""
        return str(self.began.get("id") or f"#{self.key}")

    @property
    def title(self) -> str:
        names = ("id", "when") if self.part == "variant" else ("label", "text", "question")
        return next(filter(None, (self.typed.get(each, "").strip() for each in names)), "")

    @property
    def uncontrolled(self) -> list[str]:
        """In words, what it has that the form does not show."""
        controls = CONTROLS[self.part]
        return [
            in_words(key)
            for key, value in self.began.items()
            if key not in controls
            and not (isinstance(value, dict) and all(f"{key}.{sub}" in controls for sub in value))
        ]

    def rearrange(self, action: str, key: str) -> str | None:
        """Does what a button on the entry with that key says. Returns the id of what to focus."""
        for holder in self.walk():
            if holder.key == key and action.startswith("add-"):
                return holder._add(action.removeprefix("add-"))
            if entry := next((each for each in holder.parts if each.key == key), None):
                if action in ("remove", "restore"):
                    entry.removed = action == "remove"
                    return entry.field("restore" if entry.removed else "remove")
                if action in ("up", "down") and entry.part != "faq":  # Translations go by place.
                    holder._move(entry, -1 if action == "up" else 1)
                    return entry.field(action)
        return None

    def _add(self, kind: str) -> str | None:
        part = next((each for each in _HOLDS.get(self.part, {}).values() if each == kind), None)
        if part is None:
            return None
        if part != "level":
            self.parts.append(added := Entry.new(part, {}))
            return added.field(next(iter(CONTROLS[part])))
        typed = [each.typed["level"].strip() for each in self.parts if not each.removed]
        top = max((int(each) for each in typed if each.isdecimal() and len(each) < 5), default=0)
        levels = [Entry.new(part, {}) for _ in range(1 if typed else _FIRST_LEVELS)]
        for number, level in enumerate(levels, top + 1):
            level.typed["level"] = str(number)
        self.parts += levels
        return levels[0].field("text")

    def _move(self, entry: "Entry", step: int) -> None:
        here = self.parts.index(entry)
        peers = [n for n, e in enumerate(self.parts) if e.part == entry.part and not e.removed]
        if here in peers and 0 <= (place := peers.index(here) + step) < len(peers):
            there = peers[place]
            self.parts[here], self.parts[there] = self.parts[there], entry


def at(data: object, path: str) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data
