"""Speaking for a respondent. A 202 means that the message is safe; the model runs after it."""

import secrets
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import Field

from onrecord.catalog.tokens import Link
from onrecord.frozen import Frozen
from onrecord.policy.views import Case
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.api.acting import PENDING, Acted, Acting, Action
from onrecord.web.api.evidence import Several, inputs, uploads
from onrecord.web.api.parameters import Body, CaseId, Id, IdempotencyKey, Wait
from onrecord.web.permissions import Person
from onrecord.web.site import ACTION_SECONDS

router = APIRouter(prefix="/cases/{case}", tags=["conversation"])
_converse = requires("converse")


class Message(Body):
    message_id: Annotated[str, Field(min_length=1)] | None = None
    """Yours. Sending the same one again changes nothing."""


class _AboutAQuestion(Message):
    question: Id | None = None
    """The question's id. By default, the latest."""


class Skip(_AboutAQuestion):
    text: str | None = None
    """Whatever had been typed. It is kept, and assessed like an answer."""


class Unskip(Message):
    question: Id | None = None
    """By default, the one that was skipped last."""


class Answer(_AboutAQuestion):
    text: str


class Correction(Message):
    corrects: Id
    """The evidence id of the answer to replace. That stays in the record, superseded."""
    text: str


class NewEvidence(Body):
    evidence: Annotated[Several, Field(min_length=1)]
    replaces: Id | None = None
    """The id of an item that the one given here supersedes."""


class NewFiles(Body):
    files: list[UploadFile]
    internal: bool = False
    replaces: Id | None = None


class Cancellation(Action):
    reason: str | None = None


class Address(Body):
    email: Annotated[str, Field(max_length=320)]
    seen: Id | None = None
    """The `head` of the case that the person looked at. If it has changed since, this is a 409."""


class LinkTerms(Body):
    expires: str | None = None
    """Such as `3d`. By default, 30 days past the case's deadline."""


class NewLink(Frozen):
    url: str


class Revoked(Frozen):
    revoked: int


# What a request with no body means.
_LATEST, _NO_ID, _NO_REASON, _USUAL = Skip(), Message(), Cancellation(), LinkTerms()
_LAST_SKIP = Unskip()


@router.post("/answers", status_code=202, dependencies=[_converse])
async def answer(
    site: TheSite, case: CaseId, body: Answer, key: IdempotencyKey = None, wait: Wait = 0
) -> Case:
    """Answers a question."""
    id = body.message_id or key or secrets.token_hex(12)
    send = partial(site.client.answer, case, body.text, question=body.question, message_id=id)
    return await site.sent(lambda waits: send(wait=waits), wait)


@router.post("/corrections", status_code=202, dependencies=[_converse])
async def correct(
    site: TheSite, case: CaseId, body: Correction, key: IdempotencyKey = None, wait: Wait = 0
) -> Case:
    """Replaces an earlier answer."""
    shown = await site.client.answer(
        case, body.text, corrects=body.corrects, message_id=body.message_id or key, wait=False
    )
    return await site.settled(shown, wait)


@router.post("/skip", status_code=202, dependencies=[_converse])
async def skip(
    site: TheSite, case: CaseId, body: Skip = _LATEST, key: IdempotencyKey = None, wait: Wait = 0
) -> Case:
    """Declines a question. Its criterion is not scored, and is not asked about again."""
    shown = await site.client.skip(
        case, question=body.question, text=body.text, message_id=body.message_id or key, wait=False
    )
    return await site.settled(shown, wait)


@router.post("/unskip", status_code=202, dependencies=[_converse])
async def unskip(
    site: TheSite,
    case: CaseId,
    body: Unskip = _LAST_SKIP,
    key: IdempotencyKey = None,
    wait: Wait = 0,
) -> Case:
    """Takes back a skip, and puts that question again. It spends no question."""
    shown = await site.client.unskip(
        case, question=body.question, message_id=body.message_id or key, wait=False
    )
    return await site.settled(shown, wait)


@router.post("/request-person", status_code=202, dependencies=[_converse])
async def request_person(
    site: TheSite,
    case: CaseId,
    body: Message = _NO_ID,
    key: IdempotencyKey = None,
    wait: Wait = 0,
) -> Case:
    """Escalates the case at once, with its gaps."""
    shown = await site.client.request_person(case, message_id=body.message_id or key, wait=False)
    return await site.settled(shown, wait)


@router.post("/evidence", status_code=202, dependencies=[_converse])
async def add_evidence(site: TheSite, case: CaseId, body: NewEvidence, wait: Wait = 0) -> Case:
    """Adds each item once, however often it is sent. A closed case gets a new, linked case.

    Internal evidence alone starts none for an interview, and is kept with the closed case.
    """
    given = inputs(body.evidence)
    shown = await site.client.add(case, given, replaces=body.replaces, wait=False)
    return await site.settled(shown, wait)


@router.post("/files", status_code=202, dependencies=[_converse])
async def add_files(
    site: TheSite,
    case: CaseId,
    body: Annotated[NewFiles, Form(media_type="multipart/form-data")],
    wait: Wait = 0,
) -> Case:
    """Adds uploaded files as evidence."""
    given = await uploads(body.files, body.internal)
    shown = await site.client.add(case, given, replaces=body.replaces, wait=False)
    return await site.settled(shown, wait)


@router.post("/cancel", responses=PENDING)
async def cancel(
    acting: Acting,
    client: TheClient,
    person: Annotated[Person, _converse],
    case: CaseId,
    body: Cancellation = _NO_REASON,
) -> Acted:
    """Closes the case as `cancelled`. One that has closed already stays as it is."""
    return await acting(
        body,
        lambda id: client.cancel(
            case,
            reason=body.reason,
            by=person.name,
            message_id=id,
            seen=body.seen,
            timeout=ACTION_SECONDS,
        ),
    )


@router.post("/address")
async def readdress(
    client: TheClient, person: Annotated[Person, requires("steer")], case: CaseId, body: Address
) -> Case:
    """Corrects the respondent's email address, and revokes the links that the old one was sent."""
    return await client.readdress(case, body.email, by=person.name, seen=body.seen)


@router.post("/links", status_code=201, dependencies=[_converse])
async def invite(client: TheClient, case: CaseId, body: LinkTerms = _USUAL) -> NewLink:
    """Makes a private link for the respondent. It cannot be shown again."""
    return NewLink(url=await client.invite(case, body.expires))


@router.get("/links", dependencies=[requires("read")])
async def links(client: TheClient, case: CaseId) -> tuple[Link, ...]:
    """When each link was made, expires and was revoked."""
    return await client.links(case)


@router.delete("/links", dependencies=[_converse])
async def revoke_links(client: TheClient, case: CaseId) -> Revoked:
    """Ends every link to the case."""
    return Revoked(revoked=await client.revoke_links(case))
