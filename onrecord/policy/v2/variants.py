"""Which variant applies. It is reconsidered when later evidence contradicts it."""

from datetime import datetime
from typing import TypeVar

from onrecord.policy.events import VariantChosen
from onrecord.policy.state import CaseState
from onrecord.policy.steps import Step
from onrecord.policy.v1 import choosing, menu, transitions
from onrecord.policy.v1.transitions import changed
from onrecord.policy.v2.facts import item, number, owing, rests_on, talking
from onrecord.policy.verdicts import Verdict
from onrecord.rubrics.schema import State

T = TypeVar("T")


def shown(state: CaseState, now: datetime) -> VariantChosen | None:
    """The variant that the evidence now calls for, if it is not the one in force."""
    if state.variant_is_fixed or not state.rubric.variants:
        return None
    verdicts = {each.id: state.verdict(each.condition.id) for each in state.rubric.variants}
    met = [id for id, verdict in verdicts.items() if verdict.state is State.SUFFICIENT]
    possible = [id for id, verdict in verdicts.items() if verdict.state is not State.NEGATIVE]
    found = met or (possible if len(possible) == 1 else [])
    if not state.choosing_variant:
        current = verdicts[state.variant or ""]
        found = [
            id for id in found if id != state.variant and _displaces(state, verdicts[id], current)
        ]
        if not found and state.variant in met and _is_still_a_guess(state):
            found = [state.variant or ""]
    return VariantChosen(at=now, variant=found[0], basis="evidence") if found else None


def ask_or_guess(state: CaseState, now: datetime) -> Step:
    if now < state.deadline and (option := menu.opening(state)):
        return choosing.take(state, option, now, menu=(option,), selector="pinned")
    default = state.rubric.default_variant or state.rubric.variants[-1].id
    return VariantChosen(at=now, variant=default, basis="default")


def choose(state: CaseState, chosen: VariantChosen) -> CaseState:
    is_a_change = state.variant not in (None, chosen.variant)
    if chosen.variant == state.variant and not state.choosing_variant:
        return changed(state, variant_is_a_guess=False)
    state = changed(transitions.choose_variant(state, chosen), outage=None, second_looks={})
    if not is_a_change:
        return state
    # Two variants may give one id to different criteria, so nothing said about the old ones holds.
    state = talking(state, drafts={}, aside=None, confirming=False, skipped=())
    return owing(state, "variant_changed") if state.questions else state


def fix(state: CaseState, variant: str, at: datetime) -> CaseState:
    state = choose(state, VariantChosen(at=at, variant=variant, basis="evidence"))
    conditions = {each.id for each in state.rubric.conditions}

    def without_conditions(found: dict[str, T]) -> dict[str, T]:
        return {id: each for id, each in found.items() if id not in conditions}

    return changed(
        state,
        verdicts=without_conditions(state.verdicts),
        unread=without_conditions(state.unread),
        variant_is_a_guess=False,
        variant_is_fixed=True,
        assessed=0,
    )


def _displaces(state: CaseState, rival: Verdict, current: Verdict) -> bool:
    """Only newer evidence does, so the variant cannot go back and forth on the same words."""
    if current.state is State.NEGATIVE:
        return True
    if _newest(rival) <= _newest(current):
        return False
    source = item(state, f"e{_newest(rival)}")
    is_a_correction = source.supersedes or source.id in state.conversation.corrections
    # An answer about the past, such as "as a student I…", says nothing of who they are now.
    in_passing = any(rests_on(state.verdict(each.id), [source.id]) for each in state.criteria)
    if source.kind != "answer" or is_a_correction or not in_passing:
        return True
    return current.state is not State.SUFFICIENT


def _is_still_a_guess(state: CaseState) -> bool:
    conditions = {each.id for each in state.rubric.conditions}
    return state.variant_is_a_guess and conditions.isdisjoint(state.unread)


def _newest(verdict: Verdict) -> int:
    return max((number(quote.evidence) for quote in verdict.quotes), default=0)
