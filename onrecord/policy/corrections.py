"""A named person's correction of a verdict or a value. The original is kept beside it."""

from typing import TypeVar

from onrecord.policy.amendments import Corrected
from onrecord.policy.state import CaseState, Correction
from onrecord.policy.verdicts import SCORED, Value, Verdict

T = TypeVar("T")


def put(state: CaseState, given: Corrected) -> CaseState:
    """The new verdict quotes nothing, since it rests on the person's word."""
    id, before = given.criterion, state.verdict(given.criterion)
    value = before.value if given.state in SCORED else None
    if given.value is not None:
        value = Value(value=given.value, quote=None, by="staff")
    earlier = state.corrections.get(id)
    correction = Correction(
        given=given,
        verdict=Verdict(state=given.state, score=given.score, value=value),
        original=earlier.original if earlier else before,
        evidence=len(state.evidence),
        variant=state.variant,
    )
    return in_force(state, correction)


def in_force(state: CaseState, correction: Correction) -> CaseState:
    """A person has settled whatever a failed assessment or a second look left in doubt."""
    id = correction.given.criterion
    # An outage ends only when what it left unread has been tried again.
    is_waiting = state.outage and state.outage.retry_at and not state.closure
    changes = {
        "verdicts": state.verdicts | {id: correction.verdict},
        "corrections": state.corrections | {id: correction},
        "unread": state.unread if is_waiting else without(id, state.unread),
        "second_looks": without(id, state.second_looks),
    }
    return state.model_copy(update=changes)


def without(id: str, found: dict[str, T]) -> dict[str, T]:
    return {key: each for key, each in found.items() if key != id}
