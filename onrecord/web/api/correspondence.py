"""Words between people about a case, open or closed. The name is always the authenticated one."""

from typing import Annotated

from fastapi import APIRouter

from onrecord.cases.transcript import Transcript
from onrecord.policy.views import Case
from onrecord.web.access import TheClient, requires
from onrecord.web.api.acting import Action
from onrecord.web.api.parameters import CaseId, IdempotencyKey
from onrecord.web.permissions import Person

router = APIRouter(prefix="/cases/{case}", tags=["conversation"])
Writer = Annotated[Person, requires("steer")]


class Words(Action):
    text: str


@router.post("/say")
async def say(
    client: TheClient, person: Writer, case: CaseId, body: Words, key: IdempotencyKey = None
) -> Case:
    """Writes to the respondent, on their page and in a `message` notice."""
    id = body.message_id or key
    return await client.say(case, body.text, by=person.name, message_id=id, seen=body.seen)


@router.post("/notes")
async def note(
    client: TheClient, person: Writer, case: CaseId, body: Words, key: IdempotencyKey = None
) -> Case:
    """Keeps a note for staff. It is never assessed, and the respondent never sees it."""
    id = body.message_id or key
    return await client.note(case, body.text, by=person.name, message_id=id, seen=body.seen)


@router.get("/transcript", dependencies=[requires("inspect")])
async def transcript(client: TheClient, case: CaseId) -> Transcript:
    """Everything said, by whom and when, with staff's notes."""
    return await client.transcript(case)
