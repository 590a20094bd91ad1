"""How two rubrics differ, in the form's words, for someone who does not read YAML."""

from collections.abc import Iterator
from dataclasses import dataclass

from onrecord.rubrics.form import display
from onrecord.rubrics.form.controls import CONTROLS, Part, in_words
from onrecord.rubrics.form.entries import Entry
from onrecord.rubrics.form.kinds import KEEP
from onrecord.rubrics.schema import Rubric

_LISTS: dict[Part, tuple[str, str]] = {
    "criterion": ("criteria", "id"),
    "variant": ("variants", "id"),
    "level": ("levels", "level"),
    "faq": ("frequent questions", "question"),
}


@dataclass(frozen=True)
class Change:
    where: tuple[str, ...]
    """From the outside in, such as a criterion's label and then a control's."""
    old: str
    new: str
    """Either is empty where there was, or is, nothing."""


def changes(old: Rubric, new: Rubric) -> list[Change]:
    forms = Entry.of(old), Entry.of(new)
    found = list(_between(forms, *forms, ()))
    # Some differences do not show in any control, such as a line break in a label.
    return found or [Change(("Small details",), "As before", "Changed")] * (old != new)


def _between(
    forms: tuple[Entry, Entry], old: Entry, new: Entry, where: tuple[str, ...]
) -> Iterator[Change]:
    controls = CONTROLS[new.part]
    for path, control in controls.items():
        if old.typed[path] != new.typed[path] and control.kind is not KEEP:
            before, after = _shown(forms[0], old, path), _shown(forms[1], new, path)
            yield Change((*where, control.label), before, after)
    for key in dict.fromkeys([*old.began, *new.began]):
        is_unshown = key not in controls or controls[key].kind is KEEP
        if is_unshown and _unshown(old, key) != _unshown(new, key):
            yield Change((*where, in_words(key).capitalize()), "As before", "Changed")
    for part, (plural, known_by) in _LISTS.items():
        olds, news = ({e.typed[known_by]: e for e in each.listed(part)} for each in (old, new))
        for id, entry in (olds | news).items():
            name = f"Level {id}" if part == "level" else entry.title
            if id in olds and id in news:
                yield from _between(forms, olds[id], entry, (*where, name))
            else:
                gist = next(entry.typed[p] for p in ("text", "when", "answer") if p in entry.typed)
                yield Change((*where, name), gist * (id in olds), gist * (id in news))
        if [id for id in olds if id in news] != [id for id in news if id in olds]:
            before, after = (", ".join(e.title for e in each.values()) for each in (olds, news))
            yield Change((*where, f"Order of {plural}"), before, after)


def _shown(form: Entry, entry: Entry, path: str) -> str:
    typed, said = entry.typed[path], dict(display.options(form, entry, path))
    if path == "hours.open" and not entry.typed["hours.zone"]:
        return ""  # The form offers the usual hours, but they apply only with a zone.
    if CONTROLS[entry.part][path].kind.widget == "checkbox":
        return typed or "no"
    return "\n".join(said.get(each, each) for each in typed.split("\n"))


def _unshown(entry: Entry, key: str) -> object:
    value = entry.began.get(key, {})
    if not isinstance(value, dict):
        return value
    return {sub: each for sub, each in value.items() if f"{key}.{sub}" not in CONTROLS[entry.part]}
