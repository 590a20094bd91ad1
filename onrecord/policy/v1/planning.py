"""Plans model calls within the budget. Every attempt is paid for before it is made."""

from collections.abc import Sequence
from datetime import datetime

from onrecord.policy.receipts import Reason
from onrecord.policy.snapshots import Plan, as_ranges
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import facts
from onrecord.policy.verdicts import FINAL
from onrecord.rubrics.schema import Criterion

MAX_ATTEMPTS = 4


def next_assessment(state: CaseState, now: datetime) -> Plan | None:
    """For new evidence; or again after a failure; or the one repair that flawed verdicts get."""
    if state.assessed < len(state.evidence):
        return _plan(state, _due(state))
    # A failed assessment is tried again at the next message, and once more at the deadline.
    due_again = state.failed_at is None or state.failed_at < state.deadline <= now
    failed = [id for id, cause in state.unread.items() if cause not in FINAL]
    criteria = [each for each in _due(state) if each.id in failed]
    if due_again and criteria and (retry := _plan(state, criteria)).attempts:
        return retry
    if state.flaws:
        repair = _plan(state, [each for each in _due(state) if each.id in state.flaws])
        if repair.attempts:
            return repair.model_copy(update={"flaws": state.flaws})
    return None


def spent_budget(state: CaseState, extra_calls: int = 0) -> Reason | None:
    """The budget, if any, that could not pay for assessing one more item of evidence."""
    needed = len(_calls(state, _due(state))) + extra_calls
    calls, tokens = calls_left(state), tokens_left(state)
    if calls is not None and calls < needed:
        return "model_call_budget"
    if needed and tokens is not None and (tokens < needed or facts.unaffordable(state)):
        return "token_budget"
    return None


def calls_left(state: CaseState) -> int | None:
    limit = state.rubric.budget.model_calls
    return None if limit is None else max(0, limit - state.usage.calls)


def tokens_left(state: CaseState) -> int | None:
    limit = state.rubric.budget.tokens
    return None if limit is None else max(0, limit - state.usage.tokens)


def _due(state: CaseState) -> Sequence[Criterion]:
    # Settled criteria are assessed again too: new evidence may contradict them.
    return state.rubric.conditions if state.choosing_variant else state.criteria


def _calls(state: CaseState, criteria: Sequence[Criterion]) -> tuple[tuple[str, ...], ...]:
    ids = tuple(each.id for each in criteria if each.check is None)
    isolated = state.terms.mode != "interview" or state.rubric.assessment == "isolated"
    if isolated and not state.choosing_variant:
        return tuple((id,) for id in ids)
    return (ids,) if ids else ()


def _plan(state: CaseState, criteria: Sequence[Criterion]) -> Plan:
    return plan_for(state, _calls(state, criteria), [each.id for each in criteria if each.check])


def plan_for(state: CaseState, calls: tuple[tuple[str, ...], ...], checks: Sequence[str]) -> Plan:
    shares = max(1, len(calls))
    allowed, tokens = calls_left(state), tokens_left(state)
    attempts = MAX_ATTEMPTS if allowed is None else min(MAX_ATTEMPTS, allowed // shares)
    tokens = None if tokens is None else tokens // shares
    return Plan(
        number=state.plan.number + 1 if state.plan else 1,
        evidence=as_ranges(n for n, e in enumerate(state.evidence, 1) if not e.superseded_by),
        calls=calls,
        checks=tuple(checks),
        attempts=0 if tokens == 0 else attempts,
        tokens=tokens,
    )
