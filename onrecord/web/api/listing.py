"""Reading cases: one, a page of them, or their figures."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import AwareDatetime

from onrecord.cases.handoff import Handoff
from onrecord.catalog.paging import Page
from onrecord.catalog.rows import CaseRow
from onrecord.catalog.stats import Stats
from onrecord.errors import InputError
from onrecord.policy.events import Mode
from onrecord.policy.receipts import Decision, Outcome
from onrecord.policy.views import Case, Status
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.api.parameters import CaseId, Cursor, Limit, Wait

router = APIRouter(tags=["cases"], dependencies=[requires("read")])


async def _refuse_guessed_filters(request: Request) -> None:
    """To ignore one of these would pass off other people's cases as its matches."""
    for name in ("key", "email", "name"):
        if name in request.query_params:
            raise InputError(f'"{name}" is not a filter; use "search"')


@router.get("/cases", dependencies=[Depends(_refuse_guessed_filters)])
async def list_cases(
    client: TheClient,
    status: Status | None = None,
    outcome: Outcome | None = None,
    decision: Decision | None = None,
    rubric: str | None = None,
    mode: Mode | None = None,
    stalled: bool | None = None,
    needs_confirmation: bool | None = None,
    raised: Annotated[
        bool, Query(description="Only cases with something raised, and no reply or note since.")
    ] = False,
    subject: str | None = None,
    search: Annotated[
        str | None,
        Query(description="Part of a name, email, key or rubric, or the start of an id."),
    ] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Page[CaseRow]:
    """Newest first."""
    return await client.cases(
        status=status,
        outcome=outcome,
        decision=decision,
        rubric=rubric,
        mode=mode,
        stalled=stalled,
        needs_confirmation=needs_confirmation,
        raised=raised,
        subject=subject,
        search=search,
        limit=limit,
        cursor=cursor,
    )


@router.get("/cases/{case}")
async def show(
    site: TheSite,
    case: CaseId,
    wait: Wait = 0,
    after: Annotated[
        str | None, Query(description="The `head` you last saw, to wait for a change as well.")
    ] = None,
) -> Case:
    """The case as its record tells it. It may quote internal evidence: it is not a respondent's."""
    return await site.settle(case, wait, after)


@router.get("/cases/{case}/handoff")
async def handoff(client: TheClient, case: CaseId) -> Handoff:
    """What a person needs in order to carry on."""
    return await client.handoff(case)


@router.get("/approvals")
async def approvals(client: TheClient, limit: Limit = 50, cursor: Cursor = None) -> Page[CaseRow]:
    """Pending approvals and unconfirmed rejections, the longest waiting first."""
    return await client.inbox(limit=limit, cursor=cursor)


@router.get("/stats")
async def stats(
    client: TheClient, rubric: str | None = None, since: AwareDatetime | None = None
) -> Stats:
    """The dashboard's figures and their warnings."""
    return await client.stats(rubric=rubric, since=since)
