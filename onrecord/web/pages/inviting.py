"""Starts cases, and hands out their links. A link is shown once, because only its hash is kept."""

import asyncio
import base64
import secrets
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Request, Response

from onrecord.client.inputs import Input, Text
from onrecord.client.invitations import Invitation
from onrecord.errors import InputError, OnrecordError
from onrecord.rubrics.loading import shipped_names
from onrecord.subjects import MAX_UPLOADED_ROWS, read_uploaded
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.pages import forms
from onrecord.web.pages.case_page import acted
from onrecord.web.pages.downloads import BYTE_ORDER_MARK, csv_text
from onrecord.web.pages.forms import Field, Files
from onrecord.web.pages.rendering import render
from onrecord.web.permissions import Person
from onrecord.web.problems import describe
from onrecord.web.site import Site

router = APIRouter(prefix="/cases")
_converse = [requires("converse")]
Inviter = Annotated[Person, requires("converse")]


@router.get("/new", dependencies=[requires("inspect")])
async def offer_start(
    request: Request, site: TheSite, many: bool = False, rubric: str = ""
) -> Response:
    return await _form(request, site, many, {"rubric": rubric})


@router.post("/new")
async def start(
    request: Request,
    site: TheSite,
    person: Inviter,
    rubric: Field = "",
    subject: Field = "",
    email: Field = "",
    address: Field = "",
    note: Field = "",
    context: Field = "",
    key: Field = "",
    files: Files = None,
) -> Response:
    """The form's random `key` makes a second submission attach to the first one's case."""
    try:
        if not (subject := subject.strip()):
            raise InputError("say who or what the case is about")
        evidence: list[Input] = [*await forms.uploads(files), *forms.addresses(address)]
        if note.strip():
            evidence.append(Text(forms.typed(note), internal=True))
        loaded, model = await site.services.resolver.published(rubric)
        case = await site.client.start(
            loaded,
            evidence=evidence,
            key=f"web/{key}/{subject}" if key else None,
            model=model,
            subject=subject,
            email=email.strip() or None,
            context=_fields(context),
            wait=False,
        )
        await site.log_access(request, person, case.case, always=True)
        link = await site.client.invite(case.case)
    except OnrecordError as error:
        return await _refused(request, site, False, error)
    return render(request, "link.html", case=case, link=link)


@router.post("/invite")
async def invite_many(
    request: Request,
    site: TheSite,
    person: Inviter,
    rubric: Field = "",
    context: Field = "",
    files: Files = None,
) -> Response:
    try:
        loaded, model = await site.services.resolver.published(rubric)
        if len(tables := await forms.uploads(files)) != 1:
            raise InputError("choose one CSV or XLSX file")
        variants = [each.id for each in loaded.variants]
        invitees = await asyncio.to_thread(read_uploaded, tables[0].data, tables[0].name, variants)
        fields = _fields(context)
        invitations = await site.client.invite_all(loaded, invitees, model=model, context=fields)
    except OnrecordError as error:
        return await _refused(request, site, True, error)
    # A row can lead to an old case, and its link to that person's answers.
    for case in filter(None, (each.case for each in invitations)):
        await site.log_access(request, person, case, always=True)
    return render(request, "invited.html", invitations=invitations, download=_as_url(invitations))


@router.post("/{case}/links", dependencies=_converse)
async def make_link(request: Request, client: TheClient, case: str) -> Response:
    link = await client.invite(case)
    return render(request, "link.html", case=await client.show(case), link=link)


@router.post("/{case}/links/revoke", dependencies=_converse)
async def revoke_links(request: Request, site: TheSite, case: str) -> Response:
    return await acted(request, site, case, "revoked", site.client.revoke_links(case))


async def _form(
    request: Request,
    site: Site,
    many: bool,
    typed: dict[str, str],
    status: int = 200,
    problem: str | None = None,
) -> Response:
    published = await asyncio.to_thread(site.catalog.versions.published)
    names = sorted({*shipped_names(), *(each.name for each in published if each.live)})
    return render(
        request,
        "start.html",
        status,
        many=many,
        typed=typed,
        problem=problem,
        rubrics=[(name, name) for name in names],
        key=typed.get("key") or secrets.token_hex(16),
        most=MAX_UPLOADED_ROWS,
    )


async def _refused(request: Request, site: Site, many: bool, error: OnrecordError) -> Response:
    problem, typed = describe(error), await forms.texts(request)
    return await _form(request, site, many, typed, problem.status, problem.detail)


def _fields(text: str) -> dict[str, str]:
    lines = [line.partition("=") for line in text.splitlines() if line.strip()]
    if not all(name.strip() and equals for name, equals, _ in lines):
        raise InputError("each line of the context is a name, = and a value")
    return {name.strip(): value.strip() for name, _, value in lines}


def _as_url(invitations: Sequence[Invitation]) -> str:
    """The file travels inside the page, so that the server need not keep the links."""
    rows = ((i.subject, i.email, i.case, i.url, i.problem) for i in invitations)
    text = BYTE_ORDER_MARK + csv_text([("subject", "email", "case", "url", "problem"), *rows])
    return f"data:text/csv;base64,{base64.b64encode(text.encode(errors='replace')).decode()}"
