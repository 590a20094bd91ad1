"""Tries a rubric on a sample, in memory. Nothing is sealed, asked, called or sent."""

from datetime import UTC, datetime

from onrecord.assessors.base import Assessor
from onrecord.cases.in_memory import InMemoryCase, submit
from onrecord.policy.events import Terms
from onrecord.policy.views import Case


async def try_on(terms: Terms, sample: str, assessor: Assessor) -> Case:
    """The case at its first question, approval or end. No tool is live, so none is offered."""
    case = InMemoryCase(terms, assessor, now=datetime.now(UTC))
    await case.send(submit(sample, "document", "sample"))
    return case.record.view().model_copy(update={"head": None, "needs_confirmation": False})
