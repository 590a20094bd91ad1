"""A closed case's result, worked out again after staff have corrected one of its verdicts."""

from collections.abc import Iterable
from functools import reduce

from onrecord.policy import corrections
from onrecord.policy.amendments import Amendment, Corrected
from onrecord.policy.receipts import Closure, Decision, Outcome, Reason
from onrecord.policy.state import CaseState
from onrecord.policy.versions import policy_of


def corrected(state: CaseState, amendments: Iterable[Amendment]) -> CaseState:
    """For showing only. The workflow and replay go by the state that was sealed."""
    return reduce(amended, (each for each in amendments if isinstance(each, Corrected)), state)


def amended(state: CaseState, given: Corrected) -> CaseState:
    if (closure := state.closure) is None:
        return state  # The record is being read as it was before its close.
    policy = policy_of(state)
    state = corrections.put(state, given)
    state = state.model_copy(update={"inapplicable": policy.inapplicable(state)})
    gaps = policy.gaps(state.criteria, state.verdicts)
    outcome, reason = _ending(closure, has_gaps=bool(gaps))
    changes = {
        **dict(policy.score(state.criteria, state.verdicts)),
        "gaps": gaps,
        "outcome": outcome,
        "reason": reason,
        "decision": closure.decision and _decision(state, outcome),
    }
    return state.model_copy(update={"closure": closure.model_copy(update=changes)})


def _ending(closure: Closure, has_gaps: bool) -> tuple[Outcome, Reason]:
    """Only gaps make a case complete or not. What was escalated or cancelled stays so."""
    if closure.outcome == "complete" and has_gaps:
        return "incomplete", "gaps_in_evidence"
    if closure.outcome in ("incomplete", "abstained") and closure.gaps and not has_gaps:
        return "complete", "criteria_settled"
    return closure.outcome, closure.reason


def _decision(state: CaseState, outcome: Outcome) -> Decision:
    policy, bands = policy_of(state), state.rubric.decision
    assert bands is not None
    if policy.is_for_a_person(state, outcome):
        return "hold"
    decision = policy.screen(bands, state.criteria, state.verdicts)
    # A closed case asks no model, so a second look that is due can no longer be had.
    is_unsafe = decision == "reject" and (state.variant_is_a_guess or policy.unchecked(state))
    return "hold" if is_unsafe else decision
