"""Proving, exporting, holding and erasing a record."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from onrecord.errors import InputError, OnrecordError
from onrecord.lookback.account import CLAIM
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.api.keeping import bundle
from onrecord.web.pages.case_page import acted
from onrecord.web.pages.downloads import attachment
from onrecord.web.pages.forms import Field, typed
from onrecord.web.pages.rendering import render, see_other
from onrecord.web.permissions import Person
from onrecord.web.problems import describe
from onrecord.web.site import Site

Holder = Annotated[Person, requires("hold")]

_CONFIRMING_CHARACTERS = 6

router = APIRouter(prefix="/cases/{case}")
_inspect = [requires("inspect")]


@router.post("/verify", dependencies=_inspect)
async def verify(request: Request, client: TheClient, case: str) -> Response:
    found = await client.verify(case)
    return render(request, "case/verified.html", id=case, found=found, claim=CLAIM)


@router.post("/replay", dependencies=_inspect)
async def replay(request: Request, client: TheClient, case: str) -> Response:
    return render(request, "case/replayed.html", id=case, found=await client.replay(case))


@router.get("/report", dependencies=_inspect)
async def download_report(client: TheClient, case: str, internal: bool = True) -> Response:
    """A download, because this site's policy would strip the report of its inline style."""
    html = (await client.report(case, internal=internal)).encode(errors="replace")
    return Response(html, media_type="text/html", headers=attachment(f"{case}.html"))


@router.post("/export")
async def export(
    client: TheClient,
    case: str,
    person: Annotated[Person, requires("export")],
    readable: Annotated[bool, Form()] = False,
) -> Response:
    return await bundle(client, case, person, readable)


@router.post("/hold")
async def hold(
    request: Request, site: TheSite, case: str, person: Holder, reason: Field = ""
) -> Response:
    action = site.client.hold(case, by=person.name, reason=typed(reason))
    return await acted(request, site, case, "held", action)


@router.post("/release")
async def release(
    request: Request, site: TheSite, case: str, person: Holder, reason: Field = ""
) -> Response:
    action = site.client.release(case, by=person.name, reason=typed(reason))
    return await acted(request, site, case, "released", action)


@router.get("/erase", dependencies=_inspect)
async def offer_erasure(request: Request, site: TheSite, case: str) -> Response:
    return await _confirmation(request, site, case)


@router.post("/erase")
async def erase(
    request: Request,
    site: TheSite,
    case: str,
    person: Annotated[Person, requires("erase")],
    confirm: Field = "",
    reason: Field = "",
) -> Response:
    try:
        if confirm.strip() != (ending := case[-_CONFIRMING_CHARACTERS:]):
            raise InputError(f"Nothing was erased. To confirm, type {ending}.")
        await site.client.erase(case, by=person.name, reason=typed(reason))
    except OnrecordError as error:
        problem = describe(error)
        return await _confirmation(request, site, case, problem.status, problem.detail, reason)
    return see_other(f"/cases/{case}")


async def _confirmation(
    request: Request,
    site: Site,
    case: str,
    status: int = 200,
    problem: str | None = None,
    reason: str = "",
) -> Response:
    """An erasure that was interrupted has left nothing to show, and can still be finished."""
    begun = await site.client.erasure(case)
    return render(
        request,
        "case/erase.html",
        status,
        id=case,
        case=None if begun else await site.client.show(case),
        copies=await asyncio.to_thread(site.records.copies_of, case),
        ending=case[-_CONFIRMING_CHARACTERS:],
        problem=problem,
        reason=reason,
    )
