"""The interview behind a private link. Every post is acknowledged before a model runs."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from onrecord.cases.case_record import CaseRecord
from onrecord.client import Client
from onrecord.client.inputs import Input
from onrecord.errors import (
    ClosedError,
    InputError,
    NotFoundError,
    OnrecordError,
    RefusedError,
    UnreadableError,
)
from onrecord.policy.state import CaseState
from onrecord.web.access import Respondent, TheSite
from onrecord.web.pages import forms
from onrecord.web.pages.downloads import attachment
from onrecord.web.pages.forms import Field, Files
from onrecord.web.pages.rendering import render, see_other
from onrecord.web.pages.respondent_view import Interview, Reply, answers, interview
from onrecord.web.problems import describe

WAIT_SECONDS = 20
"""Under the idle timeout of common proxies."""

_TRY_AGAIN = "We could not save that just now. Please send it again: it will count only once."
# The cause is not told: it would say which host names exist on the server's own network.
_NO_PAGE = "That page could not be read. Check that anyone can open it, or upload it as a file."

router = APIRouter(prefix="/r/{token}")


@dataclass(frozen=True)
class Visit:
    request: Request
    client: Client
    case: str
    base: str

    async def source(self) -> CaseRecord | CaseState:
        try:
            return await self.client.services.cases.read(self.case)
        except NotFoundError:
            return await self.client.services.cases.state(self.case)

    async def interview(self) -> Interview:
        return await asyncio.to_thread(interview, await self.source())

    def page(self, name: str, seen: Interview, status: int = 200, **context: object) -> Response:
        given = {"interview": seen, "base": self.base, "problem": None, "text": "", **context}
        return render(self.request, f"respondent/{name}.html", status, **given)

    def go(self, page: str, **query: str | None) -> Response:
        return see_other(f"{self.base}/{page}", **query)

    async def send(self, sending: Awaitable[object], draft: str, text: str) -> Response:
        """If the words cannot be taken, they come back in a page, ready to be sent again."""
        try:
            await sending
        except ClosedError:
            return self.page("closed", await self.interview(), 409, text=text)
        except OnrecordError as error:
            form = await self.request.form()
            return render(
                self.request,
                "respondent/unsent.html",
                describe(error).status,
                base=self.base,
                problem=_explained(error) if text.strip() else "Please write something first.",
                text=text,
                draft=draft,
                question=form.get("question", ""),
            )
        return self.go("working", sent=draft)


async def _visit(request: Request, site: TheSite, case: Respondent, token: str) -> Visit:
    return Visit(request, site.client, case, f"/r/{token}")


TheVisit = Annotated[Visit, Depends(_visit)]


@router.get("")
async def arrive(visit: TheVisit) -> Response:
    seen = await visit.interview()
    is_new = not (seen.replies or seen.letters) and seen.stage != "closed"
    return visit.page("welcome", seen) if is_new else _present(visit, seen)


@router.get("/about")
async def about(visit: TheVisit) -> Response:
    return visit.page("about", await visit.interview())


@router.get("/question")
async def present(visit: TheVisit) -> Response:
    return _present(visit, await visit.interview())


@router.get("/working")
async def working(visit: TheVisit, sent: str = "") -> Response:
    """The record can lag behind an acknowledgement, so this page goes on by way of `next`."""
    return visit.page("working", await visit.interview(), sent=sent)


@router.get("/next")
async def wait(visit: TheVisit, site: TheSite, sent: str = "") -> Response:
    case = await site.settle(visit.case, WAIT_SECONDS)
    if case.status == "working" or (case.question and case.question.id == sent):
        return visit.go("working", sent=sent)
    return visit.go("question")


@router.post("/answer")
async def answer(visit: TheVisit, question: Field = "", text: Field = "") -> Response:
    """The question's id makes the message id, so no tab or button can answer it twice."""
    text, seen = forms.typed(text), None
    with suppress(OnrecordError):  # Sending will fail too, and give the words back.
        seen = await visit.interview()
    if seen and seen.stage != "closed" and (earlier := seen.reply_to(question)):
        if text.strip() in ("", earlier.text.strip()):
            return visit.go("working", sent=question)
        return _offer_to_replace(visit, seen, earlier, text)
    sending = visit.client.answer(
        visit.case,
        text,
        question=question or None,
        message_id=f"web/answer/{question}" if question else f"web/more/{text}",
        wait=False,
    )
    return await visit.send(sending, question or "more", text)


