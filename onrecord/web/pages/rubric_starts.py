"""The ways to begin a rubric. Each ends in the editor, and none stores anything."""

import asyncio
from functools import cache

from fastapi import APIRouter, Request, Response, UploadFile

from onrecord.errors import InputError, NotFoundError, OnrecordError
from onrecord.judging import drafting
from onrecord.judging.prompting import writer_for
from onrecord.rubrics.form.entries import Entry
from onrecord.rubrics.loading import (
    is_named_after_its_file,
    parse_rubric,
    shipped_names,
    shipped_source,
)
from onrecord.rubrics.naming import id_from
from onrecord.rubrics.schema import Rubric
from onrecord.rubrics.warnings import warnings_for
from onrecord.tables.decoding import decode_file
from onrecord.tables.reading import is_workbook
from onrecord.web.access import TheSite, requires
from onrecord.web.pages import forms
from onrecord.web.pages.forms import Files
from onrecord.web.pages.rendering import render
from onrecord.web.pages.rubric_edit_page import Outcome, editor
from onrecord.web.pages.rubric_edits import Drafted, Edit, Origin
from onrecord.web.problems import describe
from onrecord.web.site import Site

router = APIRouter()
_inspect, _publish = [requires("inspect")], [requires("publish")]


# No rubric's name begins with a dash.
@router.get("/rubrics/-/new", dependencies=_inspect)
async def new_rubric(request: Request, site: TheSite, like: str = "") -> Response:
    """The ways to start or, with `like`, a copy of that shipped rubric or an empty form."""
    if not like:
        return await _starts(request, site)
    if like == "nothing":
        return await editor(request, site, Edit(Entry.blank()))
    if not (source := shipped_source(like)):
        raise NotFoundError(f"no rubric is shipped as {like[:100]!r}")
    edit = await asyncio.to_thread(Edit.of, source)
    assert edit.form is not None
    edit.form.typed["name"] = f"our-{like}"
    return await editor(request, site, edit)


async def _upload(request: Request, site: Site, files: list[UploadFile]) -> Response:
    told: list[str] = []
    try:
        if len(given := await forms.uploads(files)) != 1:
            raise InputError("choose one file")
        title = " ".join((await forms.texts(request)).get("file_title", "").split())
        edit = await asyncio.to_thread(_from_file, given[0].data, given[0].name, title, told)
    except OnrecordError as error:
        return await _starts(request, site, error)
    return await editor(request, site, edit, Outcome(told=tuple(told)))


def _from_file(data: bytes, name: str, title: str, told: list[str]) -> Edit:
    rubric = parse_rubric(data, name, on_warning=told.append)
    text = "" if is_workbook(data) else decode_file(data, name, told.append)
    form = Entry.of(rubric)
    if title:
        form.typed["title"] = title
        if is_named_after_its_file(data, name):
            form.typed["name"] = ""
    return Edit(form, text if name.lower().endswith((".yaml", ".yml")) else "")


@router.get("/drafts", dependencies=_inspect)
async def offer_drafting(request: Request, site: TheSite) -> Response:
    return await _starts(request, site)


@router.post("/drafts", dependencies=_publish)
async def draft(request: Request, site: TheSite, files: Files = None) -> Response:
    """From the owner's words, or from their file."""
    if "files" in await request.form():
        return await _upload(request, site, files or [])
    typed, settings = await forms.texts(request), site.client.settings
    said = {topic: forms.typed(typed.get(topic, "")) for topic in drafting.Brief.model_fields}
    title = " ".join(typed.get("title", "").split())
    try:
        if not (name := typed.get("name", "").strip() or id_from(title, "-", 10)):
            raise InputError("give the rubric a title")
        writer = writer_for(settings.model, settings)
        drafted = await drafting.draft(name, drafting.Brief(**said), writer)
    except OnrecordError as error:
        return await _starts(request, site, error)
    form = Entry.of(drafted.rubric)
    form.typed["title"] = title or form.typed["title"]
    if "name" not in typed:
        form.typed["name"] = ""
    for each in form.criteria:
        each.typed["id"] = ""  # So that it follows the label that the owner is about to write.
    # What the editor warns of itself, it keeps up to date.
    shown = {*warnings_for(drafted.rubric)}
    left_out = [(each.words, each.left_out or "") for each in drafted.left_out]
    notes = (each for each in drafted.warnings if each not in shown)
    told = tuple(each for each in notes if not any(words in each for words, _ in left_out))
    origins = {
        each.id: Origin(
            words=[point.words for point in drafted.points_of(each.id)],
            checks=[point.check for point in drafted.points_of(each.id) if point.check],
        )
        for each in drafted.rubric.criteria
    }
    edit = Edit(form, drafted=Drafted(origins=origins, left_out=left_out))
    return await editor(request, site, edit, Outcome(told=told))


@cache
def _shipped() -> list[Rubric]:
    """Anyone may copy any of them, whatever rubrics their team is limited to."""
    return [parse_rubric(shipped_source(each) or "") for each in shipped_names()]


async def _starts(request: Request, site: Site, error: OnrecordError | None = None) -> Response:
    shipped = await asyncio.to_thread(_shipped)
    return render(
        request,
        "rubrics/new.html",
        describe(error).status if error else 200,
        typed=await forms.texts(request) if error else {},
        problem=describe(error).detail if error else None,
        is_upload=bool(error) and "files" in await request.form(),
        shipped=shipped,
        model=site.client.settings.model,
    )
