"""Erasing a case, and the progress of erasures and purges."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Request, Response

from onrecord.client.erasures import in_full
from onrecord.errors import InputError, OnrecordError, PendingError, UnconfirmedError
from onrecord.record.entries import Erasure
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.access_logging import log_outcome
from onrecord.web.api.removals import removals
from onrecord.web.pages.forms import Field, typed
from onrecord.web.pages.rendering import render, see_other
from onrecord.web.permissions import Person
from onrecord.web.problems import describe
from onrecord.web.site import Site

_CONFIRMING_CHARACTERS = 6

router = APIRouter()
_inspect = [requires("inspect")]


@router.get("/removals", dependencies=_inspect)
async def show_removals(request: Request, client: TheClient) -> Response:
    return render(request, "removals.html", removals=await removals(client))


@router.get("/cases/{case}/erase", dependencies=_inspect)
async def offer_erasure(request: Request, site: TheSite, case: str) -> Response:
    return await _confirmation(request, site, case)


@router.post("/cases/{case}/erase")
async def erase(
    request: Request,
    site: TheSite,
    case: str,
    person: Annotated[Person, requires("erase")],
    confirm: Field = "",
    reason: Field = "",
) -> Response:
    erasures = site.services.erasures
    try:
        if confirm.strip() != (ending := case[-_CONFIRMING_CHARACTERS:]):
            raise InputError(f"Nothing was erased. To confirm, type {ending}.")
        plan = await erasures.plan_erasure(case)
        in_full(await erasures.order_erasure(plan, by=person.name, reason=typed(reason)))
    except (PendingError, UnconfirmedError):  # The form must not suggest that nothing happened.
        raise
    except OnrecordError as error:
        problem = describe(error)
        return await _confirmation(request, site, case, problem.status, problem.detail, reason)
    log_outcome(request, "accepted")
    return see_other(f"/cases/{case}")


async def erased_page(request: Request, site: Site, case: str, erasure: Erasure) -> Response:
    unfinished = (each for each in await site.client.removals() if case in each.cases)
    removal = next((each for each in unfinished if each.kind == "erasure"), None)
    return render(
        request,
        "case/erased.html",
        410,
        id=case,
        # Read again, as its order may have finished since, and it would then seem to have none.
        erasure=erasure if removal else await site.client.erasure(case),
        removal=removal,
        held=await asyncio.to_thread(site.records.is_held, case),
    )


async def _confirmation(
    request: Request,
    site: Site,
    case: str,
    status: int = 200,
    problem: str | None = None,
    reason: str = "",
) -> Response:
    """A case that is erased has nothing left to show, and may still have copies to erase."""
    begun = await site.client.erasure(case)
    return render(
        request,
        "case/erase.html",
        status,
        id=case,
        case=None if begun else await site.client.show(case),
        plan=await site.client.plan_erasure(case),
        ending=case[-_CONFIRMING_CHARACTERS:],
        problem=problem,
        reason=reason,
    )
