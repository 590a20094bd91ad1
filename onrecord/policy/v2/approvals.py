"""An approval waits in working time, so a request on a Friday is still there on the Monday."""

from datetime import datetime

from onrecord.policy.state import CaseState, Pending
from onrecord.policy.v1.transitions import move
from onrecord.policy.v2 import hours


def expiry(state: CaseState, pending: Pending) -> datetime:
    return hours.after(state.terms, pending.since, state.rubric.approval.expires)


def in_ordinary_time(state: CaseState) -> CaseState:
    """For policy 1's rules, which know no hours: the wait starts later by the time spent closed."""
    pending = state.pending
    if not pending or not pending.receipt.needs_approval or pending.stage == "dispatched":
        return state
    return move(state, since=expiry(state, pending) - state.rubric.approval.expires)
