"""How often `negative` is what the labels call silence, before and after a second look."""

from collections.abc import Sequence
from typing import NamedTuple

from onrecord.assessors.base import Assessor
from onrecord.evals.assessment import Judged, start
from onrecord.evals.bench import Bench
from onrecord.evals.metrics import Share, share
from onrecord.frozen import Frozen
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Citation, Claim, Reply
from onrecord.rubrics.schema import Bands, State


class SecondLooks(Frozen):
    silence_before: Share
    """Of the `negative` verdicts, those labelled `not_observed`."""
    silence_after: Share
    """The same, of those that the second look upheld."""
    true_upheld: Share
    """Of the `negative` verdicts that the labels agree with, those that it upheld."""
    failed: int
    """Second looks that gave no usable reply. They are not upheld, and a case would hold."""


class _Negative(NamedTuple):
    id: str
    judged: Judged


class _AlreadyNegative:
    """Gives the first verdict without a call, so that only the second look is paid for."""

    def __init__(self, model: Assessor) -> None:
        self._model = model

    def setup(self) -> Setup:
        return self._model.setup()

    async def assess(self, request: Request) -> Reply:
        if request.second_look:
            return await self._model.assess(request)
        # It is only there to be looked at again, so any real words will do.
        passage = next(each for each in request.passages if any(map(str.isalnum, each.text)))
        cited = Citation(evidence=passage.evidence, text=passage.text, start=passage.start)
        id = request.criteria[0].id
        return Reply(claims=(Claim(criterion=id, state=State.NEGATIVE, citations=(cited,)),))

    async def select(self, ballot: Ballot) -> Pick:
        return await self._model.select(ballot)


async def run_second_looks(bench: Bench, judged: Sequence[Judged]) -> SecondLooks | None:
    """`None` if the run was stopped."""
    negatives = [
        _Negative(f"{each.case.id} {each.criterion.id}", each)
        for each in judged
        if each.got == State.NEGATIVE and each.label.state
    ]
    looks = await bench.each(
        "second looks", negatives, lambda each: _look(each.judged, bench.caller(each.judged.case))
    )
    if bench.stopped:
        return None
    found = [(each.judged.label.state, looks[each.id] == "agreed") for each in negatives]
    return SecondLooks(
        silence_before=share(label is State.NOT_OBSERVED for label, _ in found),
        silence_after=share(label is State.NOT_OBSERVED for label, upheld in found if upheld),
        true_upheld=share(upheld for label, upheld in found if label is State.NEGATIVE),
        failed=sum(each == "failed" for each in looks.values()),
    )


async def _look(judged: Judged, model: Assessor) -> str:
    """A screening that this one `negative` would reject, so the policy itself asks again."""
    decisive = {"must_have": True, "required": True, "scored": True, "actions": {}}
    criterion = judged.criterion.model_copy(update=decisive)
    rubric = judged.case.rubric().model_copy(
        update={"criteria": (criterion,), "decision": Bands(passing=1, reject=0)}
    )
    case = start(rubric, _AlreadyNegative(model), "screen")
    await case.send(judged.case.message())
    # A check is code, and gets no second look.
    return case.state.second_looks.get(criterion.id, "agreed")
