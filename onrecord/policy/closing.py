"""How a case ends."""

from onrecord.policy import menu, planning, scoring
from onrecord.policy.receipts import Closure, Decision, Outcome, Reason
from onrecord.policy.state import CaseState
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
    if not gaps and not state.unaffordable:
        return close(state, "complete", "criteria_settled", criterion)
    if any(state.verdict(gap).state is State.UNASSESSED for gap in gaps):
        cause = reason if state.unaffordable else "assessment_failed"
        return close(state, "abstained", cause, criterion)
    return close(state, "incomplete", reason, criterion)


def run_out(state: CaseState, reason: Reason) -> Closure:
    """Ends because nothing more can be done. The rubric may hand what is left to a person."""
    closure = stop(state, reason)
    escalates = state.rubric.fallback.gaps == "escalate" and state.terms.acts
    if escalates and closure.outcome != "complete":
        return close(state, "escalated", closure.reason)
    return closure


def after_failed_assessment(state: CaseState) -> Closure | None:
    due = state.rubric.conditions if state.choosing_variant else state.criteria
    failed = any(
        state.verdict(each.id).state is State.UNASSESSED
        for each in due
        if each.required or state.choosing_variant
    )
    if not failed or state.unaffordable or state.rubric.fallback.assessment == "continue":
        return None
    escalates = state.rubric.fallback.assessment == "escalate" and state.terms.acts
    return close(state, "escalated" if escalates else "abstained", "assessment_failed")


def why_the_menu_is_empty(state: CaseState) -> Reason:
    if state.unaffordable:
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


def _decision(state: CaseState, outcome: Outcome) -> Decision | None:
    if state.rubric.decision is None or state.terms.mode == "judge" or outcome == "cancelled":
        return None
    if outcome == "escalated" or state.unaffordable or state.choosing_variant:
        return "hold"
    return scoring.screen(state.rubric.decision, state.criteria, state.verdicts)
