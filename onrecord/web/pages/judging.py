"""Judging a piece of work, its result, and feedback on any case's verdicts."""

import asyncio
import secrets
from contextlib import suppress
from hashlib import sha256
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from onrecord.cases.wording import CAUSES
from onrecord.client.inputs import Input, Text
from onrecord.errors import InputError, NotFoundError, OnrecordError, RefusedError
from onrecord.judging import casting
from onrecord.judging.judgements import Judgement, check_in_words
from onrecord.judging.targets import check_declared, declared_names
from onrecord.rubrics.schema import Rubric
from onrecord.web.access import TheSite, requires
from onrecord.web.api.judging import own_case, settled
from onrecord.web.api.rubrics import list_rubrics
from onrecord.web.pages import forms
from onrecord.web.pages.case_page import acted
from onrecord.web.pages.forms import Field, Files, Stamp
from onrecord.web.pages.rendering import Done, render, see_done, see_other
from onrecord.web.permissions import Person
from onrecord.web.problems import describe
from onrecord.web.site import Site

_LATEST = 15
_USUAL = "answer-quality"
_PATIENCE = 3
"""Seconds that a page waits for the judges, and then before the browser asks again."""

router = APIRouter()
_inspect = [requires("inspect")]


@router.get("/judgements", dependencies=_inspect)
async def offer_judging(
    request: Request, site: TheSite, rubric: str = "", of: str = "", stream: str = ""
) -> Response:
    return await _form(request, site, {"rubric": rubric, "of": of, "stream": stream})


@router.post("/judgements")
async def judge(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("converse")],
    rubric: Field = "",
    text: Field = "",
    prompt: Field = "",
    speaker: Annotated[list[str] | None, Form()] = None,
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
        digests = [sha256(each.data).digest() for each in uploaded]
        sent = ascii([await forms.texts(request), speaker, digests])
        if bool(work) == bool(of.strip()):
            raise InputError("paste or upload the work, or else name a case")
        loaded, model = await _rubric_and_judge(site, rubric, stream.strip())
        panel = [site.model(each) or each for each in models.replace(",", " ").split()]
        judgement = await site.client.judge(
            loaded,
            work or await own_case(request, site, person, of.strip()),
            prompt=forms.typed(prompt).strip() or None,
            speaker=speaker or (),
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
    return await _judgement(request, site, case, min_score, rated=done == "rated")


async def _judgement(
    request: Request,
    site: Site,
    case: str,
    min_score: str = "",
    *,
    rated: bool = False,
    refusal: OnrecordError | None = None,
) -> Response:
    problem = describe(refusal) if refusal else None
    judgement = await site.client.judgement(case, min_score=min_score or None)
    judgement = await settled(site, judgement, _PATIENCE)
    finished = judgement.status == "closed"
    response = render(
        request,
        "judging/judgement.html",
        problem.status if problem else 200,
        judgement=judgement,
        begun=finished or await _is_begun(site, case),
        speakers=casting.in_words(judgement.speakers),
        check=check_in_words(judgement),
        all_ratings=await site.client.ratings(case) if finished else [],
        causes=CAUSES,
        rated=rated,
        problem=problem and problem.detail,
        typed=await forms.texts(request) if problem else {},
    )
    if not finished:
        response.headers["Refresh"] = str(_PATIENCE)
    return response


async def _is_begun(site: Site, case: str) -> bool:
    """A case has no record until a worker has got to it."""
    with suppress(NotFoundError):
        await site.services.cases.read(case)
        return True
    return False


@router.post("/cases/{case}/ratings")
async def rate(
    request: Request,
    site: TheSite,
    case: str,
    stamp: Stamp,
    person: Annotated[Person, requires("rate")],
    criterion: Field,
    fair: Annotated[bool, Form()],
    reason: Field = "",
    state: Field = "",
    score: Field = "",
    note: Field = "",
    judgement: Annotated[bool, Form()] = False,
) -> Response:
    async def action() -> None:
        await site.client.rate(
            case,
            criterion,
            fair=fair,
            by=person.name,
            reason=reason,
            state=state,
            score=_level(score),
            note=forms.typed(note),
            message_id=stamp.id,
        )

    if not judgement:
        return await acted(request, site, case, "rated", action())
    try:
        await action()
    except (InputError, RefusedError) as refusal:
        return await _judgement(request, site, case, refusal=refusal)
    except OnrecordError as error:  # The case's page knows how to show what is not confirmed.
        return await acted(request, site, case, "rated", _raising(error))
    return see_done(request, "rated", f"/judgements/{case}")


async def _raising(error: OnrecordError) -> None:
    raise error


def _level(typed: str) -> float | None:
    try:
        return float(typed.replace(",", ".")) if typed.strip() else None
    except ValueError:
        raise InputError("the right level is a number on the criterion's scale") from None


async def _rubric_and_judge(site: Site, rubric: str, stream: str) -> tuple[Rubric, str | None]:
    """A stream's scores can be compared only if its own rubric and judge gave them all."""
    if not (stream and (pinned := (await site.client.stream(stream)).pinned)):
        return await site.services.resolver.published(rubric or _USUAL)
    if rubric not in ("", pinned.rubric, pinned.rubric.partition("@")[0]):
        raise InputError(
            f"{stream} is scored by {pinned.rubric}, and you chose {rubric[:100]}. "
            "Choose the stream's own rubric, or leave the stream empty."
        )
    return await site.services.streams.pinned(stream)


async def usable_rubrics(site: Site) -> list[str]:
    named = await list_rubrics(site)
    return [each.name for each in named if each.live or each.shipped]


async def _form(
    request: Request, site: Site, typed: dict[str, str], error: OnrecordError | None = None
) -> Response:
    problem, names = describe(error) if error else None, await usable_rubrics(site)
    judged = await site.client.cases(mode="judge", limit=4 * _LATEST)
    latest = [each for each in judged.items if not each.rehearsal][:_LATEST]
    results = await asyncio.gather(*(_result(site, each.case) for each in latest))
    sent = await request.form() if error else None
    uploads, speakers = (sent.getlist(name) if sent else [] for name in ("files", "speaker"))
    unsure = error if isinstance(error, casting.UnsureOfSpeaker) else None
    return render(
        request,
        "judging/judge.html",
        problem.status if problem else 200,
        typed=typed,
        problem=problem and problem.detail,
        rubrics=list(dict.fromkeys(filter(None, [*names, typed.get("rubric")]))),
        targets=declared_names(site.client.settings),
        model=site.client.settings.model,
        usual=_USUAL,
        unsure=unsure,
        had_files=bool(error) and any(getattr(each, "filename", "") for each in uploads),
        chosen=speakers,
        latest=list(zip(latest, results, strict=True)),
        key=secrets.token_hex(16),
    )


async def _result(site: Site, case: str) -> Judgement | None:
    """A row of the index has one judge's score, which a panel may not stand behind."""
    with suppress(OnrecordError):
        return await site.client.judgement(case)
    return None
