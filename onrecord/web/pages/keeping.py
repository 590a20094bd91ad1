"""Proving, exporting and holding a record."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from onrecord.lookback.account import CLAIM
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.api.keeping import bundle
from onrecord.web.api.personal_data import personal_data
from onrecord.web.pages.case_page import acted
from onrecord.web.pages.downloads import attachment
from onrecord.web.pages.forms import Field, typed
from onrecord.web.pages.rendering import render
from onrecord.web.permissions import Person

Holder = Annotated[Person, requires("hold")]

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


@router.post("/personal-data/export")
async def export_personal_data(
    site: TheSite,
    case: str,
    person: Annotated[Person, requires("export")],
    internal: Annotated[bool, Form()] = False,
) -> Response:
    return await personal_data(site, case, person, internal)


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
