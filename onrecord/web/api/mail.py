"""Mail that a mail server, or an inbound-mail service, hands over."""

from fastapi import APIRouter, Request, Response

from onrecord.policy.views import Case
from onrecord.web.access import TheSite
from onrecord.web.api.opening import Caller

router = APIRouter(tags=["conversation"])
_RAW = {"message/rfc822": {"schema": {"type": "string", "format": "binary"}}}


@router.post(
    "/channels/{channel}/mail",
    status_code=202,
    response_model=Case,
    responses={204: {"description": "A machine or a list sent it, and it has no case."}},
    openapi_extra={"requestBody": {"required": True, "content": _RAW}},
)
async def receive(request: Request, site: TheSite, person: Caller, channel: str) -> Case | Response:
    """Takes one raw mail, and returns its case. The same mail again counts once."""
    case = await site.client.receive(channel, await request.body(), wait=False)
    if case is None:
        return Response(status_code=204)
    await site.log_access(request, person, case.case, always=True)
    return case
