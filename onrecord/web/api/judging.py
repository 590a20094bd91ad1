"""Judging work, directly or by sending it to a stream."""

import asyncio
import json
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import Field, JsonValue

from onrecord.catalog.streams import Pinned
from onrecord.client.arguments import check_id
from onrecord.client.inputs import Upload
from onrecord.client.judgements import Work
from onrecord.client.streams import Stream
from onrecord.errors import InputError, UnavailableError
from onrecord.intake.chats import MAX_SPEAKERS
from onrecord.intake.transcripts import turns_of
from onrecord.judging.judgements import Judgement
from onrecord.judging.panels import MAX_JUDGES
from onrecord.judging.targets import check_declared, declared_names
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.api.evidence import Several, inputs
from onrecord.web.api.opening import resolve
from onrecord.web.api.parameters import Body, CaseId, IdempotencyKey, Wait
from onrecord.web.permissions import Person, roles_with
from onrecord.web.site import Site

router = APIRouter(tags=["judging"])
Caller = Annotated[Person, requires("converse")]
_read = [requires("read")]


class Output(Body):
    """Give the work as `transcript`, `evidence` or `case`."""

    transcript: list[JsonValue] | dict[str, JsonValue] | None = None
    """OpenAI or Anthropic messages, or a whole request and response."""
    evidence: Several = ()
    """The work and then any references or, beside a transcript, only references."""
    case: str | None = None
    """One of this deployment's cases. It needs a role that may inspect evidence."""
    prompt: str | None = None
    """What a document answers."""
    speaker: str | Annotated[tuple[str, ...], Field(max_length=MAX_SPEAKERS)] = ()
    """Whose words in a conversation are judged, or `all`. A 422 asks for it where it is needed."""
    min_score: float | str | None = None
    """Such as 0.7 or "70%". The result's `passed` says whether the lower bound reaches it."""
    key: str | None = None
    """Yours. The same rubric name, stream and key again return the same judgement."""
    subject: str | None = None


class Judge(Output):
    rubric: str | dict[str, JsonValue]
    """A published or shipped name, `NAME@VERSION`, or a whole rubric."""
    model: str | None = None
    panel: Annotated[tuple[str, ...], Field(max_length=MAX_JUDGES)] = ()
    """Models that each judge the work, in place of `model`."""
    trials: Annotated[int, Field(ge=1, le=MAX_JUDGES)] = 1
    target: str | None = None
    """A name from `GET /v1/targets`. It is given the same prompt before this request returns."""
    instructions: str | None = None
    """More instructions for the target."""
    stream: str | None = None
    variant: str | None = None


class Pin(Body):
    rubric: str
    """A name, which follows the live version, or `NAME@VERSION`."""
    model: str | None = None


@router.post("/judgements", status_code=202)
async def judge(
    request: Request,
    response: Response,
    site: TheSite,
    person: Caller,
    body: Judge,
    key: IdempotencyKey = None,
    wait: Wait = 0,
) -> Judgement:
    """Scores a document, a transcript or a case, one criterion at a time."""
    rubric, model = await resolve(site, person, body.rubric, body.model)
    judgement = await site.client.judge(
        rubric,
        await _work(request, site, person, body),
        prompt=body.prompt,
        speaker=body.speaker,
        model=body.model if body.panel else model,
        panel=[site.model(each) or each for each in body.panel],
        trials=body.trials,
        min_score=body.min_score,
        target=body.target and check_declared(body.target, site.client.settings),
        instructions=body.instructions,
        stream=body.stream,
        subject=body.subject,
        variant=body.variant,
        key=key if body.key is None else body.key,
        wait=False,
    )
    return await _accepted(request, response, site, person, judgement, wait)


@router.get("/judgements/{case}", dependencies=_read)
async def show_judgement(
    site: TheSite,
    case: CaseId,
    min_score: Annotated[str | None, Query(description="Such as 0.7 or 70%.")] = None,
    wait: Wait = 0,
) -> Judgement:
    """A judgement, with its panel and its rerun."""
    return await settled(site, await site.client.judgement(case, min_score=min_score), wait)


