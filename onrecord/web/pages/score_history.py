"""A rubric's scores over time, and the suggestions that follow from them."""

import io
import zipfile
from collections.abc import Awaitable, Sequence
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response

from onrecord.assessors.providers import company_of
from onrecord.catalog.suggestions import Suggestion
from onrecord.errors import OnrecordError
from onrecord.judging.history import Run
from onrecord.judging.patterns import FAULTS, MIN_RUNS
from onrecord.web.access import TheSite, requires
from onrecord.web.api.learning import Corrections, exported
from onrecord.web.pages import formats
from onrecord.web.pages.forms import Field
from onrecord.web.pages.plots import Plot, Series, line_plot
from onrecord.web.pages.rendering import Done, render, see_done
from onrecord.web.permissions import Person
from onrecord.web.problems import describe
from onrecord.web.site import Site

PLOTTED = 100

_DONE = {
    "accepted": "Accepted, in your name. It made a candidate version, and nothing live changed.",
    "dismissed": "Dismissed, in your name.",
}

router = APIRouter()
Publisher = Annotated[Person, requires("publish")]


@router.get("/rubrics/{name}/history", dependencies=[requires("inspect")])
async def show_history(
    request: Request,
    site: TheSite,
    name: str,
    done: Done,
    stream: str = "",
    digest: str = "",
    number: int | None = None,
) -> Response:
    return await _page(request, site, name, stream, digest, number, done=_DONE.get(done))


@router.post("/rubrics/{name}/suggestions", dependencies=[requires("publish")])
async def suggest(
    request: Request,
    site: TheSite,
    name: str,
    stream: Field = "",
    digest: Field = "",
    model: Field = "",
) -> Response:
    try:
        review = await site.client.suggest(
            name, stream=stream or None, digest=digest or None, model=site.model(model or None)
        )
    except OnrecordError as error:
        return await _page(request, site, name, stream, digest, error=error)
    return await _page(request, site, name, stream, review.digest, done=review.summary)


@router.post("/suggestions/{id}/accept")
async def accept(request: Request, site: TheSite, person: Publisher, id: str) -> Response:
    return await _decided(request, site.client.accept_suggestion(id, by=person.name))


@router.post("/suggestions/{id}/dismiss")
async def dismiss(request: Request, site: TheSite, person: Publisher, id: str) -> Response:
    return await _decided(request, site.client.dismiss_suggestion(id, by=person.name))


@router.post("/rubrics/{name}/corrections/export")
async def export_corrections(
    request: Request,
    site: TheSite,
    person: Annotated[Person, requires("export")],
    name: str,
    stream: Field = "",
    include_fair: Annotated[bool, Form()] = False,
) -> Response:
    try:
        which = Corrections(stream=stream or None, include_fair=include_fair)
        found = await exported(request, site, person, name, which)
    except OnrecordError as error:
        return await _page(request, site, name, stream, "", error=error)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for file, text in found.files.items():
            archive.writestr(f"corrections/{file}", text)
    headers = {"Content-Disposition": 'attachment; filename="corrections.zip"'}
    return Response(data.getvalue(), media_type="application/zip", headers=headers)


async def _decided(request: Request, deciding: Awaitable[Suggestion]) -> Response:
    decided = await deciding
    path = f"/rubrics/{quote(decided.rubric)}/history"
    return see_done(request, decided.status, path, digest=decided.digest)


async def _page(
    request: Request,
    site: Site,
    name: str,
    stream: str,
    digest: str,
    number: int | None = None,
    *,
    done: str | None = None,
    error: OnrecordError | None = None,
) -> Response:
    client, problem = site.client, describe(error) if error else None
    versions = (await client.score_history(name, stream=stream or None)).versions
    asked_for = (v for v in versions if v.digest == digest and number in (None, v.version or 0))
    version = next(asked_for, versions[0] if versions else None)
    runs = version.runs[-PLOTTED:] if version else ()
    suggestions = [
        each
        for each in await client.suggestions(name)
        if version
        and each.digest == version.digest
        and each.stream in (stream or each.stream, None)
    ]
    return render(
        request,
        "judging/history.html",
        problem.status if problem else 200,
        name=name,
        stream=stream,
        streams=sorted({run.stream for each in versions for run in each.runs if run.stream}),
        versions=versions,
        version=version,
        total=_plot("Score", runs, [run.score for run in runs]) if runs else None,
        plots={
            id: _plot(label, runs, [run.shares.get(id) for run in runs])
            for id, label in (version.labels.items() if version else ())
            if version and id in version.criteria
        },
        suggestions=sorted(suggestions, key=lambda each: each.status != "open"),
        faults=FAULTS,
        least=MIN_RUNS,
        writer=client.settings.model if company_of(client.settings.model) else None,
        done=done,
        problem=problem and problem.detail,
    )


def _plot(title: str, runs: Sequence[Run], shares: Sequence[float | None]) -> Plot:
    one_day = runs[0].at.date() == runs[-1].at.date()
    labels = [f"{run.at:%H:%M}" if one_day else f"{run.at.day} {run.at:%b}" for run in runs]
    series = [Series("score", shares)]
    return line_plot(title, labels, series, show=formats.percent, top=1, across="Closed (UTC)")
