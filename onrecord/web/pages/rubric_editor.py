"""Edits a rubric's YAML. Whatever goes wrong, the page comes back with all that was typed."""

import asyncio
import re
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response

from onrecord.cases.wording import CAUSES, ending
from onrecord.errors import OnrecordError, RubricError
from onrecord.frozen import Frozen
from onrecord.policy.events import Mode
from onrecord.policy.views import Case
from onrecord.rubrics.loading import parse_rubric
from onrecord.rubrics.schema import Rubric
from onrecord.rubrics.warnings import warnings_for
from onrecord.web.access import TheSite, requires
from onrecord.web.api.versions import allowed_model
from onrecord.web.pages.forms import typed
from onrecord.web.pages.rendering import render, see_done
from onrecord.web.pages.rubrics import find
from onrecord.web.permissions import Person
from onrecord.web.problems import describe

router = APIRouter(prefix="/rubrics")

_FILE = "rubric.yaml"
_LOCATED = re.compile(rf"{re.escape(_FILE)}:(\d+): (.*)")
_BLANK = """\
name: refund-request
title: Your refund request
budget: {questions: 4}
criteria:
  - id: order
    text: The customer says which order is affected.
    question: Which order is this about?
    levels:
      1: No order is named.
      3: The order is described, and not identified.
      5: The order number is given.
"""


class Edit(Frozen):
    source: str = ""
    model: str = ""
    instructions: str = ""
    note: str = ""
    sample: str = ""
    mode: Mode = "interview"


@dataclass(frozen=True)
class _Fault:
    line: int | None
    text: str
    source: str = ""


Posted = Annotated[Edit, Form()]


# No rubric's name begins with a dash.
@router.get("/-/new", dependencies=[requires("inspect")])
async def new_rubric(request: Request) -> Response:
    return _editor(request, Edit(source=_BLANK))


@router.get("/{name}/edit", dependencies=[requires("inspect")])
async def edit_rubric(
    request: Request, site: TheSite, name: str, version: int | None = None
) -> Response:
    shown = await asyncio.to_thread(find, site, name, version)
    kept = {"model", "instructions"}
    fields = shown.version.model_dump(include=kept, exclude_none=True) if shown.version else {}
    return _editor(request, Edit(source=shown.source, **fields), shown.rubric)


@router.post("/check", dependencies=[requires("publish")])
async def check_rubric(request: Request, edit: Posted) -> Response:
    try:
        return _editor(request, edit, await _parsed(edit))
    except RubricError as error:
        return _editor(request, edit, error=error)


@router.post("/try", dependencies=[requires("publish")])
async def try_rubric(request: Request, site: TheSite, edit: Posted) -> Response:
    rubric = None
    try:
        rubric = await _parsed(edit)
        model = await allowed_model(site, rubric.name, edit.model.strip() or None)
        case = await site.client.try_rubric(rubric, typed(edit.sample), mode=edit.mode, model=model)
    except OnrecordError as error:
        return _editor(request, edit, rubric, error=error)
    return _editor(request, edit, rubric, tried=case)


@router.post("/publish")
async def publish_rubric(
    request: Request, site: TheSite, person: Annotated[Person, requires("publish")], edit: Posted
) -> Response:
    rubric = None
    try:
        rubric = await _parsed(edit)
        version = await site.client.propose(
            typed(edit.source),
            by=person.name,
            model=await allowed_model(site, rubric.name, edit.model.strip() or None),
            instructions=typed(edit.instructions) or None,
            note=edit.note,
        )
    except OnrecordError as error:
        return _editor(request, edit, rubric, error=error)
    return see_done(
        request, "stored", f"/rubrics/{quote(version.name)}/gate", version=version.number
    )


async def _parsed(edit: Edit) -> Rubric:
    return await asyncio.to_thread(parse_rubric, typed(edit.source), _FILE)


def _editor(
    request: Request,
    edit: Edit,
    rubric: Rubric | None = None,
    *,
    error: OnrecordError | None = None,
    tried: Case | None = None,
) -> Response:
    is_invalid = isinstance(error, RubricError)
    return render(
        request,
        "rubrics/edit.html",
        describe(error).status if error else 200,
        edit=edit,
        posted=request.method == "POST",
        rubric=rubric,
        warnings=warnings_for(rubric) if rubric else [],
        faults=_faults(str(error), typed(edit.source)) if is_invalid else [],
        problem=describe(error).detail if error and not is_invalid else None,
        tried=tried,
        ending=ending(tried.outcome, tried.reason) if tried else None,
        causes=CAUSES,
    )


def _faults(message: str, source: str) -> list[_Fault]:
    lines, faults = dict(enumerate(source.split("\n"), 1)), []
    for each in message.split("\n"):
        found = _LOCATED.fullmatch(each)
        line = int(found[1]) if found else None
        faults.append(_Fault(line, found[2] if found else each, lines.get(line or 0, "").strip()))
    return faults
