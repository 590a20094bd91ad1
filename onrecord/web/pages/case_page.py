"""One case, for staff: its result, how coverage filled in, and all that was decided."""

import asyncio
import secrets
from collections.abc import Callable, Coroutine
from contextlib import closing, suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from onrecord.cases import correcting, wording
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.handoff import handoff
from onrecord.cases.transcript import transcript
from onrecord.catalog.rows import CaseRow
from onrecord.errors import (
    DamagedError,
    ErasedError,
    NotFoundError,
    OnrecordError,
    PendingError,
    UnavailableError,
    UnconfirmedError,
)
from onrecord.judging.feedback import standing
from onrecord.lookback.account import account
from onrecord.policy.amendments import Held
from onrecord.web.access import TheSite, requires
from onrecord.web.pages import forms
from onrecord.web.pages.removals import erased_page
from onrecord.web.pages.rendering import Done, render, see_done
from onrecord.web.problems import describe
from onrecord.web.site import Site

TURNS = 20
"""Decisions in the grid and the timeline at once."""

OTHER_CASES = 50

DONE = {
    "approved": "Approved, in your name.",
    "approved-failed": "Approved, in your name. The action then failed.",
    "approved-lapsed": "Your approval is recorded, but the case changed, so nothing was run.",
    "confirmed": "The rejection is confirmed, in your name.",
    "held-instead": "The rejection was not confirmed. The decision is now hold, in your name.",
    "denied": "Denied, in your name.",
    "overridden": "Your decision is in force. The original stays in the record.",
    "corrected": "Your correction is in force, beside the original. The result follows.",
    "taken-over": "You have taken this case over. It asks nothing until it is handed back.",
    "handed-back": "Handed back. The case goes on by itself.",
    "extended": "The deadline was moved.",
    "variant-set": "The variant is set, in your name.",
    "said": "Your message is in the record, and on the respondent’s page.",
    "noted": "Your note is in the record.",
    "cancelled": "The case is cancelled.",
    "resent": "The failed notices are being sent again.",
    "held": "The case is under a legal hold.",
    "released": "The legal hold was released.",
    "revoked": "Every link to this case was revoked.",
    "none-revoked": "The case had no link to revoke.",
    "none-resent": "No notice is failing any longer, so none was sent.",
    "readdressed": "The address was corrected, and the earlier links were revoked.",
    "rated": "Your feedback was recorded.",
}
"""What a page says after an action."""

_MIXED = ("approved-failed", "approved-lapsed")
T = TypeVar("T")

_TEMPORAL_SECONDS = 2

router = APIRouter()


class Banner(NamedTuple):
    text: str
    tone: str
    title: str | None = None
    unsettled: bool = False
    """The page offers to send the same form again, which says how it ended."""


@router.get("/cases/{case}", dependencies=[requires("inspect")])
async def show_case(
    request: Request, site: TheSite, case: str, done: Done, upto: int | None = None
) -> Response:
    return await _page(request, site, case, upto=upto, banner=banner_of(done))


async def acted(
    request: Request,
    site: Site,
    case: str,
    done: str | Callable[[T], str],
    action: Coroutine[None, None, T],
    then: str | None = None,
) -> Response:
    """On to the case, or to `then`, after an action. Otherwise says why, with what was typed."""
    try:
        with closing(action):
            if done in ("held", "released"):
                seen = (await forms.texts(request)).get("seen")
                await site.services.staleness.check(case, seen, Held, messages=False)
            result = await action
    except OnrecordError as error:
        with suppress(UnavailableError):
            return await _page(request, site, case, error=error)
        raise  # The page cannot be drawn, and must not hide that the action may be pending.
    return see_done(request, done(result) if callable(done) else done, then or f"/cases/{case}")


def banner_of(done: str) -> Banner | None:
    return Banner(DONE[done], "warn" if done in _MIXED else "good") if done in DONE else None


def _after(error: OnrecordError, again: bool) -> tuple[Banner, int]:
    """`again` is a look at an action that was pending, which an outage does not undo."""
    problem = describe(error)
    if isinstance(error, PendingError):
        text = (
            "It is kept, and takes effect as soon as a worker can carry it out, if the case still "
            "allows it then."
        )
        return Banner(text, "warn", "Accepted, and not in effect yet.", unsettled=True), 202
    if isinstance(error, UnconfirmedError) or (again and isinstance(error, UnavailableError)):
        text = "The server lost touch with the case, so this may still take effect."
        return Banner(text, "warn", "Not confirmed.", unsettled=True), problem.status
    return Banner(problem.detail, "bad", "Not done."), problem.status


async def _page(
    request: Request,
    site: Site,
    case: str,
    *,
    upto: int | None = None,
    banner: Banner | None = None,
    error: OnrecordError | None = None,
) -> Response:
    client, typed, status = site.client, await forms.texts(request) if error else {}, 200
    if error:
        banner, status = _after(error, again="again" in typed)
    try:
        record = await site.services.cases.read(case)
    except ErasedError:
        erasure = await client.erasure(case)
        if erasure is None:
            raise  # Purged: there is no record left to show.
        return await erased_page(request, site, case, erasure)
    except DamagedError as damage:
        return render(request, "case/damaged.html", 500, id=case, problem=str(damage))
    except NotFoundError:
        return render(
            request,
            "case/starting.html",
            status,
            case=await client.show(case),
            banner=banner,
            typed=typed,
        )
    record = replace(record, held=await asyncio.to_thread(site.records.is_held, case))
    told = await asyncio.to_thread(account, record)
    count = len(told.decisions)
    last = count if upto is None else min(max(upto, TURNS), count)
    first = max(0, last - TURNS)
    return render(
        request,
        "case/page.html",
        status,
        account=told,
        case=told.result,
        terms=record.state.terms,
        turns=told.decisions[first:last],
        window=(first, last, TURNS),
        causes=wording.CAUSES,
        raised_as=wording.RAISED,
        transcript=(await asyncio.to_thread(transcript, record)).lines,
        handoff=(await asyncio.to_thread(handoff, record, f"/cases/{case}")).outline(),
        corrected_as=wording.correction,
        value_forms={c.id: correcting.form(c.value) for c in record.state.all_criteria if c.value},
        others=await _others(site, record),
        version=await _version(site, record, told.rubric_digest),
        all_ratings=standing(record.amendments),
        failed_sends=await client.failed_sends(case),
        links=await client.links(case),
        temporal=await _temporal_url(site, case),
        email=record.email,
        full_name=record.name,
        appended=await asyncio.to_thread(lambda: [(e, record.content(e)) for e in record.appended]),
        form_id=secrets.token_hex(16),
        banner=banner,
        typed=typed,
    )


async def _others(site: Site, record: CaseRecord) -> list[CaseRow]:
    """The subject's cases, and those linked to this one, oldest first."""
    terms, rows = record.state.terms, list[CaseRow]()
    if terms.subject:
        rows += (await site.client.cases(subject=terms.subject, limit=OTHER_CASES)).items
    linked = {terms.previous, *await site.services.cases.chain(record.case)}
    for case in filter(None, linked - {record.case, *(each.case for each in rows)}):
        rows += (await site.client.cases(search=case, limit=1)).items
    return sorted((each for each in rows if each.case != record.case), key=lambda e: e.opened_at)


async def _version(site: Site, record: CaseRecord, digest: str) -> int | None:
    """The number of the case's rubric, if it was ever published."""
    versions = await asyncio.to_thread(site.catalog.versions.list, record.state.rubric.name)
    return max((each.number for each in versions if each.digest == digest), default=None)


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
