"""The buttons of the trial beside the editor."""

import asyncio
from functools import lru_cache
from typing import get_args

from onrecord.assessors.base import Assessor
from onrecord.cases.in_memory import submit
from onrecord.cases.trial import Trial
from onrecord.client import terms as checking
from onrecord.client.inputs import well_formed
from onrecord.client.versions import MAX_SAMPLE
from onrecord.errors import InputError
from onrecord.intake.redaction import redact_text
from onrecord.policy import messages
from onrecord.policy.events import Mode
from onrecord.web.api.versions import allowed_model
from onrecord.web.pages.rubric_edits import Edit
from onrecord.web.site import Site

MAX_REPLY = 20_000


async def play(site: Site, edit: Edit, action: str) -> bool:
    """Takes the edit's trial one step on. False if that needs a rubric, and the form has none."""
    earlier = await asyncio.to_thread(edit.trial, site)
    action, _, choice = action.partition(":")
    if action in ("start", "repeat", "sample"):
        if action == "repeat" and earlier and earlier.submissions[:1]:
            has_sample = earlier.submissions[0].kind == "document"
        else:
            has_sample = action == "sample"
        if not (trial := await _begin(site, edit, has_sample)):
            return False
        if action == "repeat" and earlier:
            await trial.repeat(earlier)
    elif earlier is None:
        raise InputError("that trial cannot go on; start it again")
    else:
        assessor = await asyncio.to_thread(_assessor, site, earlier.state.terms.model)
        await _step(site, trial := Trial.resume(earlier, assessor), action, choice or edit["reply"])
        if action == "answer" and not choice:
            edit.beside["reply"] = ""
    await asyncio.to_thread(edit.keep_trial, site, trial.record)
    return True


async def _begin(site: Site, edit: Edit, has_sample: bool) -> Trial | None:
    if not (rubric := (await asyncio.to_thread(edit.read)).rubric):
        return None
    sample = _words(site, edit["sample"], "a sample", MAX_SAMPLE) if has_sample else ""
    chosen = (each for each in get_args(Mode) if has_sample and each == edit["mode"])
    mode: Mode = next(chosen, "interview")
    if mode == "screen" and rubric.decision is None:
        raise InputError("a screening needs the scores that pass and reject; set them first")
    named = await allowed_model(site, rubric.name, edit["model"].strip() or None)
    model = site.services.resolver.model(named)
    terms = checking.new_terms("trial", rubric, model, mode=mode)
    return await Trial.begin(terms, await asyncio.to_thread(_assessor, site, model), sample)


async def _step(site: Site, trial: Trial, action: str, reply: str) -> None:
    if action == "answer":
        await trial.send(submit(_words(site, reply, "an answer", MAX_REPLY)))
    elif action == "skip":
        await trial.send(messages.Skip())
    elif action in ("approve", "deny"):
        await trial.review(action == "approve")
    else:
        await trial.retry()


@lru_cache(4)
def _assessor(site: Site, model: str) -> Assessor:
    """Kept, or each turn would load the local model's weights again."""
    return site.services.resolver.assessor(model)


def _words(site: Site, text: str, what: str, most: int) -> str:
    """As a case would be given them."""
    if not text.strip() or len(text) > most:
        raise InputError(f"{what} needs some text, of at most {most:,} characters")
    text = well_formed(text.strip())
    return redact_text(text) if site.client.settings.redact else text
