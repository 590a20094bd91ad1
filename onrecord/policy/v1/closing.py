"""How a case ends."""

from onrecord.policy.receipts import Closure, Decision, Outcome, Reason
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import facts, menu, planning, scoring
from onrecord.policy.verdicts import SCORED
from onrecord.rubrics.schema import CallTool, State


def close(
    state: CaseState, outcome: Outcome, reason: Reason, criterion: str | None = None
) -> Closure:
    score = scoring.score(state.criteria, state.verdicts)
    return Closure(
        outcome=outcome,
        reason=reason,
        criterion=criterion,
        decision=_decision(state, outcome),
        score=score.score,
        coverage=score.coverage,
        bounds=score.bounds,
        gaps=scoring.gaps(state.criteria, state.verdicts),
    )


def stop(state: CaseState, reason: Reason, criterion: str | None = None) -> Closure:
    """Ends with whatever outcome the verdicts have earned. Only they can make a case complete."""
    gaps = scoring.gaps(state.criteria, state.verdicts)
    if facts.unaffordable(state):
        unassessed = any(state.verdict(gap).state is State.UNASSESSED for gap in gaps)
        return close(state, "abstained" if unassessed else "incomplete", reason, criterion)
    if facts.failing(state):
        return close(state, "abstained", "assessment_failed", criterion)
    if gaps:
        return close(state, "incomplete", reason, criterion)
    return close(state, "complete", "criteria_settled", criterion)


def run_out(state: CaseState, reason: Reason) -> Closure:
    """Ends because nothing more can be done. The rubric may hand what is left to a person."""
    closure = stop(state, reason)
    escalates = state.rubric.fallback.gaps == "escalate" and state.terms.acts
    if escalates and closure.outcome != "complete":
        return close(state, "escalated", closure.reason)
    return closure


def after_failed_assessment(state: CaseState) -> Closure | None:
    if (
        not facts.failing(state)
        or facts.unaffordable(state)
        or state.rubric.fallback.assessment == "continue"
    ):
        return None
    escalates = state.rubric.fallback.assessment == "escalate" and state.terms.acts
    return close(state, "escalated" if escalates else "abstained", "assessment_failed")


def why_the_menu_is_empty(state: CaseState) -> Reason:
    if facts.unaffordable(state):
        return planning.spent_budget(state) or "token_budget"
    wanted = [(each, action) for each in state.criteria for action in menu.permitted(state, each)]
    would_ask = state.terms.mode == "interview" and any(
        action == "ask" and menu.worth_asking(state, each) for each, action in wanted
    )
    would_call = any(isinstance(a, CallTool) and a.sha256() not in state.spent for _, a in wanted)
    if would_ask and len(state.questions) >= state.rubric.budget.questions:
        return "question_budget"
    if would_call and state.tool_calls >= state.rubric.budget.tool_calls:
        return "tool_call_budget"
    if (would_ask or would_call) and (spent := planning.spent_budget(state)):
        return spent
    return "nothing_left_to_ask" if state.terms.mode == "interview" else "gaps_in_evidence"


def is_for_a_person(state: CaseState, outcome: Outcome) -> bool:
    """Whether the case holds whatever its score, which may rest on less than all the evidence."""
    outdated = any(state.verdict(id).state in SCORED for id in state.unread)
    return outcome == "escalated" or outdated or facts.unaffordable(state) or state.choosing_variant


def _decision(state: CaseState, outcome: Outcome) -> Decision | None:
    if state.rubric.decision is None or state.terms.mode == "judge" or outcome == "cancelled":
        return None
    if is_for_a_person(state, outcome):
        return "hold"
    decision = scoring.screen(state.rubric.decision, state.criteria, state.verdicts)
    # Nobody is rejected on criteria that may not be theirs.
    return "hold" if decision == "reject" and state.variant_is_a_guess else decision
