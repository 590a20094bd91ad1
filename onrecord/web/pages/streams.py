"""Which rubric scores each stream."""

from collections.abc import Awaitable
from typing import Annotated

from fastapi import APIRouter, Request, Response

from onrecord.errors import OnrecordError
from onrecord.web.access import TheSite, requires
from onrecord.web.pages import forms
from onrecord.web.pages.forms import Field
from onrecord.web.pages.judging import usable_rubrics
from onrecord.web.pages.rendering import render, see_other
from onrecord.web.permissions import Person
from onrecord.web.problems import describe
from onrecord.web.site import Site

router = APIRouter()
_inspect, _publish = [requires("inspect")], [requires("publish")]


@router.get("/streams", dependencies=_inspect)
async def list_streams(request: Request, site: TheSite) -> Response:
    return await _streams(request, site)


@router.post("/streams/pin")
async def pin(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("publish")],
    stream: Field = "",
    rubric: Field = "",
    model: Field = "",
) -> Response:
    async def pinning() -> None:
        judge = site.model(model.strip() or None)
        await site.client.pin_stream(stream, rubric, by=person.name, model=judge)

    return await _acted(request, site, pinning())


@router.post("/streams/unpin", dependencies=_publish)
async def unpin(request: Request, site: TheSite, stream: Field = "") -> Response:
    return await _acted(request, site, site.client.unpin_stream(stream))


async def _acted(request: Request, site: Site, action: Awaitable[None]) -> Response:
    try:
        await action
    except OnrecordError as error:
        return await _streams(request, site, error)
    return see_other("/streams")


async def _streams(request: Request, site: Site, error: OnrecordError | None = None) -> Response:
    problem = describe(error) if error else None
    return render(
        request,
        "judging/streams.html",
        problem.status if problem else 200,
        streams=await site.client.streams(),
        rubrics=await usable_rubrics(site),
        typed=await forms.texts(request) if error else {},
        problem=problem and problem.detail,
    )
