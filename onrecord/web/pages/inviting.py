"""Starts cases, and hands out their links. A link is shown once, because only its hash is kept."""

import asyncio
import base64
import json
import secrets
from collections.abc import Sequence
from typing import Annotated, Any

from babel import Locale
from fastapi import APIRouter, Form, Request, Response

from onrecord import teams
from onrecord.cases.own_words import offered
from onrecord.client.inputs import Input, Text
from onrecord.client.rosters import COLUMNS, Invitation
from onrecord.errors import InputError, OnrecordError, RefusedError, UnavailableError
from onrecord.rubrics.loading import shipped_names
from onrecord.subjects import MAX_UPLOADED_ROWS, read_uploaded
from onrecord.web.access import TheSite, requires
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


@router.get("/preview", dependencies=[requires("inspect")])
async def preview(
    request: Request, site: TheSite, rubric: str = "", language: str = ""
) -> Response:
    found = problem = None
    try:
        if rubric:
            loaded, _ = await site.services.resolver.published(rubric)
            found = await site.client.preview_invitation(loaded, language=language or None)
    except (InputError, RefusedError) as error:
        problem = describe(error)
    return render(
        request,
        "preview.html",
        problem.status if problem else 200,
        preview=found,
        problem=problem and problem.detail,
        typed={"rubric": rubric, "language": language},
        **await _choices(site),
    )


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
    language: Field = "",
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
            language=language or None,
            wait=False,
        )
        await site.log_access(request, person, case.case, always=True)
        link = await site.services.invitations.link(case.case, once=_once(person, key))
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
    language: Field = "",
    reopen: Annotated[bool, Form()] = False,
    files: Files = None,
) -> Response:
    try:
        loaded, model = await site.services.resolver.published(rubric)
        if len(tables := await forms.uploads(files)) != 1:
            raise InputError("choose one CSV or XLSX file")
        variants = [each.id for each in loaded.variants]
        table, warnings = tables[0], list[str]()
        invitees = await asyncio.to_thread(
            read_uploaded, table.data, table.name, variants, warnings.append
        )
        fields = _fields(context)
        invitations = await site.client.invite_all(
            loaded, invitees, model=model, context=fields, language=language or None, reopen=reopen
        )
    except OnrecordError as error:
        return await _refused(request, site, True, error)
    # A row can lead to an old case, and its link to that person's answers.
    for case in filter(None, (each.case for each in invitations)):
        await site.log_access(request, person, case, always=True)
    return render(
        request,
        "invited.html",
        invitations=invitations,
        download=_as_url(invitations),
        warnings=warnings,
    )


@router.post("/{case}/links")
async def make_link(
    request: Request, site: TheSite, case: str, person: Inviter, id: Field = ""
) -> Response:
    shown = await site.client.show(case)
    link = await site.services.invitations.link(case, once=_once(person, id))
    return render(request, "link.html", case=shown, link=link)


@router.post("/{case}/links/revoke", dependencies=_converse)
async def revoke_links(request: Request, site: TheSite, case: str) -> Response:
    action = site.client.revoke_links(case)
    return await acted(request, site, case, lambda n: "revoked" if n else "none-revoked", action)


def _once(person: Person, form: str) -> str | None:
    return json.dumps([person.name, form]) if form else None


async def _form(
    request: Request,
    site: Site,
    many: bool,
    typed: dict[str, str],
    status: int = 200,
    problem: str | None = None,
    unsettled: bool = False,
) -> Response:
    return render(
        request,
        "start.html",
        status,
        many=many,
        typed=typed,
        problem=problem,
        unsettled=unsettled,
        key=typed.get("key") or secrets.token_hex(16),
        most=MAX_UPLOADED_ROWS,
        **await _choices(site),
    )


async def _choices(site: Site) -> dict[str, Any]:
    published = await asyncio.to_thread(site.catalog.versions.published)
    names = teams.visible(sorted({*shipped_names(), *(e.name for e in published if e.live)}))
    return {
        "rubrics": [(name, name) for name in names],
        "languages": [(code, Locale(code).get_language_name("en")) for code in offered()],
    }


async def _refused(request: Request, site: Site, many: bool, error: OnrecordError) -> Response:
    problem, typed = describe(error), await forms.texts(request)
    unsettled = isinstance(error, UnavailableError)  # The case may have started by then.
    return await _form(request, site, many, typed, problem.status, problem.detail, unsettled)


def _fields(text: str) -> dict[str, str]:
    lines = [line.partition("=") for line in text.splitlines() if line.strip()]
    if not all(name.strip() and equals for name, equals, _ in lines):
        raise InputError("each line of the context is a name, = and a value")
    return {name.strip(): value.strip() for name, _, value in lines}


def _as_url(invitations: Sequence[Invitation]) -> str:
    """The file travels inside the page, so that the server need not keep the links."""
    rows = ([getattr(each, name) for name in COLUMNS] for each in invitations)
    text = BYTE_ORDER_MARK + csv_text([COLUMNS, *rows])
    return f"data:text/csv;base64,{base64.b64encode(text.encode(errors='replace')).decode()}"
