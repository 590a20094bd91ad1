"""What a named person's correction does to an open case."""

from onrecord.policy import corrections
from onrecord.policy.amendments import Corrected
from onrecord.policy.events import Received
from onrecord.policy.messages import Correct
from onrecord.policy.state import CaseState, Correction
from onrecord.policy.v1.transitions import changed, complete
from onrecord.policy.v2.facts import number
from onrecord.policy.verdicts import SETTLED
from onrecord.rubrics.schema import State


def receive(state: CaseState, event: Received, body: Correct) -> CaseState:
    message, pending = event.message, state.pending
    fields = body.model_dump(exclude={"type"})
    state = corrections.put(
        state, Corrected(at=event.at, id=message.id, named=message.named, **fields)
    )
    if pending and pending.stage != "dispatched":
        # An approval covers the values too, which the state's fingerprint does not show.
        return complete(state, "overtaken" if pending.receipt.needs_approval else "stale")
    return state


def upheld(state: CaseState) -> CaseState:
    """After every event, since no assessor may undo what a person has settled."""
    for id, correction in state.corrections.items():
        if _has_lapsed(state, id, correction):
            state = changed(state, corrections=corrections.without(id, state.corrections))
        elif correction.verdict.state in SETTLED:
            state = corrections.in_force(state, correction)
        else:
            state = changed(state, verdicts=state.verdicts | {id: correction.verdict})
    return state


def _has_lapsed(state: CaseState, id: str, correction: Correction) -> bool:
    if correction.variant != state.variant and all(c.id != id for c in state.rubric.criteria):
        return True  # Two variants may give one id to different criteria.
    if correction.verdict.state in SETTLED:
        return False
    # The person left the criterion open, so a later answer or a skip may settle it.
    now = state.verdict(id)
    is_skipped = now.state is State.DECLINED and not now.quotes
    return is_skipped or any(number(each.evidence) > correction.evidence for each in now.quotes)
