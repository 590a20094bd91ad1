"""Where a helpdesk's webhooks come. Nothing in one is believed but which ticket to look at."""

import asyncio
import logging
import re
from functools import lru_cache

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from temporalio.service import RPCError

from onrecord.client.connection import unreachable
from onrecord.errors import SettingsError
from onrecord.helpdesk import HelpdeskError
from onrecord.intake.limits import MB
from onrecord.outbound.channels import Channels
from onrecord.outbound.desks.desk import Desk
from onrecord.web import limits
from onrecord.web.access import Rule, TheSite
from onrecord.web.site import Site
from onrecord.workers.polls import nudge

logger = logging.getLogger("onrecord.web")
router = APIRouter()

_TICKET = re.compile(r"[\w.:-]{1,100}")
_BODY_BYTES = 2 * MB


class Signed(Rule):
    """Its proof is a signature over the body, and a mailed comment outgrows a public request."""

    def admit(self, request: Request) -> bool:
        return True


@router.post("/hooks/{channel}", dependencies=[Depends(Signed())])
async def hook(request: Request, site: TheSite, channel: str) -> Response:
    is_declared = channel in site.client.settings.channels
    try:
        desk = await asyncio.to_thread(_desk, site, channel) if is_declared else None
    except SettingsError as error:
        logger.error("a webhook cannot be checked: %s", error)
        raise HTTPException(503, "This channel is misconfigured: see the server's log.") from None
    if desk is None:
        raise HTTPException(404, "No helpdesk is declared under that name.")
    try:
        ticket = desk.verify(dict(request.headers), await _body(request))
    except HelpdeskError as error:
        # Not raised, or the helpdesk would be sent to the page for signing in.
        return PlainTextResponse(f"The webhook was refused: {error}.", 401)
    if ticket and _TICKET.fullmatch(ticket):
        temporal = await site.services.connection.temporal()
        try:
            await nudge(temporal, site.client.settings.task_queue, channel, ticket)
        except RPCError as error:
            raise unreachable(error) from None
    return Response(status_code=204)


@lru_cache(maxsize=100)
def _desk(site: Site, name: str) -> Desk | None:
    """Only this table is read, so the server needs no other channel's secrets."""
    settings = site.client.settings
    alone = settings.model_copy(update={"channels": {name: settings.channels[name]}})
    return Channels.from_settings(alone).desks.get(name)


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _BODY_BYTES:
            raise limits.too_large(_BODY_BYTES)
    return bytes(body)
