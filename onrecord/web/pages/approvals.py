"""The inbox of what waits for a named person, and their yes or no."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from onrecord.errors import DamagedError, ErasedError, NotFoundError, RefusedError, UnavailableError
from onrecord.frozen import Frozen
from onrecord.lookback.account import Account
from onrecord.policy.receipts import Result
from onrecord.web.access import TheSite, requires
from onrecord.web.pages.case_page import acted, banner_of
from onrecord.web.pages.forms import Stamp, typed
from onrecord.web.pages.rendering import Done, render
from onrecord.web.permissions import Person
from onrecord.web.site import ACTION_SECONDS, Site

PAGE = 10

Approver = Annotated[Person, requires("approve")]

_APPROVED: dict[Result | None, str] = {
    "failed": "approved-failed",
    "overtaken": "approved-lapsed",
    "expired": "approved-lapsed",
    "stale": "approved-lapsed",
}

router = APIRouter()


class Review(Frozen):
    approval: str = ""
    reason: str = ""
    inbox: bool = False


Posted = Annotated[Review, Form()]


@router.get("/approvals")
async def inbox(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("inspect")],
    done: Done,
    cursor: str = "",
) -> Response:
    page = await site.client.inbox(limit=PAGE, cursor=cursor or None)

    async def read(case: str) -> Account | None:
        """The index can be a moment behind. The record says whether it still waits."""
        with suppress(DamagedError, ErasedError, NotFoundError):
            told = await site.services.lookback.unverified_account(case)
            if told.result.approval or told.result.needs_confirmation:
                await site.log_access(request, person, case)
                return told
        return None

    found = await asyncio.gather(*(read(row.case) for row in page.items))
    return render(
        request,
        "approvals.html",
        accounts=[each for each in found if each],
        cursor=cursor,
        following=page.cursor,
        banner=banner_of(done),
    )


@router.post("/cases/{case}/approve")
async def approve(
    request: Request, site: TheSite, case: str, person: Approver, form: Posted, stamp: Stamp
) -> Response:
    return await _reviewed(request, site, case, person, form, stamp, True)


@router.post("/cases/{case}/deny")
async def deny(
    request: Request, site: TheSite, case: str, person: Approver, form: Posted, stamp: Stamp
) -> Response:
    return await _reviewed(request, site, case, person, form, stamp, False)


async def _reviewed(
    request: Request,
    site: Site,
    case: str,
    person: Person,
    form: Review,
    stamp: Stamp,
    approved: bool,
) -> Response:
    client, approval = site.client, form.approval or None

    async def review() -> str:
        """With no id this is about a rejection. It must never approve an action that nobody saw."""
        if not approval and not (await client.show(case)).outcome:
            raise RefusedError(f"{case} has no rejection that is waiting to be confirmed")
        await (client.approve if approved else client.deny)(
            case,
            by=person.name,
            approval=approval,
            reason=typed(form.reason),
            message_id=stamp.id,
            seen=stamp.seen,
            timeout=ACTION_SECONDS,
        )
        if not approval:
            return "confirmed" if approved else "held-instead"
        if not approved:
            return "denied"
        result = None
        with suppress(UnavailableError):  # An error now would look like a refusal.
            result = (await site.services.cases.read(case)).results.get(approval)
        return _APPROVED.get(result, "approved")

    return await acted(request, site, case, str, review(), "/approvals" if form.inbox else None)
