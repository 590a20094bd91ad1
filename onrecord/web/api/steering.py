"""What named people do to a case. The name is always the authenticated one."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import JsonValue

from onrecord.frozen import Frozen
from onrecord.policy.receipts import Decision
from onrecord.rubrics.schema import State
from onrecord.web.access import TheClient, requires
from onrecord.web.api.acting import PENDING, Acted, Acting, Action
from onrecord.web.api.parameters import CaseId, Id, Wait
from onrecord.web.permissions import Person
from onrecord.web.site import ACTION_SECONDS

router = APIRouter(prefix="/cases/{case}", tags=["steering"])
Approver = Annotated[Person, requires("approve")]
Operator = Annotated[Person, requires("steer")]


class Review(Action):
    approval: Id | None = None
    """The id of the approval that the person saw, so that no later one is decided unseen."""
    reason: str | None = None


class Override(Action):
    decision: Decision
    reason: str


class Correction(Action):
    criterion: Id
    reason: str
    value: JsonValue = None
    """Words such as `8 months`, or the value's JSON."""
    state: State | None = None
    """By default, the one that the value or the score gives."""
    score: float | None = None
    """A level on the criterion's own scale."""


class Extension(Action):
    duration: str
    """Such as `3d`."""


class Pin(Action):
    criterion: Id


class VariantChoice(Action):
    variant: Id


class Resent(Frozen):
    resent: int


_UNSAID, _PLAIN = Review(), Action()


@router.post("/approve", status_code=202)
async def approve(
    acting: Acting,
    client: TheClient,
    person: Approver,
    case: CaseId,
    body: Review = _UNSAID,
    wait: Wait = 0,
) -> Acted:
    """Approves the action that is waiting, or confirms a recommended rejection."""
    return await acting(
        body,
        lambda id: client.approve(
            case,
            approval=body.approval,
            reason=body.reason,
            wait=False,
            by=person.name,
            message_id=id,
            seen=body.seen,
            timeout=ACTION_SECONDS,
        ),
        wait,
    )


@router.post("/deny", status_code=202)
async def deny(
    acting: Acting,
    client: TheClient,
    person: Approver,
    case: CaseId,
    body: Review = _UNSAID,
    wait: Wait = 0,
) -> Acted:
    """Refuses the action that is waiting, or turns a recommended rejection into a hold."""
    return await acting(
        body,
        lambda id: client.deny(
            case,
            approval=body.approval,
            reason=body.reason,
            wait=False,
            by=person.name,
            message_id=id,
            seen=body.seen,
            timeout=ACTION_SECONDS,
        ),
        wait,
    )


@router.post("/override")
async def override(
    acting: Acting,
    client: TheClient,
    person: Annotated[Person, requires("override")],
    case: CaseId,
    body: Override,
) -> Acted:
    """Puts a person's decision in force. The original stays in the record beside it."""
    return await acting(
        body,
        lambda id: client.override(
            case, body.decision, reason=body.reason, by=person.name, message_id=id, seen=body.seen
        ),
    )


@router.post("/correct", responses=PENDING)
async def correct_verdict(
    acting: Acting,
    client: TheClient,
    person: Annotated[Person, requires("override")],
    case: CaseId,
    body: Correction,
) -> Acted:
    """Corrects a verdict or a value, beside the original. Gaps, score and decision follow."""
    return await acting(
        body,
        lambda id: client.correct(
            case,
            body.criterion,
            value=body.value,
            state=body.state,
            score=body.score,
            reason=body.reason,
            by=person.name,
            message_id=id,
            seen=body.seen,
            timeout=ACTION_SECONDS,
        ),
    )


@router.post("/take-over", responses=PENDING)
async def take_over(
    acting: Acting, client: TheClient, person: Operator, case: CaseId, body: Action = _PLAIN
) -> Acted:
    """Stops questions, reminders and actions. Evidence is still taken and assessed."""
    return await acting(
        body,
        lambda id: client.take_over(
            case, by=person.name, message_id=id, seen=body.seen, timeout=ACTION_SECONDS
        ),
    )


@router.post("/hand-back", responses=PENDING)
async def hand_back(
    acting: Acting, client: TheClient, person: Operator, case: CaseId, body: Action = _PLAIN
) -> Acted:
    """Lets the case ask and act again."""
    return await acting(
        body,
        lambda id: client.hand_back(
            case, by=person.name, message_id=id, seen=body.seen, timeout=ACTION_SECONDS
        ),
    )


@router.post("/extend", responses=PENDING)
async def extend(
    acting: Acting, client: TheClient, person: Operator, case: CaseId, body: Extension
) -> Acted:
    """Moves the deadline, and the record's locks with it. Each message id moves it again."""
    return await acting(
        body,
        lambda id: client.extend(
            case,
            body.duration,
            by=person.name,
            message_id=id,
            seen=body.seen,
            timeout=ACTION_SECONDS,
        ),
    )


@router.post("/pin", responses=PENDING)
async def pin(
    acting: Acting, client: TheClient, person: Operator, case: CaseId, body: Pin
) -> Acted:
    """Makes the next decision act on this criterion, if the menu permits."""
    return await acting(
        body,
        lambda id: client.pin(
            case,
            body.criterion,
            by=person.name,
            message_id=id,
            seen=body.seen,
            timeout=ACTION_SECONDS,
        ),
    )


@router.post("/variant", responses=PENDING)
async def set_variant(
    acting: Acting, client: TheClient, person: Operator, case: CaseId, body: VariantChoice
) -> Acted:
    """Assesses the evidence again under this variant. Evidence no longer changes it."""
    return await acting(
        body,
        lambda id: client.set_variant(
            case,
            body.variant,
            by=person.name,
            message_id=id,
            seen=body.seen,
            timeout=ACTION_SECONDS,
        ),
    )


@router.post("/resend", status_code=202)
async def resend(client: TheClient, person: Operator, case: CaseId) -> Resent:
    """Sends the case's failed notices again, under their own ids."""
    return Resent(resent=await client.resend(case))