@router.post("/skip")
async def skip(visit: TheVisit, question: Field = "") -> Response:
    open_now = (await visit.interview()).question
    if open_now and open_now.id == question:
        with suppress(ClosedError):
            id = f"web/skip/{question}"
            await visit.client.skip(visit.case, question=question, message_id=id, wait=False)
    return visit.go("working", sent=question)


@router.get("/answers/{number}")
async def offer_correction(visit: TheVisit, number: int) -> Response:
    seen = await visit.interview()
    reply = next((each for each in seen.replies if each.number == number), None)
    if reply is None or seen.stage == "closed":
        return visit.go("question")
    return visit.page("correct", seen, reply=reply, text=reply.text, replacing=False)


@router.post("/answers/{number}")
async def correct(visit: TheVisit, number: int, text: Field = "") -> Response:
    text = forms.typed(text)

    async def replace() -> None:
        state = await visit.client.services.cases.state(visit.case)
        if (old := answers(state).get(number)) is None:
            raise NotFoundError("there is no such answer")
        standing = {each.id: each for each in state.evidence}
        while old.superseded_by:  # An old form: the respondent's latest words are what count.
            old = standing[old.superseded_by]
        if old.internal:
            raise RefusedError("that answer can no longer be corrected")
        if (await visit.client.evidence(visit.case, old.id)).content.text != text:
            id = f"web/correct/{old.id}/{text}"
            await visit.client.answer(visit.case, text, corrects=old.id, message_id=id, wait=False)

    return await visit.send(replace(), f"a{number}", text)


@router.get("/documents")
async def ask_for_documents(visit: TheVisit) -> Response:
    seen = await visit.interview()
    return _present(visit, seen) if seen.stage == "closed" else visit.page("documents", seen)


@router.post("/documents")
async def add_documents(visit: TheVisit, files: Files = None, address: Field = "") -> Response:
    seen = await visit.interview()
    if seen.stage == "closed":  # `add` would start a linked case, which is for staff to decide.
        return visit.page("closed", seen, 409, problem="It had ended, so that was not added.")
    uploads, pages = await forms.uploads(files), forms.addresses(address)
    given: list[Input] = [*uploads, *pages]
    if not given:
        return visit.go("question")
    try:
        await visit.client.add(visit.case, given, wait=False)
    except OnrecordError as error:
        problem = _explained(error)
        about_a_file = problem.startswith(tuple(each.name for each in uploads))
        if pages and isinstance(error, UnreadableError) and not about_a_file:
            problem = _NO_PAGE
        return visit.page("documents", seen, describe(error).status, problem=problem, text=address)
    return visit.go("working", sent="documents")


@router.get("/person")
async def offer_a_person(visit: TheVisit) -> Response:
    seen = await visit.interview()
    is_moot = seen.stage in ("closed", "with_a_person")
    return _present(visit, seen) if is_moot else visit.page("person", seen)


@router.post("/person")
async def ask_for_a_person(visit: TheVisit) -> Response:
    with suppress(ClosedError):
        await visit.client.request_person(visit.case, wait=False)
    return visit.go("working", sent="person")


@router.get("/receipt")
async def offer_receipt(visit: TheVisit) -> Response:
    """Also says how to ask for the record, and how to contest a decision."""
    seen = await visit.interview()
    if seen.stage != "closed":
        return visit.go("question")
    return visit.page("receipt", seen, reference=visit.case, contact=visit.client.settings.contact)


@router.get("/receipt.json")
async def download_receipt(visit: TheVisit) -> Response:
    try:
        receipt = await visit.client.receipt(visit.case)
    except RefusedError:
        return visit.go("question")
    return Response(receipt, media_type="application/json", headers=attachment("receipt.json"))


def _explained(error: OnrecordError) -> str:
    """Only these errors are about what the respondent gave. The rest are for operators."""
    return str(error) if type(error) in (InputError, UnreadableError) else _TRY_AGAIN


def _present(visit: Visit, seen: Interview) -> Response:
    pages = {"in_review": "paused", "with_a_person": "paused"}
    return visit.page(pages.get(seen.stage, seen.stage), seen, sent="")


def _offer_to_replace(visit: Visit, seen: Interview, earlier: Reply, text: str) -> Response:
    return visit.page("correct", seen, 409, reply=earlier, text=text, replacing=True)
