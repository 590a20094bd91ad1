"""Evidence for the local assessor's tests, and a call that validates its reply."""

from onrecord.policy.requests import Passage, Request
from onrecord.policy.v1.validation import validate
from onrecord.policy.versions import LATEST


def document(text, evidence="document", start=0):
    return Passage(evidence=evidence, kind="document", name=evidence, text=text, start=start)


def answer(text, criterion, evidence="answer"):
    return Passage(
        evidence=evidence,
        kind="answer",
        name=evidence,
        text=text,
        asked=LATEST.own_question(criterion),
        criterion=criterion.id,
    )


async def verdicts(assessor, criteria, *passages, purpose="interview"):
    request = Request(
        setup=assessor.setup(), purpose=purpose, criteria=tuple(criteria), passages=passages
    )
    found = validate(request, await assessor.assess(request))
    assert not [each.cause for each in found.values() if each.cause]
    return found


async def settled(assessor, criteria, *passages):
    """The state of each criterion that would not be asked about again."""
    found = await verdicts(assessor, criteria, *passages)
    return {id: each.state for id, each in found.items() if each.state not in _OPEN}


_OPEN = ("not_observed", "weak")
