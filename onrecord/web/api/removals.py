"""Erasing a case, and following erasures and purges."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from onrecord import teams
from onrecord.client import Client
from onrecord.client.erasures import ErasurePlan, in_full
from onrecord.errors import NotFoundError, PendingError
from onrecord.frozen import Frozen
from onrecord.record.removals import Removal
from onrecord.web.access import TheClient, requires
from onrecord.web.api.keeping import UNSAID, Why
from onrecord.web.api.parameters import MAX_WAIT, CaseId
from onrecord.web.permissions import Person

router = APIRouter(tags=["records"])
_inspect = [requires("inspect")]


class Erased(Frozen):
    erased: tuple[str, ...]
    """The case, and those that had copied its evidence. Empty until the erasure has finished."""
    same_text: tuple[str, ...]
    """Cases that hold some of the same text, and stay readable."""
    removal: Removal


@router.get("/cases/{case}/erasure-plan", dependencies=_inspect)
async def plan_erasure(client: TheClient, case: CaseId) -> ErasurePlan:
    """What erasing would take, what would stop it, and where the same text would remain."""
    return await client.plan_erasure(case)


@router.post(
    "/cases/{case}/erase",
    responses={202: {"model": Erased, "description": "Accepted. It finishes by itself."}},
)
async def erase(
    client: TheClient,
    response: Response,
    person: Annotated[Person, requires("erase")],
    case: CaseId,
    body: Why = UNSAID,
    wait: Annotated[
        float, Query(ge=0, le=MAX_WAIT, description="Seconds to wait for it to finish.")
    ] = MAX_WAIT,
) -> Erased:
    """Makes the case unreadable for good. Its chain still verifies. Safe to repeat."""
    services, plan = client.services, await client.plan_erasure(case)
    seen = [await services.erasures.order_erasure(plan, by=person.name, reason=body.reason)]
    with suppress(TimeoutError, PendingError):
        async with asyncio.timeout(wait):
            await services.removals.finish(seen[0], seen.append)
    removal = in_full(await _teams_part(client, seen[-1]))
    if not removal.done:
        response.status_code = 202
        response.headers["Location"] = f"/v1/removals/{removal.id}"
    erased = removal.cases if removal.done else ()
    return Erased(erased=erased, same_text=plan.same_text, removal=removal)


@router.get("/removals", dependencies=_inspect)
async def removals(client: TheClient) -> list[Removal]:
    """The erasures and purges that have not finished, oldest first."""
    parts = [await _teams_part(client, each) for each in await client.removals()]
    return [each for each in parts if _concerns_team(each)]


@router.get("/removals/{id}", dependencies=_inspect)
async def removal(
    client: TheClient, id: Annotated[str, Path(description="An erasure's or a purge's id.")]
) -> Removal:
    """How far it has got. A finished one is kept for at least 30 days."""
    if _concerns_team(part := await _teams_part(client, await client.removal(id))):
        return part
    raise NotFoundError(f"no erasure or purge has the id {id[:60]!r}")


async def _teams_part(client: Client, removal: Removal) -> Removal:
    """Only for showing: an order that was carried on from this would lose the other cases."""
    lists = {name: getattr(removal, name) for name in ("cases", "kept", "same_text")}
    ours = {name: tuple(await client.services.cases.of_team(ids)) for name, ids in lists.items()}
    if ours == lists:
        return removal
    problem = removal.problem and "A step has failed, and is being tried again."
    return removal.model_copy(update={**ours, "through": 0, "problem": problem})


def _concerns_team(part: Removal) -> bool:
    return teams.current() is None or bool(part.cases or part.kept)
