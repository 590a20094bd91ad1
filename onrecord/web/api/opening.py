"""Starting interviews and screenings."""

import asyncio
import json
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response, UploadFile
from pydantic import JsonValue

from onrecord.cases.scheduling import time_allowed
from onrecord.client.inputs import Text, Upload, Url
from onrecord.client.terms import new_terms
from onrecord.policy.views import Case
from onrecord.rubrics.loading import parse_rubric, shipped_names
from onrecord.rubrics.schema import Rubric
from onrecord.web.access import TheSite, requires
from onrecord.web.api.evidence import Several, inputs, uploads
from onrecord.web.api.parameters import Body, IdempotencyKey, Wait
from onrecord.web.permissions import Person, roles_with
from onrecord.web.site import Site

LONGEST_INLINE_LOCK = timedelta(days=3660)

router = APIRouter(tags=["cases"])
Caller = Annotated[Person, requires("converse")]


class _Opening(Body):
    rubric: str | dict[str, JsonValue]
    """A published or shipped name, `NAME@VERSION`, or a whole rubric."""
    subject: str | None = None
    """Whom the case is about, for finding and erasing it. By default, the key."""
    variant: str | None = None
    model: str | None = None
    """`local`, `openai:NAME` or `anthropic:NAME`. By default, the rubric's or the server's."""


class Start(_Opening):
    key: str | None = None
    """Yours, such as a ticket id. The same rubric name and key again attach to the same case."""
    evidence: Several = ()
    email: str | None = None
    """Where an email channel sends the respondent's questions."""
    context: dict[str, str] = {}
    """Fields for the rubric's tool calls, passed back in notices."""
    language: str | None = None
    """A code such as `de`. By default, the rubric's own."""


class Screen(_Opening):
    evidence: Several


class ScreenFiles(Body):
    rubric: str
    files: list[UploadFile]
    subject: str | None = None
    variant: str | None = None
    model: str | None = None


@router.post("/cases", status_code=202)
async def start(
    request: Request,
    response: Response,
    site: TheSite,
    person: Caller,
    body: Start,
    key: IdempotencyKey = None,
    wait: Wait = 0,
) -> Case:
    """Starts an interview, or attaches to the one with this key. No model has run yet."""
    rubric, model = await resolve(site, person, body.rubric, body.model)
    case = await site.client.start(
        rubric,
        evidence=inputs(body.evidence),
        key=key if body.key is None else body.key,
        variant=body.variant,
        model=model,
        subject=body.subject,
        email=body.email,
        context=body.context,
        language=body.language,
        wait=False,
    )
    return await opened(request, response, site, person, case, wait)


@router.post("/screenings", status_code=202)
async def screen(
    request: Request,
    response: Response,
    site: TheSite,
    person: Caller,
    body: Screen,
    key: IdempotencyKey = None,
    wait: Wait = 0,
) -> Case:
    """Decides pass, hold or reject from the evidence alone, and asks nothing.

    The same subject, rubric, model and evidence give the same case again.
    """
    case = await _screen(site, person, body, inputs(body.evidence), key)
    return await opened(request, response, site, person, case, wait)


@router.post("/screenings/files", status_code=202)
async def screen_files(
    request: Request,
    response: Response,
    site: TheSite,
    person: Caller,
    body: Annotated[ScreenFiles, Form(media_type="multipart/form-data")],
    key: IdempotencyKey = None,
    wait: Wait = 0,
) -> Case:
    """A screening of uploaded files."""
    case = await _screen(site, person, body, await uploads(body.files, internal=False), key)
    return await opened(request, response, site, person, case, wait)


async def resolve(
    site: Site, person: Person, rubric: str | dict[str, JsonValue], model: str | None
) -> tuple[Rubric, str | None]:
    """The rubric and the model that a request asks for, if its sender may have them."""
    model = site.model(model)
    if isinstance(rubric, str):
        named, published_with = await site.services.resolver.published(rubric)
        return named, model or published_with
    inline = await asyncio.to_thread(parse_rubric, json.dumps(rubric, indent=1), "rubric.json")
    if not person.can("publish") and (power := await _power(site, inline)):
        roles = " or ".join(roles_with("publish"))
        raise HTTPException(
            403, f"A rubric that {power} must be published, or sent with the role {roles}."
        )
    return inline, model


async def opened(
    request: Request, response: Response, site: Site, person: Person, case: Case, wait: float
) -> Case:
    """A key can lead to an old case and its quotes, so this is a read too."""
    await site.log_access(request, person, case.case, always=True)
    response.headers["Location"] = f"/v1/cases/{case.case}"
    return await site.settled(case, wait)


async def _power(site: Site, rubric: Rubric) -> str | None:
    """Why only a publisher may send this rubric, if that is so."""
    stored = await asyncio.to_thread(site.catalog.versions.list, rubric.name)
    taken = {each.digest for each in stored}
    if rubric.name.lower() in shipped_names():
        taken.add((await site.services.resolver.shipped(rubric.name)).sha256())
    if rubric.sha256() in taken:
        return None  # The sender could have named it, so sending a copy gains nothing.
    if taken:
        # Statistics, score history, the gate's cases and callers' keys all go by the name.
        return f'differs from the deployment\'s "{rubric.name}" and takes its name'
    if rubric.tool_calls:
        return "calls the deployment's tools"
    if time_allowed(new_terms("", rubric, "")) + rubric.retention > LONGEST_INLINE_LOCK:
        return "locks its record for over 10 years"
    return None


async def _screen(
    site: Site,
    person: Person,
    body: Screen | ScreenFiles,
    evidence: Sequence[Text | Url | Upload],
    key: str | None,
) -> Case:
    rubric, model = await resolve(site, person, body.rubric, body.model)
    return await site.client.screen(
        rubric,
        evidence,
        subject=key if body.subject is None else body.subject,
        variant=body.variant,
        model=model,
        wait=False,
    )
