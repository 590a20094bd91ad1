"""Draws the editor: the form or the YAML, its problems and advice, and the trial."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import Request, Response

from onrecord.cases import trial, wording
from onrecord.cases.case_record import CaseRecord
from onrecord.catalog.versions import Version
from onrecord.errors import OnrecordError, RubricError
from onrecord.policy.versions import LATEST
from onrecord.rubrics import naming
from onrecord.rubrics.form import display
from onrecord.rubrics.form.controls import CONTROLS
from onrecord.rubrics.form.entries import Entry
from onrecord.rubrics.form.problems import plain_warnings
from onrecord.rubrics.form.reading import Reading
from onrecord.rubrics.warnings import without_questions
from onrecord.web.pages.rendering import render
from onrecord.web.pages.rubric_clashes import Clash, is_name_taken
from onrecord.web.pages.rubric_edits import FILE, Edit
from onrecord.web.problems import describe
from onrecord.web.site import Site

_LOCATED = re.compile(rf"{re.escape(FILE)}:(\d+): (.*)")


@dataclass(frozen=True)
class Outcome:
    """What came of the request that the page answers."""

    insist: bool = False
    """It needed a whole rubric, so every problem is listed."""
    confirming: bool = False
    """A drafted criterion that is not confirmed is a problem too."""
    focus: str | None = None
    error: OnrecordError | None = None
    trial_error: OnrecordError | None = None
    clash: Clash | None = None
    action: str = ""
    """What to do if the owner goes on in spite of the clash."""
    later: Version | None = None
    """The newest version, if another was opened."""
    told: tuple[str, ...] = ()


_NOTHING = Outcome()


@dataclass(frozen=True)
class _Fault:
    line: int | None
    text: str
    source: str = ""


async def editor(request: Request, site: Site, edit: Edit, outcome: Outcome = _NOTHING) -> Response:
    def draw() -> Response:
        page = page_of(edit, outcome, edit.trial(site))
        with suppress(OnrecordError):  # Publishing says what is wrong with the name.
            page["is_taken"] = is_name_taken(site, edit, page["name"])
        page["is_posted"] = request.method == "POST"
        return render(request, "rubrics/edit.html", **page)

    return await asyncio.to_thread(draw)


def page_of(
    edit: Edit, outcome: Outcome = _NOTHING, record: CaseRecord | None = None
) -> dict[str, Any]:
    """All that the template needs."""
    reading, faults = Reading(None, {}, {}), []
    try:
        if edit.form or outcome.insist or edit.source.strip():
            reading = edit.read()
    except RubricError as invalid:
        faults = _faults(str(invalid), edit.source)
    if outcome.insist and reading.problems:
        edit.beside["checked"] = "yes"
    problems, rubric = _worth_telling(edit, reading), reading.rubric
    if outcome.confirming:
        ask = "Tick this if it is what you meant. If it is not, change it or remove it."
        problems |= {each.field("confirmed"): ask for each in edit.unconfirmed()}
    if error := outcome.error or outcome.trial_error:
        status = describe(error).status
    else:
        status = 409 if outcome.clash else 422 if faults or (outcome.insist and problems) else 200
    return vars(outcome) | {
        "status": status,
        "edit": edit,
        "form": edit.form,
        "reading": reading,
        "name": rubric.name if rubric else reading.ids.get("rubric", ""),
        "is_taken": False,
        "is_posted": False,
        "problems": problems,
        "places": display.places(edit.form) if edit.form and problems else {},
        "faults": faults,
        "warnings": plain_warnings(rubric) if rubric else [],
        "problem": describe(outcome.error).detail if outcome.error and not faults else None,
        "trial_problem": describe(outcome.trial_error).detail if outcome.trial_error else None,
        "record": record,
        "turns": trial.turns(record) if record else [],
        "shares": display.shares(edit.form) if edit.form else {},
        "unasked": _unasked(edit.form, reading),
        "controls": CONTROLS,
        "display": display,
        "naming": naming,
        "wording": wording,
    }


def _worth_telling(edit: Edit, reading: Reading) -> dict[str, str]:
    """Until the owner asks for a check, an empty field is only one that they have not come to."""
    if edit["checked"] or not edit.form:
        return dict(reading.problems)
    entries = edit.form.walk()
    filled = {each.field(path) for each in entries for path, text in each.typed.items() if text}
    return {name: problem for name, problem in reading.problems.items() if name in filled}


def _unasked(form: Entry | None, reading: Reading) -> dict[str, str]:
    """By the entry's key, what would be asked of a criterion that has no question."""
    if not form or not (rubric := reading.rubric) or rubric.show_criteria:
        return {}
    criteria = (*rubric.criteria, *(each for one in rubric.variants for each in one.criteria))
    pairs, unworded = zip(form.criteria, criteria, strict=True), without_questions(rubric)
    return {entry.key: LATEST.own_question(each) for entry, each in pairs if each in unworded}


def _faults(message: str, source: str) -> list[_Fault]:
    lines, faults = dict(enumerate(source.split("\n"), 1)), []
    for each in message.split("\n"):
        found = _LOCATED.fullmatch(each)
        line = int(found[1]) if found else None
        faults.append(_Fault(line, found[2] if found else each, lines.get(line or 0, "").strip()))
    return faults
