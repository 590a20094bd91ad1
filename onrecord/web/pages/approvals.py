"""The inbox of what waits for a named person, and their yes or no."""

import asyncio
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from onrecord.errors import DamagedError, ErasedError, NotFoundError, RefusedError
from onrecord.frozen import Frozen
from onrecord.lookback.account import Account
from onrecord.web.access import TheSite, requires
from onrecord.web.pages.case_page import DONE, acted
from onrecord.web.pages.forms import typed
from onrecord.web.pages.rendering import render, see_other
from onrecord.web.permissions import Person
from onrecord.web.site import Site

PAGE = 10

Approver = Annotated[Person, requires("approve")]

_SETTLE_SECONDS = 3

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
    request: Request, site: TheSite, case: str, person: Approver, form: Posted
) -> Response:
    return await _reviewed(request, site, case, person, form, "approved")


@router.post("/cases/{case}/deny")
async def deny(
    request: Request, site: TheSite, case: str, person: Approver, form: Posted
) -> Response:
    return await _reviewed(request, site, case, person, form, "denied")


async def _reviewed(
    request: Request,
    site: Site,
    case: str,
    person: Person,
    form: Review,
    done: Literal["approved", "denied"],
) -> Response:
    client, approval = site.client, form.approval or None

    async def review() -> None:
        """With no id this is about a rejection. It must never approve an action that nobody saw."""
        if not approval and not (await client.show(case)).needs_confirmation:
            raise RefusedError(f"{case} has no rejection that is waiting to be confirmed")
        send = client.approve if done == "approved" else client.deny
        await send(case, by=person.name, approval=approval, reason=typed(form.reason), wait=False)
        await site.settle(case, _SETTLE_SECONDS)

    page = await acted(request, site, case, done, review())
    return see_other("/approvals", done=done) if form.inbox and page.status_code == 303 else page
