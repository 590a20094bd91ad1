"""What named people do to a case. The name is always the authenticated one."""

from typing import Annotated

from fastapi import APIRouter

from onrecord.frozen import Frozen
from onrecord.policy.receipts import Decision
from onrecord.policy.views import Case
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.api.parameters import Body, CaseId, Id, Wait
from onrecord.web.permissions import Person

router = APIRouter(prefix="/cases/{case}", tags=["steering"])
Approver = Annotated[Person, requires("approve")]
Operator = Annotated[Person, requires("steer")]


class Review(Body):
    approval: Id | None = None
    """The id of the approval that the person saw, so that no later one is decided unseen."""
    reason: str | None = None


class Override(Body):
    decision: Decision
    reason: str


class Extension(Body):
    duration: str
    """Such as `3d`."""


class Pin(Body):
    criterion: Id


class Resent(Frozen):
    resent: int


_UNSAID = Review()


@router.post("/approve", status_code=202)
async def approve(
    site: TheSite, person: Approver, case: CaseId, body: Review = _UNSAID, wait: Wait = 0
) -> Case:
    """Approves the action that is waiting, or confirms a recommended rejection."""
    shown = await site.client.approve(
        case, by=person.name, approval=body.approval, reason=body.reason, wait=False
    )
    return await site.settled(shown, wait)


@router.post("/deny", status_code=202)
async def deny(
    site: TheSite, person: Approver, case: CaseId, body: Review = _UNSAID, wait: Wait = 0
) -> Case:
    """Refuses the action that is waiting, or turns a recommended rejection into a hold."""
    shown = await site.client.deny(
        case, by=person.name, approval=body.approval, reason=body.reason, wait=False
    )
    return await site.settled(shown, wait)


@router.post("/override")
async def override(
    client: TheClient, person: Annotated[Person, requires("override")], case: CaseId, body: Override
) -> Case:
    """Puts a person's decision in force. The original stays in the record beside it."""
    return await client.override(case, body.decision, by=person.name, reason=body.reason)


@router.post("/take-over")
async def take_over(client: TheClient, person: Operator, case: CaseId) -> Case:
    """Stops questions, reminders and actions. Evidence is still taken and assessed."""
    return await client.take_over(case, by=person.name)


@router.post("/hand-back")
async def hand_back(client: TheClient, person: Operator, case: CaseId) -> Case:
    """Lets the case ask and act again."""
    return await client.hand_back(case, by=person.name)


@router.post("/extend")
async def extend(client: TheClient, person: Operator, case: CaseId, body: Extension) -> Case:
    """Moves the deadline, and the record's locks with it. Each request moves it again."""
    return await client.extend(case, body.duration, by=person.name)


@router.post("/pin")
async def pin(client: TheClient, person: Operator, case: CaseId, body: Pin) -> Case:
    """Makes the next decision act on this criterion, if the menu permits."""
    return await client.pin(case, body.criterion, by=person.name)


@router.post("/resend", status_code=202)
async def resend(client: TheClient, person: Operator, case: CaseId) -> Resent:
    """Sends the case's failed notices again, under their own ids."""
    return Resent(resent=await client.resend(case))
