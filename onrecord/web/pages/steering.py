"""What staff do to a case. Each action carries the name that signed in."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from onrecord.policy.receipts import Decision
from onrecord.web.access import TheSite, requires
from onrecord.web.pages.case_page import acted
from onrecord.web.pages.forms import Field, typed
from onrecord.web.permissions import Person

Steerer = Annotated[Person, requires("steer")]

router = APIRouter(prefix="/cases/{case}")


@router.post("/override")
async def override(
    request: Request,
    site: TheSite,
    case: str,
    person: Annotated[Person, requires("override")],
    decision: Annotated[Decision, Form()],
    reason: Field = "",
) -> Response:
    action = site.client.override(case, decision, by=person.name, reason=typed(reason))
    return await acted(request, site, case, "overridden", action)


@router.post("/take-over")
async def take_over(request: Request, site: TheSite, case: str, person: Steerer) -> Response:
    action = site.client.take_over(case, by=person.name)
    return await acted(request, site, case, "taken-over", action)


@router.post("/hand-back")
async def hand_back(request: Request, site: TheSite, case: str, person: Steerer) -> Response:
    action = site.client.hand_back(case, by=person.name)
    return await acted(request, site, case, "handed-back", action)


@router.post("/extend")
async def extend(
    request: Request, site: TheSite, case: str, person: Steerer, duration: Field = ""
) -> Response:
    action = site.client.extend(case, duration, by=person.name)
    return await acted(request, site, case, "extended", action)


@router.post("/resend", dependencies=[requires("steer")])
async def resend(request: Request, site: TheSite, case: str) -> Response:
    return await acted(request, site, case, "resent", site.client.resend(case))


@router.post("/cancel")
async def cancel(
    request: Request,
    site: TheSite,
    case: str,
    person: Annotated[Person, requires("converse")],
    reason: Field = "",
) -> Response:
    action = site.client.cancel(case, by=person.name, reason=typed(reason))
    return await acted(request, site, case, "cancelled", action)
