"""Who read or exported what."""

from fastapi import APIRouter, Request, Response

from onrecord.web.access import TheClient, requires
from onrecord.web.pages.rendering import render

router = APIRouter()


@router.get("/access-log", dependencies=[requires("audit")])
async def show_log(request: Request, client: TheClient, q: str = "", cursor: str = "") -> Response:
    query = q.strip() or None
    is_case = q.strip().startswith("case-")
    page = await client.access_log(
        case=query if is_case else None, name=None if is_case else query, cursor=cursor or None
    )
    return render(request, "access_log.html", page=page, q=q, cursor=cursor)
