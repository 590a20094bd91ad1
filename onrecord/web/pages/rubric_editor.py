"""The editor. Every button sends the whole page, and gets it back with all that was typed."""

import asyncio
from contextlib import suppress
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from onrecord.catalog.versions import Version
from onrecord.errors import OnrecordError, RefusedError, RubricError
from onrecord.web.access import TheSite, requires
from onrecord.web.api.versions import allowed_model
from onrecord.web.pages.rendering import see_done
from onrecord.web.pages.rubric_clashes import clash_of, mark
from onrecord.web.pages.rubric_edit_page import Outcome, editor
from onrecord.web.pages.rubric_edits import Edit, Posted, large_form
from onrecord.web.pages.rubric_trial import play
from onrecord.web.pages.rubrics import find
from onrecord.web.permissions import Person
from onrecord.web.site import Site

router = APIRouter(prefix="/rubrics")
_editing = [large_form, requires("publish")]


@router.get("/{name}/edit", dependencies=[requires("inspect")])
async def edit_rubric(
    request: Request, site: TheSite, name: str, version: int | None = None
) -> Response:
    shown = await asyncio.to_thread(find, site, name, version)
    newest = await asyncio.to_thread(site.lineage.newest, name)
    kept = {"model", "instructions"}
    beside = shown.version.model_dump(include=kept, exclude_none=True) if shown.version else {}
    edit = await asyncio.to_thread(Edit.of, shown.source, began=mark(name, newest), **beside)
    later = newest if newest != shown.version else None
    return await editor(request, site, edit, Outcome(later=later))


@router.post("/check", dependencies=_editing)
async def change_rubric(request: Request, site: TheSite, fields: Posted) -> Response:
    """All that the editor's buttons do, but for trying and publishing."""
    edit = await asyncio.to_thread(Edit.posted, fields)
    action, _, key = fields.get("do", "check").partition(":")
    if action == "form" and not edit.form:
        with suppress(RubricError):  # The page stays as YAML, and lists the problems.
            await asyncio.to_thread(edit.show_form)
    elif action == "yaml" and edit.form:
        reading = await asyncio.to_thread(edit.read)
        if not reading.rubric and not edit.form.is_empty:
            return await editor(request, site, edit, Outcome(insist=True))
        await asyncio.to_thread(edit.show_yaml, reading)
    elif action == "take-up" and key.isdecimal():
        return await editor(request, site, edit, Outcome(focus=edit.take_up(int(key[:9]))))
    elif key and edit.form:
        return await editor(request, site, edit, Outcome(focus=edit.form.rearrange(action, key)))
    is_check = action == "check"
    return await editor(request, site, edit, Outcome(insist=is_check, confirming=is_check))


@router.post("/try", dependencies=_editing)
async def try_rubric(request: Request, site: TheSite, fields: Posted) -> Response:
    edit = await asyncio.to_thread(Edit.posted, fields)
    action = fields.get("do", "sample")
    try:
        if not await play(site, edit, action):
            return await editor(request, site, edit, Outcome(insist=True))
    except RubricError:
        return await editor(request, site, edit, Outcome(insist=True))
    except OnrecordError as error:
        return await editor(request, site, edit, Outcome(trial_error=error, focus="reply"))
    return await editor(request, site, edit, Outcome(focus="reply"))


@router.post("/publish", dependencies=[large_form])
async def publish_rubric(
    request: Request, site: TheSite, person: Annotated[Person, requires("publish")], fields: Posted
) -> Response:
    """Stores a version. With `do=publish` it goes live too, if there is nothing to compare with."""
    edit = await asyncio.to_thread(Edit.posted, fields)
    action, _, agreed = fields.get("do", "").partition(":")
    try:
        await asyncio.to_thread(edit.show_what_is_owed)
        if not (rubric := (await asyncio.to_thread(edit.read)).rubric) or edit.unconfirmed():
            return await editor(request, site, edit, Outcome(insist=True, confirming=True))
        clash = await asyncio.to_thread(clash_of, site, edit, rubric) if action else None
        if clash and clash.token != agreed:
            return await editor(request, site, edit, Outcome(clash=clash, action=action))
        version = await site.client.propose(
            await asyncio.to_thread(edit.text, rubric),
            by=person.name,
            model=await allowed_model(site, rubric.name, edit["model"].strip() or None),
            instructions=edit["instructions"] or None,
            note=edit["note"],
        )
    except OnrecordError as error:
        return await editor(request, site, edit, Outcome(error=error))
    response = await _after_storing(request, site, person, version, action)
    if "x-editor" in request.headers:
        # The script must make the visit itself. Its `fetch` would use up the page's banner.
        response.status_code = 201
    return response


async def _after_storing(
    request: Request, site: Site, person: Person, version: Version, action: str
) -> Response:
    page = f"/rubrics/{quote(version.name)}"
    if action and version == await asyncio.to_thread(site.catalog.versions.live, version.name):
        return see_done(request, "unchanged", page)
    if action == "save":
        return see_done(request, "saved", page, version=version.number)
    if action and not await asyncio.to_thread(site.lineage.needs_comparison, version):
        with suppress(RefusedError):  # Someone else was quicker, so it is for the gate after all.
            await site.client.promote(version.name, version.number, by=person.name)
            return see_done(request, "promoted", page)
    return see_done(request, "stored", f"{page}/gate", version=version.number)
