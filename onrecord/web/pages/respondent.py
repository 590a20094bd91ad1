"""The interview behind a private link. Every post is acknowledged before a model runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from selectolax.lexbor import LexborHTMLParser

from onrecord.cases.own_words import offered
from onrecord.cases.respondent_view import Interview, answers
from onrecord.client import Client
from onrecord.client.identity import on_the_page
from onrecord.client.inputs import Input
from onrecord.errors import (
    ClosedError,
    InputError,
    NotFoundError,
    OnrecordError,
    PendingError,
    RefusedError,
    UnconfirmedError,
    UnreadableError,
)
from onrecord.languages import SOURCE
from onrecord.web.access import Respondent, TheSite
from onrecord.web.pages import forms
from onrecord.web.pages.downloads import attachment
from onrecord.web.pages.forms import Field, Files
from onrecord.web.pages.rendering import render, see_other
from onrecord.web.problems import describe

WAIT_SECONDS = 20
"""Under the idle timeout of common proxies."""

logger = logging.getLogger(__name__)
router = APIRouter(prefix="/r/{token}")


@dataclass(frozen=True)
class Visit:
    request: Request
    client: Client
    case: str
    base: str

    async def interview(self) -> Interview:
        return await self.client.services.correspondence.as_respondent(self.case)

    async def interview_if_readable(self) -> Interview | None:
        """For a post with words in it. If this fails, sending fails too, and gives them back."""
        with suppress(OnrecordError):
            return await self.interview()
        return None

    def page(self, name: str, seen: Interview, status: int = 200, **context: object) -> Response:
        given = {"interview": seen, "base": self.base, "problem": None, "text": "", **context}
        return render(self.request, f"respondent/{name}.html", status, seen.language, **given)

    async def disclosing(self, name: str, seen: Interview) -> Response:
        """A page with the disclosure, whose words go into the record before they are shown."""
        others = [offered()[each] for each in seen.other_languages if each in offered()]
        page = self.page(name, seen, others=others)
        [found] = LexborHTMLParser(bytes(page.body).decode()).css("#disclosure")
        text = " ".join(found.text().split())
        try:
            await self.client.services.proofs.note_disclosure(self.case, text, seen.language)
        except OnrecordError as error:  # The respondent must be told, even so.
            logger.warning("%s: the disclosure was not recorded: %s", self.case, error)
        return page

    def go(self, page: str, **query: str | int | None) -> Response:
        return see_other(f"{self.base}/{page}", **query)

    async def send(
        self, sending: Awaitable[object], draft: str, text: str, turn: int | None = None
    ) -> Response:
        """Words that come after the close go to staff. Any that cannot be taken come back."""
        try:
            try:
                with suppress(PendingError):  # It was acknowledged.
                    await _in_time(sending)
            except ClosedError:
                if text.strip():
                    await self.client.services.correspondence.write_late(self.case, text)
        except OnrecordError as error:
            return await self._give_back(error, draft, text)
        return self.go("working", sent=draft, turn=turn)

    async def _give_back(self, error: OnrecordError, draft: str, text: str) -> Response:
        seen, status = await self.interview_if_readable(), describe(error).status
        if seen and seen.stage == "closed" and isinstance(error, RefusedError):
            return self.page("closed", seen, status, problem="full", text=text)
        form = await self.request.form()
        return render(
            self.request,
            "respondent/unsent.html",
            status,
            seen.language if seen else browser_language(self.request),
            base=self.base,
            problem=_problem(error) if text.strip() else "empty",
            detail=_detail(error),
            text=text,
            draft=draft,
            hidden={name: form.get(name, "") for name in ("question", "turn")},
        )


async def _in_time(sending: Awaitable[object]) -> None:
    """With no worker, a proxy would give up first, and its error page would lose their words."""
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            await sending
    except TimeoutError:
        raise UnconfirmedError("No worker answered. The message may still arrive.") from None


async def _visit(
    request: Request, site: TheSite, case: Respondent, token: str
) -> AsyncIterator[Visit]:
    on_the_page.set(True)
    try:
        yield Visit(request, site.client, case, f"/r/{token}")
    finally:
        on_the_page.set(False)


TheVisit = Annotated[Visit, Depends(_visit)]


def browser_language(request: Request) -> str:
    """For a page that cannot read its case. Browsers list languages with the favourite first."""
    wanted = request.headers.get("accept-language", "").lower().split(",")
    codes = (each.partition(";")[0].partition("-")[0].strip() for each in wanted)
    return next((each for each in codes if each in offered()), SOURCE)


@router.get("")
async def arrive(visit: TheVisit) -> Response:
    seen = await visit.interview()
    is_new = not (seen.turn or seen.letters) and seen.stage != "closed"
    return await visit.disclosing("welcome", seen) if is_new else _present(visit, seen)


@router.get("/about")
async def about(visit: TheVisit) -> Response:
    return await visit.disclosing("about", await visit.interview())


@router.get("/question")
async def present(visit: TheVisit, greeted: bool = False) -> Response:
    seen = await visit.interview()
    if greeted and seen.say and seen.greeting:  # The welcome page has just said it.
        seen = seen.model_copy(update={"say": seen.say.removeprefix(seen.greeting.text).strip()})
    return _present(visit, seen, greeted)


@router.get("/working")
async def working(
    visit: TheVisit, sent: str = "", turn: int | None = None, greeted: bool = False
) -> Response:
    """The record can lag behind an acknowledgement, so this page goes on by way of `next`."""
    query = {"sent": sent, "turn": turn, "greeted": greeted or None}
    return visit.page("working", await visit.interview(), query=query)


@router.get("/delayed")
async def delayed(visit: TheVisit) -> Response:
    return _present(visit, await visit.interview())


@router.get("/next")
async def wait(
    visit: TheVisit, site: TheSite, sent: str = "", turn: int | None = None, greeted: bool = False
) -> Response:
    """Something was sent in `turn`, so the record is behind until that turn has passed."""
    await site.settle(visit.case, WAIT_SECONDS)
    seen = await visit.interview()
    if seen.stage == "working" or (seen.turn == turn and seen.stage != "closed"):
        return visit.go("working", sent=sent, turn=turn, greeted=greeted or None)
    if seen.stage == "delayed":
        return visit.go("delayed")
    return visit.go("question", greeted=greeted or None)


@router.post("/answer")
async def answer(
    visit: TheVisit,
    question: Field = "",
    turn: Field = "",
    text: Field = "",
    choices: Annotated[list[str] | None, Form(alias="choice")] = None,
) -> Response:
    """The form and its words make the message id, so no tab or button can send them twice."""
    text, seen = forms.typed(text), await visit.interview_if_readable()
    choice = "\n".join(choices or ())
    has_moved_on = seen and seen.stage != "closed" and seen.open_question != question
    if seen and has_moved_on and (earlier := seen.replies_to(question)):
        if (text := text or choice).strip() in ("", *(each.text.strip() for each in earlier)):
            return visit.go("working", sent=question)
        return visit.page("correct", seen, 409, reply=earlier[-1], text=text, replacing=True)

    async def send() -> None:
        # A button is a message of its own, so that what was typed beside it is kept too.
        for words in filter(str.strip, (choice, text)) if choice else (text,):
            id = f"web/answer/{question}/{turn}/{words}"
            with suppress(PendingError):
                await visit.client.answer(
                    visit.case, words, question=question or None, message_id=id, wait=False
                )

    return await visit.send(send(), question or "more", text or choice, _now(seen, turn))


@router.post("/skip")
async def skip(
    visit: TheVisit, question: Field = "", turn: Field = "", text: Field = ""
) -> Response:
    text, seen = forms.typed(text), await visit.interview_if_readable()
    if seen and not (seen.question and seen.question.id == question):
        is_sent = text.strip() in ("", *(each.text.strip() for each in seen.replies_to(question)))
        if is_sent:
            return visit.go("working", sent=question)
        return await answer(visit, question, turn, text)
    id = f"web/skip/{question}/{turn}/{text}"
    skipping = visit.client.skip(
        visit.case, text=text, question=question, message_id=id, wait=False
    )
    return await visit.send(skipping, question, text, _now(seen, turn))


@router.post("/unskip")
async def unskip(visit: TheVisit, question: Field = "", turn: Field = "") -> Response:
    seen, id = await visit.interview(), f"web/unskip/{question}/{turn}"
    if any(each.undoable and each.question == question for each in seen.lines):
        with suppress(RefusedError):
            await _in_time(
                visit.client.unskip(visit.case, question=question, message_id=id, wait=False)
            )
            return visit.go("working", turn=_now(seen, turn))
    return visit.go("question")


@router.get("/answers/{number}")
async def offer_correction(visit: TheVisit, number: int) -> Response:
    seen = await visit.interview()
    reply = next((each for each in seen.lines if each.number == number), None)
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
async def add_documents(
    visit: TheVisit, files: Files = None, address: Field = "", greeted: bool = False
) -> Response:
    seen = await visit.interview()
    if seen.stage == "closed":  # `add` would start a linked case, which is for staff to decide.
        return visit.page("closed", seen, 409, problem="ended")
    uploads, pages = await forms.uploads(files), forms.addresses(address)
    given: list[Input] = [*uploads, *pages]
    if not given:
        return visit.go("question", greeted=greeted or None)
    try:
        with suppress(PendingError):
            await visit.client.add(visit.case, given, wait=False)
    except OnrecordError as error:
        problem, detail, status = _problem(error), _detail(error), describe(error).status
        about_a_file = detail.startswith(tuple(each.name for each in uploads))
        if pages and isinstance(error, UnreadableError) and not about_a_file:
            # The cause is not told: it would say which host names exist on the server's network.
            problem, detail = "no_page", ""
        return visit.page("documents", seen, status, problem=problem, detail=detail, text=address)
    return visit.go("working", sent="documents", greeted=greeted or None)


@router.get("/person")
async def offer_a_person(visit: TheVisit) -> Response:
    seen = await visit.interview()
    is_moot = seen.stage in ("closed", "with_a_person")
    return _present(visit, seen) if is_moot else visit.page("person", seen)


@router.post("/person")
async def ask_for_a_person(visit: TheVisit) -> Response:
    with suppress(ClosedError, PendingError):
        await _in_time(visit.client.request_person(visit.case, wait=False))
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


def _now(seen: Interview | None, turn: str) -> int | None:
    """The form's turn, if it is the present one. An older form may be a repeat, and add nothing."""
    return seen.turn if seen and str(seen.turn) == turn else None


def _detail(error: OnrecordError) -> str:
    """Only these errors are about what the respondent gave. The rest are for operators."""
    return str(error) if type(error) in (InputError, UnreadableError) else ""


def _problem(error: OnrecordError) -> str:
    """One of those that `parts.problem` has words for."""
    if isinstance(error, UnconfirmedError):
        return "unconfirmed"
    return "unusable" if _detail(error) else "try_again"


def _present(visit: Visit, seen: Interview, greeted: bool = False) -> Response:
    pages = {"in_review": "paused", "with_a_person": "paused"}
    return visit.page(pages.get(seen.stage, seen.stage), seen, query={"greeted": greeted or None})