@router.get("/targets", dependencies=_read)
async def list_targets(client: TheClient) -> list[str]:
    """The models and agents that this deployment lets a prompt be run against."""
    return declared_names(client.settings)


@router.get("/streams", dependencies=_read)
async def list_streams(client: TheClient) -> list[Stream]:
    """Those that are pinned, and those that the latest judgements were filed under."""
    return await client.streams()


@router.post("/streams/{stream:path}/outputs", status_code=202)
async def send(
    request: Request,
    response: Response,
    site: TheSite,
    person: Caller,
    stream: str,
    body: Output,
    key: IdempotencyKey = None,
    wait: Wait = 0,
) -> Judgement:
    """Scores an output with its stream's rubric. With none, the 404 offers some."""
    judgement = await site.client.send_to_stream(
        stream,
        await _work(request, site, person, body),
        prompt=body.prompt,
        speaker=body.speaker,
        min_score=body.min_score,
        subject=body.subject,
        key=key if body.key is None else body.key,
        wait=False,
    )
    return await _accepted(request, response, site, person, judgement, wait)


@router.get("/streams/{stream:path}", dependencies=_read)
async def show_stream(client: TheClient, stream: str) -> Stream:
    """Its pinned rubric, or the rubrics that it is offered."""
    return await client.stream(stream)


@router.put("/streams/{stream:path}")
async def pin_stream(
    site: TheSite, person: Annotated[Person, requires("publish")], stream: str, body: Pin
) -> Pinned:
    """Pins a rubric, in place of any other."""
    model = site.model(body.model)
    return await site.client.pin_stream(stream, body.rubric, by=person.name, model=model)


@router.delete("/streams/{stream:path}", status_code=204, dependencies=[requires("publish")])
async def unpin_stream(client: TheClient, stream: str) -> None:
    """Stops scoring the stream. Its history stays."""
    await client.unpin_stream(stream)


async def settled(site: Site, judgement: Judgement, seconds: float) -> Judgement:
    """The judgement once every judge has finished, or as it is when the time is up."""
    if seconds <= 0 or judgement.status == "closed":
        return judgement
    parts = filter(None, (judgement, judgement.rerun))
    cases = [
        judge.case for each in parts for judge in (each.panel.judges if each.panel else [each])
    ]
    with suppress(UnavailableError):  # An error now would look like a refusal of the work.
        await asyncio.gather(*(site.settle(case, seconds) for case in cases))
        return await site.client.judgement(judgement.case, min_score=judgement.min_score)
    return judgement


async def own_case(request: Request, site: Site, person: Person, case: str) -> str:
    """A rubric of the caller's choice can quote any of a case, so judging one is inspecting it."""
    if not person.can("inspect"):
        roles = " or ".join(roles_with("inspect"))
        raise HTTPException(403, f"Judging a case needs the role {roles}.")
    await site.log_access(request, person, check_id(case), always=True)
    return case


async def _work(request: Request, site: Site, person: Person, body: Output) -> Work:
    given = inputs(body.evidence)
    if body.transcript is not None:
        if not turns_of(body.transcript):
            raise InputError("the transcript has no messages with a `role` and a `content`")
        given.insert(0, Upload(json.dumps(body.transcript).encode(), "transcript.json"))
    if bool(given) == (body.case is not None):
        raise InputError("give the work as `transcript` or `evidence`, or else name a `case`")
    return given or await own_case(request, site, person, body.case or "")


async def _accepted(
    request: Request,
    response: Response,
    site: Site,
    person: Person,
    judgement: Judgement,
    wait: float,
) -> Judgement:
    await site.log_access(request, person, judgement.case, always=True)
    response.headers["Location"] = f"/v1/judgements/{judgement.case}"
    return await settled(site, judgement, wait)
