"""Objections and warnings, put beside the right control and in the form's own words."""

import re

from pydantic_core import ErrorDetails

from onrecord.rubrics.form.controls import CONTROLS
from onrecord.rubrics.form.entries import Entry
from onrecord.rubrics.naming import titles_in
from onrecord.rubrics.phrasing import Place, remedy, slug
from onrecord.rubrics.schema import Rubric
from onrecord.rubrics.warnings import warnings_for

# A rule that spans fields has no place of its own, so it is known by its words.
_RULES = (
    (r"levels need at least", "bar", "Describe at least two levels, or none."),
    (r"bar names a level", "bar", "Describe the levels first, or leave this empty."),
    (r"bar must be (.*)", "bar", r"This must be \1."),
    (r"a check and a value", "value.type", "An automatic check decides this one. Choose Nothing."),
    (r"options must list", "value.options", "List two or more different answers."),
    (r"one_of names (.*), which", "value.one_of", r"\1 is not in the list. Spell it the same."),
    (r"for min and max, write (.*)", "value.min", r"Write each limit as \1."),
    (r"min is above max", "value.min", "This is more than “At most”."),
    (r"pattern is not a (.*)", "value.pattern", r"This is not a \1."),
    (r"the reject band", "decision.reject", "This cannot be above the score that passes."),
    (r".* depends on an answer", None, "The criterion that this follows has no such answer now."),
    (r".* depends on .* not a criterion", None, "Not everyone gets the criterion that it follows."),
    (r"criteria depend on each other", None, "Criteria cannot wait for each other in a circle."),
)
_DEPENDANT = re.compile(r'"([^"]+)" depends on|criteria depend on each other: (\S+)')
_MISSING = {
    "text": "Say what a good answer shows.",
    "when": "Say who this variant is for.",
    "decision.pass": "Give both scores, or neither.",
    "decision.reject": "Give both scores, or neither.",
    "hours.zone": "Choose the time zone that these hours are in, or empty them.",
}
_CODES = {
    "language": "Write a two-letter code, such as en.",
    "locale": "Write a language and a country, such as en-GB.",
    "value.currency": "Write a three-letter code, such as GBP.",
}
_JARGON = {
    "is must_have": "is a must-have",
    'add "decision" bands': "set the scores that pass and reject",
    "the label or the id": "its label or its name in exports",
    "raise the budget": "raise it",
}
_NAMED = re.compile(
    "|".join(_JARGON)
    + r'|(?:criterion |(?<=criteria )|(?<=for )|(?<=and )|(?<=", ))"(?P<id>[^"]+)"|\w+\.\w+'
)


def explain(error: ErrorDetails, entry: Entry) -> tuple[str | None, str]:
    """The path of the control at fault, if there is one, and what to do."""
    said = remedy(error, Place(), None)
    for pattern, path, problem in _RULES:
        if found := re.match(pattern, said, re.DOTALL):
            if path == "value.min" and not entry.typed[path].strip():
                path = "value.max"
            return path, found.expand(problem)
    keys = [str(each) for each in error["loc"]]
    places = (".".join(keys[:2]), *keys[:1])
    controls = CONTROLS[entry.part]
    path = next((each for each in places if each in controls), None)
    if path is None and keys:
        # A rule of a whole section, such as `hours`, names the key that it objects to.
        within = [each for each in controls if each.startswith(f"{keys[0]}.")]
        named = (each for each in within if each.partition(".")[2] in said)
        path = next(named, within[0] if within else "bar" if keys[0] == "levels" else None)
    if error["type"] == "missing":
        return path, _MISSING.get(path or "", "Fill this in.")
    if error["type"] == "string_pattern_mismatch" and path:
        example = slug(entry.typed[path]).lower() or "my-name"
        return path, _CODES.get(path, f"Use letters, digits and dashes, as in {example}.")
    if path == "weight" and error["type"] == "greater_than":
        return path, "Write a number above 0. To leave it out of the score, see “More”."
    return path, sentence(said)


def dependant(error: ErrorDetails) -> str | None:
    """The id of the criterion whose condition is at fault, if that is the problem."""
    found = _DEPENDANT.match(remedy(error, Place(), None))
    return found and (found[1] or found[2])


def plain_warnings(rubric: Rubric) -> list[str]:
    """`warnings_for`, with labels in place of ids and of a file's keys."""
    titles = titles_in(rubric)

    def plain(found: re.Match[str]) -> str:
        if id := found["id"]:
            return f"“{titles.get(id, id)}”"
        control = CONTROLS["rubric"].get(found[0])
        return f"“{control.label}”" if control else _JARGON.get(found[0], found[0])

    return [sentence(_NAMED.sub(plain, each)) for each in warnings_for(rubric)]


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."
