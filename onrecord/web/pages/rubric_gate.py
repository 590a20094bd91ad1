"""Takes a candidate through the gate: compare, then promote or roll back."""

import asyncio
import difflib
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response

from onrecord.catalog.versions import Version
from onrecord.client.versions import LIMIT, MAX_CALLS, MAX_LIMIT
from onrecord.errors import NotFoundError, OnrecordError, RefusedError
from onrecord.gate import wording
from onrecord.gate.report import Comparison
from onrecord.policy.versions import LATEST
from onrecord.rubrics.form.changes import changes
from onrecord.web.access import TheSite, requires
from onrecord.web.pages.forms import Field, texts
from onrecord.web.pages.rendering import Done, render, see_done, see_other
from onrecord.web.pages.rubrics import find, read_page
from onrecord.web.permissions import Person
from onrecord.web.problems import describe
from onrecord.web.site import Site

router = APIRouter(prefix="/rubrics/{name}")
Publisher = Annotated[Person, requires("publish")]
Number = Annotated[int, Form()]
Tools = Annotated[list[str] | None, Form()]

_FLIPS_SHOWN = 100


@router.get("/gate", dependencies=[requires("inspect")])
async def gate_page(
    request: Request,
    site: TheSite,
    name: str,
    version: int,
    done: Done,
    comparison: int | None = None,
) -> Response:
    return await _page(request, site, await site.client.version(name, version), comparison, done)


@router.post("/gate")
async def compare_version(
    request: Request,
    site: TheSite,
    person: Publisher,
    name: str,
    version: Number,
    limit: Number = LIMIT,
    max_calls: Number = MAX_CALLS,
    policy: Annotated[int | None, Form()] = None,
    withdraw: Tools = None,
    irreversible: Tools = None,
) -> Response:
    candidate = await site.client.version(name, version)
    try:
        compared = await site.client.gate(
            candidate,
            by=person.name,
            policy=policy,
            limit=limit,
            max_calls=max_calls,
            withdraw=withdraw or (),
            irreversible=irreversible or (),
        )
    except OnrecordError as error:
        return await _page(request, site, candidate, error=error)
    return see_other(f"/rubrics/{quote(name)}/gate", version=version, comparison=compared.id)


@router.post("/promote")
async def promote_candidate(
    request: Request,
    site: TheSite,
    person: Publisher,
    name: str,
    version: Number,
    acknowledge: Field = "",
) -> Response:
    candidate = await site.client.version(name, version)
    try:
        await site.client.promote(name, version, by=person.name, acknowledge=acknowledge)
    except OnrecordError as error:
        return await _page(request, site, candidate, error=error)
    return see_done(request, "promoted", f"/rubrics/{quote(name)}")


@router.post("/rollback")
async def roll_back_version(
    request: Request, site: TheSite, person: Publisher, name: str, live: Number, reason: Field = ""
) -> Response:
    try:
        await site.client.rollback(name, by=person.name, reason=reason, live=live)
    except RefusedError as error:
        problem = describe(error)
        return await read_page(request, site, name, status=problem.status, problem=problem.detail)
    return see_done(request, "rolled-back", f"/rubrics/{quote(name)}")


async def _page(
    request: Request,
    site: Site,
    version: Version,
    comparison: int | None = None,
    done: str = "",
    *,
    error: OnrecordError | None = None,
) -> Response:
    name, client, lineage = version.name, site.client, site.lineage
    stored, deciding = (
        await client.versions(name),
        await asyncio.to_thread(lineage.deciding, version),
    )
    own = [each for each in stored.comparisons if each.candidate.version == version.number]
    shown = deciding or next(iter(own), None)
    if comparison is not None and not (shown := next((c for c in own if c.id == comparison), None)):
        raise NotFoundError(f"version {version.number} has no comparison {comparison}")
    against = shown.baseline.version if shown and shown.baseline else None
    old = await asyncio.to_thread(find, site, name, against)
    is_first = old.version == version
    instructions = old.version.instructions if old.version and not is_first else None
    return render(
        request,
        "rubrics/gate.html",
        describe(error).status if error else 200,
        version=version,
        old=None if is_first else old,
        live=stored.live,
        changes=await asyncio.to_thread(changes, old.rubric, version.rubric),
        lines=await asyncio.to_thread(_diff, "" if is_first else old.source, version.source),
        instructions=await asyncio.to_thread(_diff, instructions or "", version.instructions or ""),
        compared=shown,
        subjects=await _subjects(site, shown) if shown else {},
        deciding=deciding,
        comparisons=own,
        needs_comparison=await asyncio.to_thread(lineage.needs_comparison, version),
        is_in_use=await asyncio.to_thread(lineage.is_in_use, name),
        tools=sorted({call.tool for call in version.rubric.tool_calls}),
        typed={"limit": LIMIT, "max_calls": MAX_CALLS} | (await texts(request) if error else {}),
        most=MAX_LIMIT,
        flips_shown=_FLIPS_SHOWN,
        wording=wording,
        names=wording.labels(old.rubric, version.rubric),
        latest_policy=LATEST.version,
        done=done,
        problem=describe(error).detail if error else None,
    )


async def _subjects(site: Site, compared: Comparison) -> dict[str, str | None]:
    """Looked up for each visit, because a comparison outlives an erasure and so holds no name."""
    moved = {each.case for each in compared.scores[:_FLIPS_SHOWN]}
    who = await site.services.listings.who(moved | {e.case for e in compared.flips[:_FLIPS_SHOWN]})
    return {case: each["name"] or each["subject"] or each["email"] for case, each in who.items()}


def _diff(old: str, new: str) -> list[str]:
    """Without the two lines that name the files."""
    return list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm=""))[2:]
