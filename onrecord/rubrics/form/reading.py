"""From a filled-in form to its rubric, or else to a problem beside each field that has one."""

import copy
import json
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from onrecord.errors import InputError
from onrecord.rubrics.form import problems as wording
from onrecord.rubrics.form.controls import CONTROLS
from onrecord.rubrics.form.entries import DAMAGED, Data, Entry, at
from onrecord.rubrics.naming import id_from, unused
from onrecord.rubrics.schema import Criterion, Faq, Rubric, Variant

M = TypeVar("M", bound=BaseModel)

WHOLE_FORM = "form"
"""Where a problem goes that belongs to no one field."""


@dataclass(frozen=True)
class Reading:
    rubric: Rubric | None
    problems: dict[str, str]
    """By the name of the field."""
    ids: dict[str, str]
    """The id that each criterion and variant gets, and the rubric's name, by the entry's key."""


def read(form: Entry) -> Reading:
    reader = _Reader(form)
    try:
        rubric = reader.rubric()
    except (AttributeError, KeyError, TypeError):
        raise InputError(DAMAGED) from None  # What the page carried unseen is no part of a rubric.
    return Reading(None if reader.problems else rubric, reader.problems, reader.ids)


class _Reader:
    def __init__(self, form: Entry) -> None:
        self.problems: dict[str, str] = {}
        self.ids: dict[str, str] = {}
        self._form = form

    def rubric(self) -> Rubric | None:
        form = self._form
        self._give_ids()
        data = self._data(form) | {"name": self.ids[form.key]}
        if not data["name"]:
            self._refuse(form, "title", "Give the rubric a title.")
        self._refuse_two_closings()
        variants = form.used("variant")
        if default := data.get("default_variant"):
            data["default_variant"] = self._by_handle(variants).get(default)
            if not data["default_variant"]:
                self._refuse(form, "default_variant", "That variant is gone. Choose another.")
        parts = {
            "criteria": [self._criterion(each, form) for each in form.used("criterion")],
            "variants": [self._variant(each) for each in variants],
            "faq": [self._valid(Faq, each, self._data(each)) for each in form.used("faq")],
        }
        if not form.criteria:
            self._ask_for_a_criterion()
        if not self.problems:
            return self._valid(Rubric, form, self._followed(data) | parts)
        # The rubric's own fields are checked all the same, so that every problem is told at once.
        alone = {key: each for key, each in data.items() if key in _controlled(form)}
        stand_in = {"criteria": [{"id": "a", "text": "a"}], "default_variant": None}
        self._valid(Rubric, form, alone | stand_in | {"name": data["name"] or "a"})
        return None

    def _give_ids(self) -> None:
        form, variants = self._form, self._form.used("variant")
        self.ids[form.key] = _tidy(form.typed["name"]) or id_from(form.typed["title"], "-", 10)
        for entries, otherwise in ((form.criteria, "criterion"), (variants, "variant")):
            taken = {_tidy(each.typed["id"]) for each in entries}
            for entry in entries:
                if not (id := _tidy(entry.typed["id"])):
                    id = unused(id_from(entry.title) or otherwise, taken)
                    taken.add(id)
                self.ids[entry.key] = id
        for entries in (variants, *(self._beside(holder) for holder in (form, *variants))):
            counts = Counter(self.ids[each.key] for each in entries)
            for entry in entries:
                if counts[self.ids[entry.key]] > 1:
                    self._refuse(entry, "id", f"Another {entry.part} has this name. Change one.")

    def _beside(self, holder: Entry) -> list[Entry]:
        """The criteria that one subject has together."""
        own = holder.used("criterion") if holder is not self._form else []
        return [*self._form.used("criterion"), *own]

    def _by_handle(self, entries: list[Entry]) -> dict[str, str]:
        return {each.handle: self.ids[each.key] for each in entries}

    def _variant(self, entry: Entry) -> Variant | None:
        criteria = [self._criterion(each, entry) for each in entry.used("criterion")]
        own = {"id": self.ids[entry.key], "criteria": [each for each in criteria if each]}
        return self._valid(Variant, entry, self._data(entry) | own)

    def _criterion(self, entry: Entry, holder: Entry) -> Criterion | None:
        data = self._data(entry) | {"id": self.ids[entry.key], "levels": self._levels(entry)}
        need = data.pop("need", "required")
        data |= {"required": need != "optional", "must_have": need == "must_have"}
        if isinstance(conditions := data.get("if"), dict):
            # A shared criterion may follow one that every variant has under the same id.
            ids = self._by_handle([*self._form.criteria, *self._beside(holder)])
            if not conditions.keys() <= ids.keys():
                self._refuse(entry, "if", "The criterion that this follows is gone. Choose again.")
            data["if"] = {ids.get(handle, "gone"): each for handle, each in conditions.items()}
        if data["id"] != entry.handle and self._is_used_by_an_action(entry.handle):
            self._refuse(entry, "id", f"An action uses this name, so leave it as {entry.handle}.")
        return self._valid(Criterion, entry, data)

    def _is_used_by_an_action(self, id: str) -> bool:
        actions = [each.began.get("actions") for each in self._form.criteria]
        return f"{{{id}}}" in json.dumps(actions, ensure_ascii=False)

    def _levels(self, criterion: Entry) -> dict[int, str]:
        levels: dict[int, str] = {}
        for entry in criterion.used("level"):
            data = self._data(entry)
            number = data.get("level")
            if not isinstance(number, int) or abs(number) > 1000:
                self._refuse(entry, "level", "Give the level a number up to 1,000.")
            elif number in levels:
                self._refuse(entry, "level", f"There is already a level {number}.")
            else:
                levels[number] = data.get("text", "?")
            if "text" not in data:
                self._refuse(entry, "text", "Describe this level, or remove it.")
        return levels

    def _followed(self, data: Data) -> Data:
        """Translations and examples follow what they name, when that is renamed or goes."""
        form = self._form

        def follow(holder: Data, key: str) -> None:
            old, ids = holder.pop(key, {}), self.ids
            if new := {ids[e.key]: old[e.handle] for e in form.criteria if e.handle in old}:
                holder[key] = new

        if "headline" in data:
            data["headline"] = self._by_handle(form.criteria).get(data["headline"])
        variants = self._by_handle(form.used("variant"))
        for example in data.get("examples", ()):
            expected = example["expect"]
            follow(example, "replies")
            follow(expected, "states")
            follow(expected, "values")
            if variant := expected.get("variant"):
                expected["variant"] = variants.get(variant, variant)
        data["examples"] = [each for each in data.get("examples", ()) if each["expect"]]
        for translation in data.get("translations", {}).values():
            follow(translation, "criteria")
            for entry in form.criteria:
                self._follow_options(entry, translation.get("criteria", {}))
            if translated := translation.get("faq"):
                # A new question has no translation yet, so it is given as it was written.
                translation["faq"] = [
                    translated[place] if place < len(translated) else self._data(entry)
                    for place, entry in enumerate(form.listed("faq"))
                    if entry in form.used("faq")
                ]
        return data

    def _follow_options(self, entry: Entry, wordings: Data) -> None:
        """They are translated by place. A new one is given as it was written."""
        now = at(self._data(entry), "value.options") or ()
        words = wordings.get(self.ids[entry.key], {})
        if words.get("options"):
            names = dict(zip(at(entry.began, "value.options"), words["options"], strict=False))
            words["options"] = [names.get(each, each) for each in now]

    def _refuse_two_closings(self) -> None:
        typed = self._form.typed
        each = (text.strip() for path, text in typed.items() if path.startswith("closing."))
        if typed["closing"].strip() and any(each):
            problem = "Give either these words or words for each ending, and empty the other."
            self._refuse(self._form, "closing", problem)

    def _ask_for_a_criterion(self) -> None:
        if empty := [each for each in self._form.listed("criterion") if not each.removed]:
            self._refuse(empty[0], "text", "Say what a good answer shows.")
        else:
            self.problems[WHOLE_FORM] = "Add at least one criterion."

    def _data(self, entry: Entry) -> Data:
        """What it began as, changed only where a control was."""
        data, values = copy.deepcopy(entry.began), {}
        for path, control in CONTROLS[entry.part].items():
            applies = not control.types or entry.typed["value.type"] in control.types
            typed = entry.typed[path] if applies else ""
            first = entry.first_shown(path)
            if typed == first or _tidy(typed) == first == entry.default(path):
                continue
            _drop(data, path)
            try:
                if (text := _tidy(typed)) or control.kind.widget == "checkbox":
                    values[path] = control.kind.read(text)
            except ValueError as error:
                self._refuse(entry, path, wording.sentence(str(error)))
        for path, value in values.items():
            _put(data, path, value)
        return data

    def _valid(self, model: type[M], entry: Entry, data: Data) -> M | None:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            for each in error.errors():
                path, problem = wording.explain(each, entry)
                if named := wording.dependant(each):
                    culprit = next(e for e in self._form.criteria if self.ids[e.key] == named)
                    self._refuse(culprit, "if", problem)
                else:
                    self._refuse(entry, path, problem)
        return None

    def _refuse(self, entry: Entry, path: str | None, problem: str) -> None:
        self.problems.setdefault(entry.field(path) if path else WHOLE_FORM, problem)


def _controlled(entry: Entry) -> set[str]:
    return {path.partition(".")[0] for path in CONTROLS[entry.part]}


def _tidy(typed: str) -> str:
    """As the loader would read it from a file."""
    return unicodedata.normalize("NFC", typed).strip()


def _drop(data: Data, path: str) -> None:
    section, _, key = path.rpartition(".")
    if not section:
        data.pop(key, None)
    elif at(data, path) is not None:
        del data[section][key]
        if not data[section]:
            del data[section]


def _put(data: Data, path: str, value: object) -> None:
    section, _, key = path.rpartition(".")
    if section and not isinstance(data.get(section), dict):
        data[section] = {}
    (data[section] if section else data)[key] = value
