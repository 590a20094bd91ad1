"""Plans model calls within the budget. Every attempt is paid for before it is made."""

from collections.abc import Sequence
from datetime import datetime

from onrecord.policy.snapshots import Plan, as_ranges
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import planning
from onrecord.policy.v2 import outages
from onrecord.policy.v2.facts import assessable
from onrecord.policy.verdicts import FINAL
from onrecord.rubrics.schema import Criterion


def next_assessment(state: CaseState, now: datetime) -> Plan | None:
    """For new evidence; or again after a failure; or the one repair that flawed verdicts get."""
    if not (numbers := assessable(state)):
        return None
    if state.assessed < numbers[-1]:
        return _plan(state, _due(state))
    failed = [c for c in _due(state) if c.id in state.unread and state.unread[c.id] not in FINAL]
    if not failed and outages.retry_at(state):
        # A pick, say, has settled what the outage left unread. Only an assessment ends the wait.
        failed = list(_due(state))
    if failed and _is_due_again(state, now):
        retry = _plan(state, failed)
        # With no attempts left, this is what ends the waiting.
        if retry.attempts or outages.retry_at(state):
            return retry
    if flawed := [each for each in _due(state) if each.id in state.flaws]:
        repair = _plan(state, flawed)
        if repair.attempts:
            return repair.model_copy(update={"flaws": state.flaws})
    return None


def plan_for(state: CaseState, calls: tuple[tuple[str, ...], ...], checks: Sequence[str]) -> Plan:
    plan = planning.plan_for(state, calls, checks)
    return plan.model_copy(update={"evidence": as_ranges(assessable(state))})


def is_blind(state: CaseState) -> bool:
    """Whether each criterion gets a call of its own, which is told of no earlier verdict."""
    return state.terms.mode != "interview" or state.rubric.assessment == "isolated"


def _is_due_again(state: CaseState, now: datetime) -> bool:
    """On the outage's timer, at the next message, and once more at the deadline."""
    if retry_at := outages.retry_at(state):
        return now >= retry_at
    return state.failed_at is None or state.failed_at < state.deadline <= now


def _due(state: CaseState) -> Sequence[Criterion]:
    # Also those that do not apply yet, since the evidence that makes one apply may settle it too.
    conditions, criteria = state.rubric.conditions, state.all_criteria
    if state.choosing_variant:
        return conditions
    # Conditions ride along in the turn's one call, so that new evidence can change the variant.
    has_one_call = not is_blind(state) and any(each.check is None for each in criteria)
    return (*criteria, *conditions) if has_one_call and not state.variant_is_fixed else criteria


def _plan(state: CaseState, criteria: Sequence[Criterion]) -> Plan:
    ids = tuple(each.id for each in criteria if each.check is None)
    apart = is_blind(state) and not state.choosing_variant
    calls = tuple((id,) for id in ids) if apart or not ids else (ids,)
    plan = plan_for(state, calls, [each.id for each in criteria if each.check])
    conversation, given = state.conversation, set(plan.evidence_ids)
    listens = calls and conversation.acts is None
    heard = [each.evidence for each in conversation.unheard if listens and each.evidence in given]
    # While an outage is waited out, the timers do the retrying.
    attempts = min(plan.attempts, 1) if outages.retry_at(state) else plan.attempts
    return plan.model_copy(update={"heard": tuple(heard), "attempts": attempts})
