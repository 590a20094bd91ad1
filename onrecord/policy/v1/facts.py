"""What several rules need to know about a case's state."""

import hashlib

from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import SETTLED
from onrecord.rubrics.schema import Criterion


def unaffordable(state: CaseState) -> bool:
    """The budget did not cover the latest assessment."""
    return "budget" in state.unread.values()


def failing(state: CaseState) -> bool:
    """The assessor failed on something that could change how the case ends."""
    if state.choosing_variant:
        return any(each.id in state.unread for each in state.rubric.conditions)
    return any(c.id in state.unread and (c.required or escalates(c)) for c in state.criteria)


def escalates(criterion: Criterion) -> bool:
    return any("escalate" in actions for actions in criterion.actions.values())


def has_internal_evidence(state: CaseState) -> bool:
    return any(item.internal for item in state.evidence)


def fingerprint(state: CaseState) -> str:
    """Changes whenever something that a decision rests on does."""
    verdicts = [f"{id}={v.state}/{v.score}" for id, v in sorted(state.verdicts.items())]
    facts = (state.terms.case, len(state.evidence), state.variant, bool(state.taken_over_by))
    return hashlib.sha256("|".join(map(str, (*facts, *verdicts))).encode()).hexdigest()[:32]


def is_stalled(state: CaseState) -> bool:
    """The assessor is failing, or the last reminder has gone unanswered."""
    unanswered = state.pending and 0 < state.rubric.reminders.most <= state.pending.reminders
    return not state.closure and bool(unanswered or failing(state))


def progress(state: CaseState) -> tuple[int, int]:
    """What internal evidence settled is not counted, or the count would give it away."""
    internal = {item.id for item in state.evidence if item.internal}
    verdicts = [state.verdict(each.id) for each in state.criteria if each.required]
    done = sum(
        verdict.state in SETTLED and not internal.intersection(q.evidence for q in verdict.quotes)
        for verdict in verdicts
    )
    return done, len(verdicts)
