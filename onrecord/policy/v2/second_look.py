"""Harm gets a second look: a `negative` that would reject someone is judged again, on its own.

Models often call silence `negative`. If the second look does not agree, or cannot be had, the case
holds for a person.
"""

from onrecord.policy.events import Assessed, Decided
from onrecord.policy.receipts import Outcome, ask_digest
from onrecord.policy.state import CaseState
from onrecord.policy.steps import Assess, Step
from onrecord.policy.v1 import closing, scoring
from onrecord.policy.v1.transitions import changed
from onrecord.policy.v2 import planning
from onrecord.policy.verdicts import Verdict
from onrecord.rubrics.schema import State


def before_rejecting(state: CaseState, step: Step) -> Step:
    closure = step.receipt.closure if isinstance(step, Decided) else None
    if not isinstance(step, Decided) or closure is None or closure.decision is None:
        return step
    if _is_in_doubt(state):
        held = closure.model_copy(update={"decision": "hold"})
        return step.model_copy(
            update={"receipt": step.receipt.model_copy(update={"closure": held})}
        )
    if closure.decision == "reject" and (ids := unchecked(state)):
        plan = planning.plan_for(state, tuple((id,) for id in ids), ())
        return Assess(plan=plan.model_copy(update={"second_look": True}))
    return step


def take_in(state: CaseState, event: Assessed) -> CaseState:
    verdicts, looks, spent = dict(state.verdicts), dict(state.second_looks), list(state.spent)
    for id, again in event.verdicts.items():
        if again.state is State.UNASSESSED:
            looks[id] = "failed"
        elif again.state is State.NEGATIVE:
            looks[id] = "agreed"
        else:
            # The doubt is for a person to settle, so the respondent is not asked again.
            looks[id] = "disagreed"
            verdicts[id] = Verdict(state=State.NOT_OBSERVED, reasoning=again.reasoning)
            spent.append(ask_digest(id))
    return changed(
        state,
        assessing=False,
        usage=state.usage + event.usage,
        verdicts=verdicts,
        second_looks=looks,
        spent=tuple(spent),
    )


def is_for_a_person(state: CaseState, outcome: Outcome) -> bool:
    return _is_in_doubt(state) or closing.is_for_a_person(state, outcome)


def _is_in_doubt(state: CaseState) -> bool:
    """A picture that nobody has read may hold what a rejection says is lacking."""
    if any(look != "agreed" for look in state.second_looks.values()):
        return True
    bands = state.rubric.decision
    has_a_picture = any("unread" in e.flags and not e.superseded_by for e in state.evidence)
    if bands is None or not has_a_picture:
        return False
    return scoring.screen(bands, state.criteria, state.verdicts) == "reject"


def unchecked(state: CaseState) -> list[str]:
    """A model's negatives that have had no second look, if the rejection needs any of them."""
    ids = [
        each.id
        for each in state.criteria
        if state.verdict(each.id).state is State.NEGATIVE
        and each.check is None
        and each.id not in state.corrections
        and not ((value := state.verdict(each.id).value) and value.by == "respondent")
        and (each.scored or each.must_have)
        and each.id not in state.second_looks
    ]
    assert state.rubric.decision is not None
    without = {id: verdict for id, verdict in state.verdicts.items() if id not in ids}
    return [] if scoring.screen(state.rubric.decision, state.criteria, without) == "reject" else ids
