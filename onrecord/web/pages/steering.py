"""What staff do to a case. Each action carries the name that signed in."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from onrecord.errors import ClosedError, InputError
from onrecord.policy.receipts import Decision
from onrecord.web.access import TheSite, requires
from onrecord.web.pages.case_page import acted
from onrecord.web.pages.forms import Field, Stamp, typed
from onrecord.web.permissions import Person
from onrecord.web.site import ACTION_SECONDS

Steerer = Annotated[Person, requires("steer")]

router = APIRouter(prefix="/cases/{case}")


@router.post("/override")
async def override(
    request: Request,
    site: TheSite,
    case: str,
    stamp: Stamp,
    person: Annotated[Person, requires("override")],
    decision: Annotated[Decision, Form()],
    reason: Field = "",
) -> Response:
    action = site.client.override(
        case, decision, by=person.name, reason=typed(reason), message_id=stamp.id, seen=stamp.seen
    )
    return await acted(request, site, case, "overridden", action)


@router.post("/correct")
async def correct(
    request: Request,
    site: TheSite,
    case: str,
    stamp: Stamp,
    person: Annotated[Person, requires("override")],
    criterion: Field = "",
    value: Field = "",
    state: Field = "",
    score: Field = "",
    reason: Field = "",
) -> Response:
    async def action() -> None:
        try:
            level = float(score) if score.strip() else None
        except ValueError:
            raise InputError("a level is a number") from None
        await site.client.correct(
            case,
            criterion,
            value=typed(value),
            state=state,
            score=level,
            reason=typed(reason),
            by=person.name,
            message_id=stamp.id,
            seen=stamp.seen,
            timeout=ACTION_SECONDS,
        )

    return await acted(request, site, case, "corrected", action())


@router.post("/take-over")
async def take_over(
    request: Request, site: TheSite, case: str, stamp: Stamp, person: Steerer
) -> Response:
    action = site.client.take_over(
        case, by=person.name, message_id=stamp.id, seen=stamp.seen, timeout=ACTION_SECONDS
    )
    return await acted(request, site, case, "taken-over", action)


@router.post("/hand-back")
async def hand_back(
    request: Request, site: TheSite, case: str, stamp: Stamp, person: Steerer
) -> Response:
    action = site.client.hand_back(
        case, by=person.name, message_id=stamp.id, seen=stamp.seen, timeout=ACTION_SECONDS
    )
    return await acted(request, site, case, "handed-back", action)


@router.post("/extend")
async def extend(
    request: Request, site: TheSite, case: str, stamp: Stamp, person: Steerer, duration: Field = ""
) -> Response:
    action = site.client.extend(
        case, duration, by=person.name, message_id=stamp.id, seen=stamp.seen, timeout=ACTION_SECONDS
    )
    return await acted(request, site, case, "extended", action)


@router.post("/variant")
async def set_variant(
    request: Request, site: TheSite, case: str, stamp: Stamp, person: Steerer, variant: Field = ""
) -> Response:
    action = site.client.set_variant(
        case, variant, by=person.name, message_id=stamp.id, seen=stamp.seen, timeout=ACTION_SECONDS
    )
    return await acted(request, site, case, "variant-set", action)


@router.post("/say")
async def say(
    request: Request, site: TheSite, case: str, stamp: Stamp, person: Steerer, text: Field = ""
) -> Response:
    words = typed(text)
    action = site.client.say(case, words, by=person.name, message_id=stamp.id, seen=stamp.seen)
    return await acted(request, site, case, "said", action)


@router.post("/note")
async def note(
    request: Request, site: TheSite, case: str, stamp: Stamp, person: Steerer, text: Field = ""
) -> Response:
    words = typed(text)
    action = site.client.note(case, words, by=person.name, message_id=stamp.id, seen=stamp.seen)
    return await acted(request, site, case, "noted", action)


@router.post("/resend", dependencies=[requires("steer")])
async def resend(request: Request, site: TheSite, case: str) -> Response:
    action = site.client.resend(case)
    return await acted(request, site, case, lambda n: "resent" if n else "none-resent", action)


@router.post("/cancel")
async def cancel(
    request: Request,
    site: TheSite,
    case: str,
    stamp: Stamp,
    person: Annotated[Person, requires("converse")],
    reason: Field = "",
) -> Response:
    async def action() -> None:
        shown = await site.client.cancel(
            case,
            by=person.name,
            reason=typed(reason),
            message_id=stamp.id,
            seen=stamp.seen,
            timeout=ACTION_SECONDS,
        )
        if shown.outcome and not await site.services.steering.is_done(case, stamp.id):
            raise ClosedError(f"The case had already closed as {shown.outcome}.")

    return await acted(request, site, case, "cancelled", action())


@router.post("/address")
async def readdress(
    request: Request, site: TheSite, case: str, stamp: Stamp, person: Steerer, email: Field = ""
) -> Response:
    action = site.client.readdress(case, email, by=person.name, seen=stamp.seen)
    return await acted(request, site, case, "readdressed", action)
