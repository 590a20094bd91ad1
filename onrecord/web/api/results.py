"""Comparing the subjects of a rubric."""

import asyncio
from dataclasses import replace
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from onrecord.catalog import results
from onrecord.catalog.rows import Results
from onrecord.client import result_files
from onrecord.web.access import TheSite, requires
from onrecord.web.api.parameters import Cursor, Limit
from onrecord.web.permissions import Person

router = APIRouter(prefix="/rubrics/{name}/results", tags=["cases"])


async def _asked(
    name: Annotated[str, Path(description="Every version's cases, or as `NAME@3` only one's.")],
    sort: Annotated[
        str | None,
        Query(
            description="A field, with `:asc` or `:desc` if you like. By default, the lower bound."
        ),
    ] = None,
    where: Annotated[
        list[str] | None, Query(description="Filters, such as `years>=2y`. All must hold.")
    ] = None,
    search: Annotated[str | None, Query(description="Part of a name, email or key.")] = None,
    all_cases: Annotated[bool, Query(description="A subject's earlier cases too.")] = False,
) -> results.Query:
    return results.Query(name, None, sort, tuple(where or ()), search, all_cases)


Asked = Annotated[results.Query, Depends(_asked)]


@router.get("")
async def list_results(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("read")],
    asked: Asked,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Results:
    """One row a subject, with each criterion's state and value."""
    await site.log_access(request, person, None)
    return await site.services.rankings.named(replace(asked, limit=limit, cursor=cursor))


@router.get(
    "/export",
    response_class=Response,
    responses={200: {"content": {type: {} for type in result_files.MEDIA_TYPES.values()}}},
)
async def export_results(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("export")],
    asked: Asked,
    format: result_files.Format = "csv",
) -> Response:
    """Every row, as a file. `X-Unread-Cases` counts the cases that could not be read."""
    await site.log_access(request, person, None, always=True)
    found = await site.services.rankings.named(replace(asked, limit=None))
    return Response(
        await asyncio.to_thread(result_files.encode, found, format),
        media_type=result_files.MEDIA_TYPES[format],
        headers={
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(found.rubric)}.{format}",
            "X-Unread-Cases": str(found.unread),
        },
    )
