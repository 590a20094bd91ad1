"""The ways to begin a rubric."""

from fastapi import APIRouter, Request, Response

from onrecord.errors import OnrecordError
from onrecord.judging import drafting
from onrecord.judging.prompting import writer_for
from onrecord.web.access import TheSite, requires
from onrecord.web.pages import forms
from onrecord.web.pages.rendering import render
from onrecord.web.problems import describe

router = APIRouter()
_inspect, _publish = [requires("inspect")], [requires("publish")]


@router.get("/drafts", dependencies=_inspect)
async def offer_drafting(request: Request, site: TheSite) -> Response:
    model = site.client.settings.model
    return render(request, "judging/draft.html", typed={}, draft=None, problem=None, model=model)


@router.post("/drafts", dependencies=_publish)
async def draft(request: Request, site: TheSite) -> Response:
    typed, settings = await forms.texts(request), site.client.settings
    brief = drafting.Brief(**{topic: typed.get(topic, "") for topic in drafting.Brief.model_fields})
    drafted, problem = None, None
    try:
        name = typed.get("name", "").strip()
        drafted = await drafting.draft(name, brief, writer_for(settings.model, settings))
    except OnrecordError as error:
        problem = describe(error)
    return render(
        request,
        "judging/draft.html",
        problem.status if problem else 200,
        typed=typed,
        draft=drafted,
        problem=problem and problem.detail,
        model=settings.model,
    )
