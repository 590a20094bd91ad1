"""A respondent's profile, once their case has closed: they read it, correct it and download it."""

from fastapi import APIRouter, Response

from onrecord.cases.profile import Entry, Profile
from onrecord.errors import InputError, OnrecordError, RefusedError
from onrecord.web.pages import forms
from onrecord.web.pages.downloads import attachment
from onrecord.web.pages.forms import Field
from onrecord.web.pages.respondent import TheVisit, Visit
from onrecord.web.problems import describe

router = APIRouter(prefix="/r/{token}")


@router.get("/profile")
async def show_profile(visit: TheVisit) -> Response:
    if not (profile := await _profile(visit)):
        return visit.go("question")
    return visit.page("profile", await visit.interview(), profile=profile)


@router.get("/profile.html")
async def download_profile(visit: TheVisit) -> Response:
    if not (profile := await _profile(visit)):
        return visit.go("question")
    page = profile.page().encode(errors="replace")
    return Response(page, media_type="text/html", headers=attachment("profile.html"))


@router.get("/profile/{number}")
async def offer_to_correct_entry(visit: TheVisit, number: int) -> Response:
    if not (entry := await _entry(visit, number)):
        return visit.go("profile")
    return visit.page("entry", await visit.interview(), entry=entry, text=_text(entry))


@router.post("/profile/{number}")
async def correct_entry(visit: TheVisit, number: int, text: Field = "") -> Response:
    if not (entry := await _entry(visit, number)):
        return visit.go("profile")
    text, correspondence = forms.typed(text), visit.client.services.correspondence
    try:
        if not text.strip() or text.strip() != _text(entry):
            await correspondence.write_late(visit.case, text, entry.criterion)
    except OnrecordError as error:
        problem = "full" if isinstance(error, RefusedError) else "try_again"
        if isinstance(error, InputError):
            problem = "unusable" if text.strip() else "empty"
        given = {"entry": entry, "text": text, "problem": problem, "detail": str(error)}
        return visit.page("entry", await visit.interview(), describe(error).status, **given)
    return visit.go("profile")


async def _profile(visit: Visit) -> Profile | None:
    seen = await visit.interview()  # A case that no worker has got to yet has no record.
    return await visit.client.profile(visit.case) if seen.has_profile else None


async def _entry(visit: Visit, number: int) -> Entry | None:
    entries = profile.entries if (profile := await _profile(visit)) else ()
    return next((each for each in entries if each.number == number), None)


def _text(entry: Entry) -> str:
    return "\n".join(entry.words) or entry.value or ""
