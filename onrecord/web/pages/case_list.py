"""The list of cases, as a page and as CSV."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from onrecord.cases.bodies import Body
from onrecord.catalog.rows import CaseRow
from onrecord.errors import OnrecordError
from onrecord.policy.events import Opened
from onrecord.record.records import Records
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
    *("failed_actions", "superseded_by", "unattended"),
)

router = APIRouter()


@dataclass(frozen=True)
class Listed:
    row: CaseRow
    subject: str | None

    @property
    def bounds(self) -> tuple[float, float]:
        lower = (self.row.score or 0) * self.row.coverage
        return round(lower, 6), round(lower + 1 - self.row.coverage, 6)

    def cells(self) -> Iterator[Cell]:
        lower, upper = self.bounds
        more = {"subject": self.subject, "lower_bound": lower, "upper_bound": upper}
        fields = self.row.model_dump(mode="json") | more
        return (fields[name] for name in _COLUMNS)


@router.get("/cases", dependencies=[requires("inspect")])
async def list_cases(
    request: Request, site: TheSite, view: View = "all", q: str = "", cursor: str = ""
) -> Response:
    listed, following = await _find(site, view, q.strip(), PAGE, cursor or None)
    return render(
        request, "cases.html", listed=listed, view=view, q=q, cursor=cursor, following=following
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

    async def lines() -> AsyncIterator[str]:
        yield BYTE_ORDER_MARK + csv_text([_COLUMNS])
        cursor = None
        while True:
            listed, cursor = await _find(site, view, q.strip(), _EXPORT_PAGE, cursor)
            yield csv_text(each.cells() for each in listed)
            if cursor is None:
                return

    return StreamingResponse(lines(), media_type="text/csv", headers=attachment("cases.csv"))


async def _find(
    site: Site, view: View, query: str, limit: int, cursor: str | None
) -> tuple[list[Listed], str | None]:
    """A query is a subject if any case has exactly that one. Otherwise it is an id or a rubric."""
    is_subject = bool(query and await site.client.cases_of(query))
    page = await site.client.cases(
        status=view if view == "waiting" or view == "closed" else None,
        in_inbox=view == "awaiting_approval",
        action_failed=view == "action_failed",
        raised=view == "raised",
        stalled=view == "stalled" or None,
        subject=query if is_subject else None,
        search=None if is_subject else query or None,
        limit=limit,
        cursor=cursor,
    )
    reads = (asyncio.to_thread(_subject, site.records, row.case) for row in page.items)
    subjects = await asyncio.gather(*reads)
    return list(map(Listed, page.items, subjects)), page.cursor


def _subject(records: Records, case: str) -> str | None:
    """The index holds no personal text, so this reads the record's first entry, and no more."""
    try:
        opened = Body.of(next(records.read(case))).events[0]
    except OnrecordError:
        return None  # The case's own page says what is wrong with it.
    return opened.terms.subject if isinstance(opened, Opened) else None
