"""Feedback on verdicts, and what a run of scores says about the work and the rubric."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import StrictBool

from onrecord.catalog.suggestions import Suggestion, SuggestionStatus
from onrecord.client.suggestions import RUNS, Review
from onrecord.judging import drafting
from onrecord.judging.corrections import LabelledSet
from onrecord.judging.drafting import Brief, Draft
from onrecord.judging.history import History
from onrecord.judging.prompting import writer_for
from onrecord.policy.amendments import Complaint, Rated
from onrecord.rubrics.schema import State
from onrecord.web.access import TheClient, TheSite, requires
from onrecord.web.api.parameters import Body, CaseId, IdempotencyKey
from onrecord.web.permissions import Person
from onrecord.web.site import Site

router = APIRouter(tags=["judging"])
Publisher = Annotated[Person, requires("publish")]
_read, _publish = [requires("read")], [requires("publish")]


class Rating(Body):
    criterion: str
    fair: StrictBool
    reason: Complaint | None = None
    """Needed when the verdict is unfair."""
    state: State | None = None
    """The right state."""
    score: float | None = None
    """The right level, on the criterion's own scale."""
    note: str | None = None


class Suggest(Body):
    stream: str | None = None
    digest: str | None = None
    """Of the version to look at. By default, the one that was used last."""
    model: str | None = None
    """A model to word the suggestions, in place of templates."""


class Corrections(Body):
    stream: str | None = None
    include_fair: bool = False
    """Whether verdicts that were marked fair are labels too."""


class Describe(Body):
    name: str
    description: str = ""
    """What good work does."""
    complaints: str = ""
    """What has gone wrong, one a line."""
    model: str | None = None
    """By default, the server's. With `local`, the draft is in your own words."""


@router.post("/cases/{case}/ratings", status_code=201)
async def rate(
    client: TheClient,
    person: Annotated[Person, requires("rate")],
    case: CaseId,
    body: Rating,
    key: IdempotencyKey = None,
) -> Rated:
    """Marks a verdict fair or unfair, in place of the caller's earlier rating of it."""
    return await client.rate(case, by=person.name, message_id=key, **dict(body))


@router.get("/cases/{case}/ratings", dependencies=[requires("inspect")])
async def list_ratings(client: TheClient, case: CaseId) -> list[Rated]:
    """Each person's latest rating of each verdict."""
    return await client.ratings(case)


@router.get("/rubrics/{name}/history", dependencies=_read)
async def score_history(
    client: TheClient,
    name: str,
    stream: str | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000, description="The latest cases to read.")] = RUNS,
) -> History:
    """Scores over time, their spread and how often they are overruled, by version."""
    return await client.score_history(name, stream=stream, limit=limit)


@router.post("/rubrics/{name}/corrections/export")
async def export_corrections(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("export")],
    name: str,
    body: Corrections,
) -> LabelledSet:
    """People's corrections as the files of a labelled set. Each case records the export."""
    return await exported(request, site, person, name, body)


@router.post("/rubrics/{name}/suggestions", dependencies=_publish)
async def suggest(site: TheSite, name: str, body: Suggest) -> Review:
    """Looks for patterns, and stores a suggestion for each."""
    model = site.model(body.model)
    return await site.client.suggest(name, stream=body.stream, digest=body.digest, model=model)


@router.get("/suggestions", dependencies=_read)
async def list_suggestions(
    client: TheClient, rubric: str | None = None, status: SuggestionStatus | None = None
) -> tuple[Suggestion, ...]:
    """The latest 200, newest first."""
    return await client.suggestions(rubric, status=status)


@router.post("/suggestions/{id}/accept")
async def accept_suggestion(client: TheClient, person: Publisher, id: str) -> Suggestion:
    """Stores a candidate version with the change. Nothing live changes."""
    return await client.accept_suggestion(id, by=person.name)


@router.post("/suggestions/{id}/dismiss")
async def dismiss_suggestion(client: TheClient, person: Publisher, id: str) -> Suggestion:
    """Declines a suggestion. It comes back only when most of its runs are new."""
    return await client.dismiss_suggestion(id, by=person.name)


@router.post("/drafts", dependencies=_publish)
async def draft(site: TheSite, body: Describe) -> Draft:
    """Drafts a rubric from a description or complaints. Nothing is stored."""
    settings = site.client.settings
    writer = writer_for(site.model(body.model) or settings.model, settings)
    brief = Brief(wishes=body.description, complaints=body.complaints)
    return await drafting.draft(body.name, brief, writer)


async def exported(
    request: Request, site: Site, person: Person, name: str, which: Corrections
) -> LabelledSet:
    found = await site.client.corrections(name, by=person.name, **dict(which))
    for case in found.cases:
        await site.log_access(request, person, case, always=True)
    return found
