"""One case, for staff: its result, how coverage filled in, and all that was decided."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from onrecord.cases.handoff import handoff
from onrecord.cases.wording import CAUSES
from onrecord.errors import (
    DamagedError,
    ErasedError,
    NotFoundError,
    OnrecordError,
    UnavailableError,
)
from onrecord.judging.feedback import standing
from onrecord.lookback.account import account
from onrecord.web.access import TheSite, requires
from onrecord.web.pages import forms
from onrecord.web.pages.rendering import render, see_other
from onrecord.web.problems import describe
from onrecord.web.site import Site

TURNS = 20
"""Decisions in the grid and the timeline at once."""

DONE = {
    "approved": "Approved, in your name.",
    "denied": "Denied, in your name.",
    "overridden": "Your decision is in force. The original stays in the record.",
    "taken-over": "You have taken this case over. It asks nothing until it is handed back.",
    "handed-back": "Handed back. The case goes on by itself.",
    "extended": "The deadline was moved.",
    "cancelled": "The case is closed.",
    "resent": "The failed notices are being sent again.",
    "held": "The case is under a legal hold.",
    "released": "The legal hold was released.",
    "revoked": "Every link to this case was revoked.",
    "rated": "Your feedback was recorded.",
}
"""What a page says after an action. An address can name one of these, and supply no words."""

_TEMPORAL_SECONDS = 2

router = APIRouter()


@router.get("/cases/{case}", dependencies=[requires("inspect")])
async def show_case(
    request: Request, site: TheSite, case: str, upto: int | None = None, done: str = ""
) -> Response:
    return await _page(request, site, case, upto=upto, done=DONE.get(done))


async def acted(
    request: Request, site: Site, case: str, done: str, action: Awaitable[object]
) -> Response:
    """Back to the case after an action. If that was refused, with why, and with what was typed."""
    try:
        await action
    except OnrecordError as error:
        return await _page(request, site, case, error=error)
    return see_other(f"/cases/{case}", done=done)


async def _page(
    request: Request,
    site: Site,
    case: str,
    *,
    upto: int | None = None,
    done: str | None = None,
    error: OnrecordError | None = None,
) -> Response:
    client, problem = site.client, describe(error) if error else None
    try:
        record = await site.services.cases.read(case)
    except ErasedError:
        erasure = await client.erasure(case)
        if erasure is None:
            raise  # Purged: there is no record left to show.
        return render(request, "case/erased.html", 410, id=case, erasure=erasure)
    except DamagedError as damage:
        return render(request, "case/damaged.html", 500, id=case, problem=str(damage))
    except NotFoundError:
        return render(request, "case/starting.html", case=await client.show(case))
    told = await asyncio.to_thread(account, record)
    count = len(told.decisions)
    last = count if upto is None else min(max(upto, TURNS), count)
    first = max(0, last - TURNS)
    return render(
        request,
        "case/page.html",
        problem.status if problem else 200,
        account=told,
        case=told.result,
        terms=record.state.terms,
        turns=told.decisions[first:last],
        window=(first, last, TURNS),
        causes=CAUSES,
        handoff=handoff(record),
        all_ratings=standing(record.amendments),
        failed_sends=await client.failed_sends(case),
        links=await client.links(case),
        temporal=await _temporal_url(site, case),
        done=done,
        problem=problem and problem.detail,
        typed=await forms.texts(request) if error else {},
    )


async def _temporal_url(site: Site, case: str) -> str | None:
    if not (ui := site.client.settings.temporal_ui_url):
        return None
    namespace = site.client.settings.temporal_namespace
    if namespace is None:  # Temporal's own configuration names it. The page must not need Temporal.
        with suppress(UnavailableError, TimeoutError):
            temporal = await asyncio.wait_for(
                site.services.connection.temporal(), _TEMPORAL_SECONDS
            )
            namespace = temporal.namespace
    return namespace and f"{ui.rstrip('/')}/namespaces/{quote(namespace)}/workflows/{case}"
