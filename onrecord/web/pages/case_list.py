"""The list of cases, as a page and as CSV."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from onrecord.catalog.paging import Page
from onrecord.catalog.rows import CaseRow
from onrecord.tables.writing import Cell
from onrecord.web.access import TheSite, requires
from onrecord.web.pages.downloads import BYTE_ORDER_MARK, attachment, csv_text
from onrecord.web.pages.rendering import render
from onrecord.web.permissions import Person
from onrecord.web.site import Site

PAGE = 25

View = Literal[
    "all", "raised", "waiting", "stalled", "awaiting_approval", "action_failed", "closed"
]

_EXPORT_PAGE = 100
_COLUMNS = (
    *("case", "subject", "rubric", "variant", "mode", "status", "outcome", "reason", "decision"),
    *("needs_confirmation", "score", "coverage", "lower_bound", "upper_bound", "gap_count"),
    *("questions_asked", "stalled", "held", "opened_at", "updated_at", "closed_at"),
    *("failed_actions", "superseded_by", "unattended", "name", "email"),
)

router = APIRouter()


@router.get("/cases", dependencies=[requires("inspect")])
async def list_cases(
    request: Request, site: TheSite, view: View = "all", q: str = "", cursor: str = ""
) -> Response:
    page = await _find(site, view, q, PAGE, cursor or None)
    unread = await asyncio.to_thread(site.catalog.index.summaries.behind) if q.strip() else ()
    return render(
        request, "cases.html", page=page, view=view, q=q, cursor=cursor, unread=len(unread)
    )


@router.get("/cases/export")
async def export_cases(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("export")],
    view: View = "all",
    q: str = "",
) -> Response:
    await site.log_access(request, person, None, always=True)
    if q.strip():
        await site.services.listings.catch_up()

    async def lines() -> AsyncIterator[str]:
        yield BYTE_ORDER_MARK + csv_text([_COLUMNS])
        cursor = None
        while True:
            page = await _find(site, view, q, _EXPORT_PAGE, cursor)
            yield csv_text(map(_cells, page.items))
            if (cursor := page.cursor) is None:
                return

    return StreamingResponse(lines(), media_type="text/csv", headers=attachment("cases.csv"))


async def _find(
    site: Site, view: View, query: str, limit: int, cursor: str | None
) -> Page[CaseRow]:
    return await site.client.cases(
        status=view if view == "waiting" or view == "closed" else None,
        in_inbox=view == "awaiting_approval",
        action_failed=view == "action_failed",
        raised=view == "raised",
        stalled=view == "stalled" or None,
        search=query.strip() or None,
        limit=limit,
        cursor=cursor,
    )


def _cells(row: CaseRow) -> Iterator[Cell]:
    lower, upper = row.bounds
    fields = row.model_dump(mode="json") | {"lower_bound": lower, "upper_bound": upper}
    return (fields[name] for name in _COLUMNS)
