"""A rubric's versions: store a candidate, run the gate, promote and roll back."""

import asyncio
import re
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from onrecord.catalog.versions import Promotion, Version
from onrecord.client.versions import LIMIT, MAX_CALLS, MAX_LIMIT
from onrecord.errors import InputError
from onrecord.gate.lineage import Versions
from onrecord.gate.report import Comparison
from onrecord.rubrics.loading import parse_rubric
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.api.parameters import Body
from onrecord.web.permissions import Person
from onrecord.web.site import Site

router = APIRouter(prefix="/rubrics/{name}", tags=["versions"])
Publisher = Annotated[Person, requires("publish")]

_CALIBRATED = re.compile(r"local:[0-9a-f]{16}")


class Proposal(Body):
    source: str
    """The rubric as YAML or JSON text. Its `name` must be the one in the path."""
    model: str | None = None
    """For the cases of this version. If absent, the live version's; `null` is the deployment's."""
    instructions: str | None = None
    """For the agent whose work the rubric judges. If absent, the live version's."""
    note: str | None = None


class Trial(Body):
    baseline: int | None = None
    """A version's number. By default, what is in force."""
    prompt: str | None = None
    """A prompt version for the candidate."""
    policy: int | None = None
    """A policy version for the candidate. The baseline keeps each case's own."""
    withdraw: tuple[str, ...] = ()
    """Tools that the candidate runs without."""
    irreversible: tuple[str, ...] = ()
    """Tools that wait for approval under the candidate."""
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] = LIMIT
    """How many of the latest closed cases."""
    max_calls: Annotated[int, Field(ge=0)] = MAX_CALLS
    """The most model calls to make."""


class Acknowledgement(Body):
    acknowledge: str | None = None
    """Why, if the gate flagged this version."""


class Rollback(Body):
    reason: str | None = None
    live: int | None = None
    """The version to undo. With it, a request that is sent twice goes back once."""


_TRIAL, _UNFLAGGED, _LATEST = Trial(), Acknowledgement(), Rollback()


@router.get("/versions", dependencies=[requires("read")])
async def list_versions(client: TheClient, name: str) -> Versions:
    """Every version and comparison, and the log of promotions and rollbacks."""
    return await client.versions(name)


@router.post("/versions", status_code=201)
async def propose_version(site: TheSite, person: Publisher, name: str, body: Proposal) -> Version:
    """Stores a candidate. Nothing live changes, and the same content is the same version."""
    rubric = await asyncio.to_thread(parse_rubric, body.source)
    if rubric.name != name:
        raise InputError(f'the rubric is named "{rubric.name}"; post it under that name')
    live, given = await asyncio.to_thread(site.catalog.versions.live, name), body.model_fields_set
    model = live.model if live and "model" not in given else body.model
    instructions = live.instructions if live and "instructions" not in given else body.instructions
    return await site.client.propose(
        body.source,
        by=person.name,
        model=await allowed_model(site, name, model),
        instructions=instructions,
        note=body.note,
    )


@router.get("/versions/{number}", dependencies=[requires("read")])
async def show_version(client: TheClient, name: str, number: int) -> Version:
    """One version, with its text as its author wrote it."""
    return await client.version(name, number)


@router.post("/versions/{number}/gate", status_code=201)
async def run_gate(
    client: TheClient, person: Publisher, name: str, number: int, body: Trial = _TRIAL
) -> Comparison:
    """Compares the version with the baseline on recorded cases, and answers when that is done."""
    baseline = None if body.baseline is None else await client.version(name, body.baseline)
    return await client.gate(
        await client.version(name, number),
        by=person.name,
        baseline=baseline,
        **body.model_dump(exclude={"baseline"}),
    )


@router.get("/comparisons/{number}", dependencies=[requires("read")])
async def show_comparison(client: TheClient, name: str, number: int) -> Comparison:
    """A comparison as it was recorded. It holds ids, enums and numbers, and nobody's words."""
    return await client.comparison(name, number)


@router.post("/versions/{number}/promote")
async def promote_version(
    client: TheClient, person: Publisher, name: str, number: int, body: Acknowledgement = _UNFLAGGED
) -> Promotion:
    """Makes the version the one that new cases get. Running cases keep theirs."""
    return await client.promote(name, number, by=person.name, acknowledge=body.acknowledge)


@router.post("/rollback")
async def roll_back(
    client: TheClient, person: Publisher, name: str, body: Rollback = _LATEST
) -> Promotion:
    """Undoes the latest promotion that stands."""
    return await client.rollback(name, by=person.name, reason=body.reason, live=body.live)


async def allowed_model(site: Site, rubric: str, model: str | None) -> str | None:
    """A request can name a saved calibration, or keep a version's model, and never a new path."""
    stored = await asyncio.to_thread(site.catalog.versions.list, rubric)
    if model and (_CALIBRATED.fullmatch(model) or any(each.model == model for each in stored)):
        return model
    return site.model(model)
