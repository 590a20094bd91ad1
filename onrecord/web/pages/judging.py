"""Judging a piece of work, its result, and feedback on any case's verdicts."""

import secrets
from hashlib import sha256
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from onrecord.cases.wording import CAUSES
from onrecord.client.inputs import Input, Text
from onrecord.errors import InputError, OnrecordError
from onrecord.judging.judgements import check_in_words
from onrecord.judging.targets import check_declared, declared_names
from onrecord.web.access import TheSite, requires
from onrecord.web.api.judging import own_case, settled
from onrecord.web.api.rubrics import list_rubrics
from onrecord.web.pages import forms
from onrecord.web.pages.case_page import acted
from onrecord.web.pages.forms import Field, Files
from onrecord.web.pages.rendering import Done, render, see_other
from onrecord.web.permissions import Person
from onrecord.web.problems import describe
from onrecord.web.site import Site

_LATEST = 15
_PATIENCE = 3
"""Seconds that a page waits for the judges, and then before the browser asks again."""

router = APIRouter()
_inspect = [requires("inspect")]


@router.get("/judgements", dependencies=_inspect)
async def offer_judging(
    request: Request, site: TheSite, rubric: str = "answer-quality", of: str = ""
) -> Response:
    return await _form(request, site, {"rubric": rubric, "of": of})


@router.post("/judgements")
async def judge(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("converse")],
    rubric: Field = "",
    text: Field = "",
    prompt: Field = "",
    of: Field = "",
    models: Field = "",
    trials: Annotated[int, Form()] = 1,
    target: Field = "",
    instructions: Field = "",
    stream: Field = "",
    key: Field = "",
    files: Files = None,
) -> Response:
    """The form's random `key` makes a second submission lead to the first one's result."""
    try:
        uploaded = await forms.uploads(files)
        pasted = [Text(forms.typed(text), "work")] if text.strip() else []
        work: list[Input] = [*pasted, *uploaded]
        # Going back keeps the key, and the form may have been edited since.
        sent = ascii([await forms.texts(request), [sha256(f.data).digest() for f in uploaded]])
        if bool(work) == bool(of.strip()):
            raise InputError("paste or upload the work, or else name a case")
        loaded, model = await site.services.resolver.published(rubric)
        panel = [site.model(each) or each for each in models.replace(",", " ").split()]
        judgement = await site.client.judge(
            loaded,
            work or await own_case(request, site, person, of.strip()),
            prompt=forms.typed(prompt).strip() or None,
            model=None if panel else model,
            panel=panel,
            trials=trials,
            target=check_declared(target, site.client.settings) if target else None,
            instructions=forms.typed(instructions).strip() or None,
            stream=stream.strip() or None,
            key=f"web/{sha256(sent.encode()).hexdigest()}" if key else None,
            wait=False,
        )
    except OnrecordError as error:
        return await _form(request, site, await forms.texts(request), error)
    return see_other(f"/judgements/{judgement.case}")


@router.get("/judgements/{case}", dependencies=_inspect)
async def show_judgement(
    request: Request, site: TheSite, case: str, done: Done, min_score: str = ""
) -> Response:
    judgement = await site.client.judgement(case, min_score=min_score or None)
    judgement = await settled(site, judgement, _PATIENCE)
    finished = judgement.status == "closed"
    response = render(
        request,
        "judging/judgement.html",
        judgement=judgement,
        check=check_in_words(judgement),
        all_ratings=await site.client.ratings(case) if finished else [],
        causes=CAUSES,
        rated=done == "rated",
    )
    if not finished:
        response.headers["Refresh"] = str(_PATIENCE)
    return response


@router.post("/cases/{case}/ratings")
async def rate(
    request: Request,
    site: TheSite,
    case: str,
    person: Annotated[Person, requires("rate")],
    criterion: Field,
    fair: Annotated[bool, Form()],
    reason: Field = "",
    state: Field = "",
    score: Annotated[float | None, Form()] = None,
    note: Field = "",
    judgement: Annotated[bool, Form()] = False,
) -> Response:
    action = site.client.rate(
        case,
        criterion,
        fair=fair,
        by=person.name,
        reason=reason,
        state=state,
        score=score,
        note=forms.typed(note),
    )
    then = f"/judgements/{case}" if judgement else None
    return await acted(request, site, case, "rated", action, then)


async def usable_rubrics(site: Site) -> list[str]:
    named = await list_rubrics(site)
    return [each.name for each in named if each.live or each.shipped]


async def _form(
    request: Request, site: Site, typed: dict[str, str], error: OnrecordError | None = None
) -> Response:
    problem, names = describe(error) if error else None, await usable_rubrics(site)
    judged = await site.client.cases(mode="judge", limit=4 * _LATEST)
    return render(
        request,
        "judging/judge.html",
        problem.status if problem else 200,
        typed=typed,
        problem=problem and problem.detail,
        rubrics=list(dict.fromkeys(filter(None, [*names, typed.get("rubric")]))),
        targets=declared_names(site.client.settings),
        model=site.client.settings.model,
        latest=[each for each in judged.items if not each.rehearsal][:_LATEST],
        key=secrets.token_hex(16),
    )
