"""The inbox of what waits for a named person, and their yes or no."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Request, Response

from onrecord.errors import DamagedError, ErasedError, NotFoundError, RefusedError
from onrecord.lookback.account import Account
from onrecord.web.access import TheSite, requires
from onrecord.web.pages.case_page import DONE, acted
from onrecord.web.pages.forms import Field, typed
from onrecord.web.pages.rendering import render, see_other
from onrecord.web.permissions import Person
from onrecord.web.site import Site

PAGE = 10

Approver = Annotated[Person, requires("approve")]

_SETTLE_SECONDS = 3

router = APIRouter()


@router.get("/approvals")
async def inbox(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("inspect")],
    cursor: str = "",
    done: str = "",
) -> Response:
    page = await site.client.inbox(limit=PAGE, cursor=cursor or None)

    async def read(case: str) -> Account | None:
        """The index can be a moment behind. The record says whether it still waits."""
        with suppress(DamagedError, ErasedError, NotFoundError):
            told = await site.client.explain(case)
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
        done=DONE.get(done),
    )


@router.post("/cases/{case}/approve")
async def approve(
    request: Request,
    site: TheSite,
    case: str,
    person: Approver,
    approval: Field = "",
    reason: Field = "",
    inbox: Field = "",
) -> Response:
    action = _review(site, case, True, person, approval, reason)
    return _back(await acted(request, site, case, "approved", action), inbox, "approved")


@router.post("/cases/{case}/deny")
async def deny(
    request: Request,
    site: TheSite,
    case: str,
    person: Approver,
    approval: Field = "",
    reason: Field = "",
    inbox: Field = "",
) -> Response:
    action = _review(site, case, False, person, approval, reason)
    return _back(await acted(request, site, case, "denied", action), inbox, "denied")


async def _review(
    site: Site, case: str, approved: bool, person: Person, approval: str, reason: str
) -> None:
    """With no id this is about a rejection. It must never approve an action that nobody saw."""
    client = site.client
    if not approval and not (await client.show(case)).needs_confirmation:
        raise RefusedError(f"{case} has no rejection that is waiting to be confirmed")
    review = client.approve if approved else client.deny
    await review(case, by=person.name, approval=approval or None, reason=typed(reason), wait=False)
    await site.settle(case, _SETTLE_SECONDS)


def _back(response: Response, inbox: str, done: str) -> Response:
    return see_other("/approvals", done=done) if inbox and response.status_code == 303 else response
